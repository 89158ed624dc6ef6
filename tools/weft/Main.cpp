// The command line of `weft`.
#include "Commands.h"
#include "Failure.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <filesystem>
#include <iostream>

using namespace weft;
using namespace weft::cli;

namespace {

enum ExitStatus { Success = 0, BadInput = 1, BadUsage = 2, Internal = 3 };

/// An option whose value is one of a few words.
template <typename T>
CLI::Option *addChoice(CLI::App &command, const std::string &name, T &value,
                       const std::map<std::string, T> &choices, const std::string &help) {
  std::string words;
  for (const auto &choice : choices)
    words += (words.empty() ? "" : "|") + choice.first;
  auto choose = [=, &value](const std::string &word) {
    auto choice = choices.find(word);
    if (choice == choices.end())
      throw CLI::ValidationError(name, "expected " + words + ", got '" + word + "'");
    value = choice->second;
  };
  return command.add_option_function<std::string>(name, choose, help)->type_name(words);
}

bool isWholeNumber(const std::string &text) {
  return !text.empty() && text.size() < 10 &&
         text.find_first_not_of("0123456789") == std::string::npos;
}

void addCount(CLI::App &command, const std::string &name, int &value, int least,
              const std::string &help) {
  auto check = [=](const std::string &text) {
    return isWholeNumber(text) && std::stoi(text) >= least
               ? ""
               : "expected a whole number from " + std::to_string(least) + ", got '" + text + "'";
  };
  auto set = [&value](const std::string &text) { value = std::stoi(text); };
  command.add_option_function<std::string>(name, set, help)->check(check)->type_name("N");
}

void addFiles(CLI::App &command, const std::string &name, std::vector<std::string> &files,
              const std::string &help) {
  command.add_option(name, files, help)->allow_extra_args(false)->type_name("[NAME=]FILE");
}

void addDerivatives(CLI::App &command, Options &options) {
  const std::string group = "Gradients";
  auto add = [&](const std::string &name, Derivative derivative, const std::string &help) {
    auto choose = [&options, derivative] { options.derivative = derivative; };
    return command.add_flag_callback(name, choose, help)->disable_flag_override()->group(group);
  };
  CLI::Option *grad =
      add("--grad", Derivative::Grad, "Give x.grad, the first output's gradient, for each input x");
  CLI::Option *valueAndGrad =
      add("--value-and-grad", Derivative::ValueAndGrad, "Give the outputs, then those gradients");
  add("--vjp", Derivative::Vjp, "Take y.grad for each output y, and give x.grad for each input x")
      ->excludes(grad, valueAndGrad);
  valueAndGrad->excludes(grad);
  command
      .add_option("--wrt", options.withRespectTo,
                  "An input whose gradient is wanted; by default, all that are float or complex")
      ->allow_extra_args(false)
      ->type_name("NAME")
      ->group(group);
}

void addDevice(CLI::App &command, CompileOptions &options) {
  const std::string forms = "cpu|cuda[:N]|cuda-emulated[:N]";
  auto check = [=](const std::string &text) {
    std::string kind = text.substr(0, text.find(':'));
    bool isKnown = text == "cpu" || text == "cpu:0" || kind == "cuda" || kind == "cuda-emulated";
    return isKnown && (kind == text || isWholeNumber(text.substr(kind.size() + 1)))
               ? ""
               : "expected " + forms + ", got '" + text + "'";
  };
  command
      .add_option("--device", options.device,
                  "Where the graph runs; by default cpu, or cuda for a GPU's target")
      ->check(check)
      ->type_name(forms);
  command
      .add_flag_callback(
          "--tf32", [&] { options.tf32 = true; },
          "Let a GPU round the operands of f32 convs and matrix products to 11 bits")
      ->disable_flag_override();
  command
      .add_flag_callback(
          "--precise", [&] { options.precise = true; },
          "Use no algorithm that trades accuracy for speed, such as Winograd's or TF32")
      ->disable_flag_override();
}

void addBindings(CLI::App &command, Options &options) {
  const std::string group = "ONNX models";
  auto setSizes = [&options](const std::vector<std::string> &arguments) {
    for (const std::string &argument : arguments) {
      size_t equals = argument.rfind('=');
      if (equals == std::string::npos || !isWholeNumber(argument.substr(equals + 1)))
        throw CLI::ValidationError("--size", "expected NAME=N, got '" + argument + "'");
      std::string name = argument.substr(0, equals);
      if (!options.sizes.emplace(name, std::stoi(argument.substr(equals + 1))).second)
        throw CLI::ValidationError("--size", "expected one for '" + name + "', got two");
    }
  };
  command.add_option_function<std::vector<std::string>>("--size", setSizes, "Fix a dynamic size")
      ->allow_extra_args(false)
      ->type_name("NAME=N")
      ->group(group);
  auto checkValue = [](const std::string &text) {
    bool hasFile = text.find('=') != std::string::npos && !text.ends_with('=');
    return hasFile ? "" : "expected NAME=FILE, got '" + text + "'";
  };
  command.add_option("--value", options.values, "Make an input a constant")
      ->allow_extra_args(false)
      ->check(checkValue)
      ->type_name("NAME=FILE")
      ->group(group);
}

CLI::App &addCommand(CLI::App &app, Options &options, const std::string &name,
                     void (*action)(const Options &), const std::string &help) {
  CLI::App &command = *app.add_subcommand(name, help);
  command.callback([&options, action] {
    if (!options.withRespectTo.empty() && options.derivative == Derivative::None)
      throw CLI::RequiresError("--wrt", "--grad, --value-and-grad or --vjp");
    action(options);
  });
  command
      .add_option("MODEL", options.model,
                  name == "run" || name == "bench"
                      ? "A .onnx or .mlir file, or a shared library from compile"
                      : "A .onnx or .mlir file")
      ->required()
      ->type_name("");
  auto setTarget = [&options](const std::string &target) {
    options.compile.target = target;
    options.hasTarget = true;
  };
  command
      .add_option_function<std::string>(
          "--target", setTarget,
          std::string("host, an LLVM CPU name, a triple, or a GPU such as sm_90; by default host") +
              (name == "compile" ? ", or for a library all CPUs of this architecture" : ""))
      ->type_name("T");
  addDevice(command, options.compile);
  command.add_flag_callback(
      "--no-fuse", [&] { options.compile.fuse = false; }, "Give every op a kernel of its own");
  addDerivatives(command, options);
  addBindings(command, options);
  return command;
}

void addInputs(CLI::App &command, Options &options, const std::string &help) {
  addFiles(command, "-i,--input", options.inputs, "A .npy, PNG or JPEG file for each input" + help);
  addChoice(command, "--channels", options.channels,
            {{"first", Channels::First}, {"last", Channels::Last}},
            "Where pictures have their channels, if shapes leave it open");
}

void addThreads(CLI::App &command, Options &options) {
  addCount(command, "--threads", options.compile.threads, 0,
           "The most threads to use; 0 (the default) is one for each core");
}

void addNoCache(CLI::App &command, Options &options) {
  command
      .add_flag_callback(
          "--no-cache", [&] { options.compile.cache = false; },
          "Use neither the cache's code nor its tuned schedules, and store nothing there")
      ->disable_flag_override();
}

void addPicture(CLI::App &command, Options &options) {
  // A name with no extension may be /dev/stdout.
  auto check = [](const std::string &path) {
    std::string extension = CLI::detail::to_lower(std::filesystem::path(path).extension());
    return !path.empty() && (extension.empty() || extension == ".svg")
               ? ""
               : "expected a name that ends in .svg, got '" + path + "'";
  };
  command
      .add_option_function<std::string>(
          "-o,--output", [&options](const std::string &path) { options.picturePath = path; },
          "Draw the kernels in this .svg file, in place of the text")
      ->check(check)
      ->type_name("FILE");
}

void checkAndCompile(const Options &given) {
  Options options = given;
  options.compile.cache = false;
  std::optional<Product> named = productForName(options.productPath);
  if (!options.product && !(options.product = named))
    throw CLI::ValidationError("expected --emit, or -o with a name that ends in .so, .a, .o, "
                               ".ll, .s or .ptx");
  if (std::holds_alternative<Listing>(*options.product)) {
    if (options.name || !options.headerPath.empty())
      throw CLI::ValidationError("--name and --header are for libraries");
  } else if (options.productPath.empty()) {
    throw CLI::RequiresError("a library", "-o");
  } else if (!named && options.headerPath.empty()) {
    throw CLI::RequiresError("a library whose name does not end in .so, .a or .o", "--header");
  }
  compileCommand(options);
}

void addCompile(CLI::App &app, Options &options) {
  using Kind = LibraryOptions::Kind;
  CLI::App &compile = addCommand(app, options, "compile", checkAndCompile,
                                 "Write a library and its C header, or the generated code as text");
  compile
      .add_option(
          "-o,--output", options.productPath,
          "Such as libmodel.so, libmodel.a or model.o; for text, standard output by default")
      ->type_name("FILE");
  addChoice(compile, "--emit", options.product,
            {{"shared", Kind::Shared},
             {"static", Kind::Static},
             {"obj", Kind::Object},
             {"mlir", Listing::Mlir},
             {"llvm", Listing::Llvm},
             {"asm", Listing::Assembly},
             {"ptx", Listing::Ptx}},
            "What to write; by default, what the name of the output says");
  compile.add_option("--header", options.headerPath, "By default, the library's name with .h")
      ->type_name("FILE");
  compile
      .add_option_function<std::string>(
          "--name", [&options](const std::string &name) { options.name = name; },
          "What the library's C names start with; by default NAME, for libNAME.so")
      ->type_name("NAME");
}

void addCommands(CLI::App &app, Options &options) {
  const std::string orRandom = "; random values if there are none";

  CLI::App &run = addCommand(app, options, "run", runCommand, "Compile a graph and run it once");
  addInputs(run, options, "");
  addFiles(run, "-o,--output", options.outputs,
           "A .npy, .png or .jpg file for each output; printed if there are none");
  addThreads(run, options);

  CLI::App &bench = addCommand(app, options, "bench", benchCommand, "Time compiling and running");
  addInputs(bench, options, orRandom);
  addCount(bench, "--runs", options.runs, 1, "The calls to time; by default, a second's worth");
  addThreads(bench, options);

  CLI::App &verify = addCommand(app, options, "verify", verifyCommand,
                                "Compare the results with the reference interpreter's");
  addInputs(verify, options, orRandom);
  addFiles(verify, "--check", options.outputs, "A saved file for each output, in place of a run");
  addThreads(verify, options);

  CLI::App &explain = addCommand(app, options, "explain", explainCommand,
                                 "Show which ops share a kernel, and what is stored and why");
  addInputs(explain, options, ", to supply dynamic sizes");
  addPicture(explain, options);

  for (CLI::App *command : {&run, &bench, &verify, &explain})
    addNoCache(*command, options);

  CLI::App &tune = addCommand(app, options, "tune", tuneCommand,
                              "Time several schedules, and keep the fastest in the cache");
  addInputs(tune, options, orRandom);
  addThreads(tune, options);

  addCompile(app, options);
}

int report(ExitStatus status, std::string_view message) {
  std::cout.flush();
  std::cerr << "weft: " << message << '\n';
  return status;
}

} // namespace

int main(int argc, char **argv) {
  Options options;
  CLI::App app("Weft compiles tensor graphs into fused, vectorised, threaded kernels.", "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.footer("A masked input or output x is two files: its data, x, and then its mask, x.mask.");
  app.require_subcommand(0, 1);
  addCommands(app, options);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty())
      return report(BadUsage, "expected a command\n" + app.help());
  } catch (const CLI::Success &request) {
    app.exit(request);
  } catch (const CLI::ParseError &error) {
    std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    return report(BadUsage, error.what() + ("; see 'weft " + command + "--help'"));
  } catch (const Bug &bug) {
    return report(Internal, bug.what());
  } catch (const std::bad_alloc &) {
    return report(BadInput, "out of memory");
  } catch (const std::exception &error) {
    return report(BadInput, error.what());
  }
  return std::cout.flush() ? Success : report(BadInput, "cannot write to standard output");
}
