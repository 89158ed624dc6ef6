#include "Commands.h"

#include "Bindings.h"
#include "Elements.h"
#include "Failure.h"
#include "Formats.h"
#include "LibraryFile.h"
#include "Model.h"
#include "OutputFiles.h"
#include "Print.h"
#include "Progress.h"
#include "RandomInputs.h"
#include "weft/Weft.h"

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>

namespace weft::cli {
namespace {

/// The arrays for a graph's inputs or outputs, and where they came from.
class Arguments {
public:
  Arguments(const std::vector<Parameter> &parameters, std::string side)
      : parameters(parameters), side(std::move(side)) {}

  void read(const InputFiles &files, const Options &options) {
    std::vector<Parameter> unread = parameters;
    std::erase_if(unread, [&](const Parameter &own) { return files.read.contains(own.name); });
    paths = aboutFile(options.model, [&] { return bindFiles(files.unread, unread, side); });
    for (size_t i = 0; i < parameters.size(); ++i) {
      Parameter parameter = parameters[i];
      if (auto file = files.read.find(parameter.name); file != files.read.end()) {
        paths.insert(paths.begin() + i, file->second.path);
        add(file->second.array);
        continue;
      }
      // A picture of a mask is fitted to its data, whose sizes are all known.
      if (parameter.role == Parameter::Role::Mask)
        parameter.shape = arrays.back().shape();
      add(readArray(paths[i], parameter, options.channels));
    }
  }

  /// Takes an array on the CPU to the declared device and layout, so that the code that runs is the
  /// code that the graph asks for.
  void add(const Array &array) {
    const Parameter &parameter = parameters[arrays.size()];
    bool sameRank = array.shape().size() == parameter.shape.size();
    Array ordered = sameRank ? inOrder(array, parameter.order) : array;
    arrays.push_back(aboutFile(side + " '" + parameter.name + "'",
                               [&] { return orFail(ordered.to(parameter.device)); }));
  }

  std::vector<ArrayView> views() const { return {arrays.begin(), arrays.end()}; }

  /// The library knows parameters and not files, so this adds the files to its message.
  template <typename T>
  T orBlame(Result<T> result) const {
    if (result)
      return *std::move(result);
    const std::string &message = result.error().message;
    std::string all;
    for (size_t i = 0; i < paths.size(); ++i) {
      if (message.starts_with(side + " '" + parameters[i].name + "'"))
        fail(paths[i], ": ", message);
      all += (i ? ", " : "") + parameters[i].name + "=" + paths[i];
    }
    fail(message, all.empty() ? "" : " (with " + all + ")");
  }

private:
  const std::vector<Parameter> &parameters;
  std::string side;
  std::vector<std::string> paths;
  std::vector<Array> arrays;
};

struct Compiled {
  Executable executable;
  InputFiles files;
};

Compiled compileModel(const Options &options) {
  Progress progress(options.model, Progress::Shown::OnTerminal);
  Model model = loadModel(options);
  return {orFail(compile(model.graph, options.compile)), model.inputs};
}

LibraryFile loadLibrary(const Options &options) {
  return aboutFile(options.model, [&] {
    for (auto [isGiven, option] :
         {std::pair(options.hasTarget, "--target"),
          {!options.compile.device.empty(), "--device"},
          {!options.compile.fuse, "--no-fuse"},
          {options.compile.tf32, "--tf32"},
          {options.compile.precise, "--precise"},
          {!options.sizes.empty(), "--size"},
          {!options.values.empty(), "--value"},
          {options.derivative != Derivative::None, "a choice of gradients"}})
      if (isGiven)
        fail("a library is compiled already, so give ", option, " to 'weft compile'");
    return LibraryFile(options.model, options.compile.threads);
  });
}

// An `executable` below is an Executable or a LibraryFile.

Arguments givenInputs(const auto &executable, const InputFiles &files, const Options &options) {
  Arguments inputs(executable.inputs(), "input");
  inputs.read(files, options);
  return inputs;
}

std::vector<Array> runToHost(const auto &executable, const Arguments &inputs) {
  std::vector<Array> results = inputs.orBlame(executable.run(inputs.views()));
  for (Array &result : results)
    result = orFail(result.to(Device()));
  return results;
}

/// Only a run can tell whether the graph takes them.
Arguments acceptedRandomInputs(const auto &executable, const Options &options) {
  const std::vector<Parameter> &parameters = executable.inputs();
  bool hasFlags = std::ranges::count(parameters, DType::Bool, &Parameter::dtype) > 0;
  bool isOnnx = OnnxModel::hasExtension(options.model);
  Error error;
  for (Flags flags : {Flags::Independent, Flags::OneForEachShape, Flags::AllTrue}) {
    Arguments inputs(parameters, "input");
    for (const Array &array :
         aboutFile(options.model, [&] { return randomInputs(parameters, flags, isOnnx); }))
      inputs.add(array);
    Result<std::vector<Array>> results = executable.run(inputs.views());
    if (results) {
      if (flags != Flags::Independent)
        std::cout << "masks: " << (flags == Flags::AllTrue ? "all true" : "one for each shape")
                  << ", since the graph needs them to agree\n";
      return inputs;
    }
    error = results.error();
    if (error.kind != Error::Kind::BadInput || parameters.empty())
      fail(error.message);
    if (!hasFlags)
      break;
  }
  fail(error.message, "; the inputs were random, so give your own with -i");
}

Arguments givenOrRandomInputs(const auto &executable, const InputFiles &files,
                              const Options &options) {
  return options.inputs.empty() ? acceptedRandomInputs(executable, options)
                                : givenInputs(executable, files, options);
}

void printResults(const std::vector<Parameter> &parameters, const std::vector<Array> &results) {
  for (size_t i = 0; i < results.size(); ++i) {
    if (parameters[i].role == Parameter::Role::Mask)
      continue;
    bool isMasked = parameters[i].role == Parameter::Role::Data;
    std::cout << parameters[i].name << (isMasked ? ": masked " : ": ")
              << formatType(results[i].dtype(), results[i].shape()) << '\n';
    if (isMasked)
      printMasked(std::cout, results[i], results[i + 1]);
    else
      printArray(std::cout, results[i]);
    std::cout << '\n';
  }
}

/// For data that was saved at `path` without its mask.
void warnOfZeros(const std::string &path, const Parameter &parameter, const Array &mask) {
  const char *flags = static_cast<const char *>(mask.data());
  if (auto masked = std::count(flags, flags + mask.elementCount(), 0))
    std::cerr << "weft: warning: " << path << ": " << masked << " of " << mask.elementCount()
              << " values are masked, and were written as 0; -o " << parameter.name
              << "=FILE saves the mask\n";
}

class Stopwatch {
public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

/// The sorted times of at least `runs` calls, which take at least `milliseconds` in all.
template <typename Call>
std::vector<double> timeCalls(Call call, size_t runs, double milliseconds) {
  std::vector<double> times;
  for (Stopwatch all; times.size() < runs || all.milliseconds() < milliseconds;) {
    Stopwatch one;
    call();
    times.push_back(one.milliseconds());
  }
  std::ranges::sort(times);
  return times;
}

void printComparison(const Comparison &comparison) {
  std::cout << std::setprecision(3) << comparison.name << ": "
            << (comparison.passed ? "ok" : "FAILED") << ", error " << comparison.maxError
            << ", tolerance " << comparison.tolerance << '\n';
  if (!comparison.passed)
    std::cout << std::setprecision(9) << "  " << comparison.mismatches
              << (comparison.mismatches == 1 ? " element differs" : " elements differ") << "; at "
              << formatShape(comparison.worstIndex) << " expected " << comparison.expected
              << ", got " << comparison.actual << '\n';
  if (comparison.undecided > 0)
    std::cout << "  not checked, since rounding could give any value there: "
              << comparison.undecided << " of its elements\n";
}

void runOnce(const auto &executable, const InputFiles &inputFiles, const Options &options) {
  const std::vector<Parameter> &parameters = executable.outputs();
  std::vector<std::string> paths = aboutFile(options.model, [&] {
    return bindFiles(options.outputs, parameters, "output", /*mayOmit=*/true);
  });
  std::vector<std::string> wanted = paths;
  std::erase(wanted, "");
  for (const std::string &path : wanted)
    if (!formatForName(path))
      fail(path, ": expected a name that ends in .npy, .png, .jpg or .jpeg");
  OutputFiles files(wanted, options.model);

  Arguments inputs = givenInputs(executable, inputFiles, options);
  std::vector<Array> results = runToHost(executable, inputs);
  if (wanted.empty())
    return printResults(parameters, results);

  std::vector<std::string> encoded(results.size());
  std::vector<OutputFiles::Contents> contents;
  for (size_t i = 0; i < results.size(); ++i)
    if (!paths[i].empty()) {
      encoded[i] = encodeArray(paths[i], results[i], parameters[i], options.channels);
      contents.push_back({{encoded[i]}});
    }
  files.write(contents);
  for (size_t i = 0; i < results.size(); ++i)
    if (parameters[i].role == Parameter::Role::Mask && paths[i].empty() && !paths[i - 1].empty())
      warnOfZeros(paths[i - 1], parameters[i], results[i]);
}

/// `step` is what took the milliseconds before the first call.
void bench(const auto &executable, const InputFiles &files, const Options &options,
           const char *step, double milliseconds) {
  Arguments inputs = givenOrRandomInputs(executable, files, options);
  std::vector<ArrayView> views = inputs.views();
  std::vector<Array> results = inputs.orBlame(executable.run(views));
  std::vector<MutableArrayView> buffers(results.begin(), results.end());
  // A result that is on the CPU, in memory that is not pinned, is complete when a call returns.
  std::vector<Device> gpus;
  for (const Array &result : results)
    if (result.device() != Device() && std::ranges::count(gpus, result.device()) == 0)
      gpus.push_back(result.device());
  auto call = [&] {
    orFail(executable.run(views, buffers));
    for (const Device &gpu : gpus)
      orFail(synchronize(gpu));
  };
  timeCalls(call, 1, 100); // Warms the caches and the clock speed.
  std::vector<double> times =
      options.runs ? timeCalls(call, options.runs, 0) : timeCalls(call, 5, 1000);
  size_t count = times.size();
  std::cout << std::setprecision(4) << step << ": " << milliseconds << " ms\n"
            << "run: " << (times[(count - 1) / 2] + times[count / 2]) / 2 << " ms (median of "
            << count << "; fastest " << times.front() << ", slowest " << times.back() << ")\n";
  auto isEmulated = [](const Device &device) { return device.name.starts_with("cuda-emulated"); };
  if (isEmulated(Device(options.compile.device)) || std::ranges::any_of(gpus, isEmulated))
    std::cout << "the GPU was emulated, so these times say nothing about a real one\n";
}

} // namespace

void runCommand(const Options &options) {
  if (LibraryFile::isMeant(options.model))
    return runOnce(loadLibrary(options), {.unread = options.inputs}, options);
  auto [executable, files] = compileModel(options);
  runOnce(executable, files, options);
}

void benchCommand(const Options &options) {
  Stopwatch stopwatch;
  if (LibraryFile::isMeant(options.model)) {
    LibraryFile library = loadLibrary(options);
    return bench(library, {.unread = options.inputs}, options, "load", stopwatch.milliseconds());
  }
  auto [executable, files] = compileModel(options);
  bench(executable, files, options, "compile", stopwatch.milliseconds());
}

void verifyCommand(const Options &options) {
  auto [executable, files] = compileModel(options);
  Arguments inputs = givenOrRandomInputs(executable, files, options);
  Arguments outputs(executable.outputs(), "output");
  if (options.outputs.empty()) {
    for (const Array &result : runToHost(executable, inputs))
      outputs.add(result);
  } else {
    inputs.orBlame(executable.outputShapes(inputs.views()));
    outputs.read({.unread = options.outputs}, options);
  }
  std::vector<Comparison> comparisons =
      outputs.orBlame(verify(executable, inputs.views(), outputs.views()));
  std::ranges::for_each(comparisons, printComparison);
  if (auto failed = std::ranges::count(comparisons, false, &Comparison::passed))
    fail(options.model, ": verification failed for ", failed, " of ", comparisons.size(),
         comparisons.size() == 1 ? " output" : " outputs");
}

void tuneCommand(const Options &options) {
  auto [graph, files] = loadModel(options);
  Executable executable = orFail(compile(graph, options.compile));
  Arguments inputs = givenOrRandomInputs(executable, files, options);
  std::vector<Tuned> results = [&] {
    Progress progress(options.model, Progress::Shown::OnTerminal);
    return inputs.orBlame(tune(graph, inputs.views(), options.compile));
  }();
  if (results.empty()) {
    std::cout << "nothing to tune: the graph runs no conv or matrix product\n";
    return;
  }
  Tuned total{"all of these"};
  for (const Tuned &own : results) {
    total.secondsBefore += own.secondsBefore;
    total.secondsAfter += own.secondsAfter;
  }
  results.push_back(total);
  std::cout << " before, ms   after, ms\n" << std::fixed << std::setprecision(3);
  for (const Tuned &own : results)
    std::cout << std::setw(11) << own.secondsBefore * 1000 << ' ' << std::setw(11)
              << own.secondsAfter * 1000 << "  " << own.description << '\n';
}

void explainCommand(const Options &options) {
  std::optional<OutputFiles> picture;
  if (options.picturePath)
    picture.emplace(std::vector{*options.picturePath}, options.model);
  auto [graph, files] = loadModel(options);
  auto show = [&](const std::vector<ArrayView> &inputs) {
    std::string text = orFail((picture ? draw : explain)(graph, options.compile, inputs));
    if (picture)
      picture->write({{.pieces = {text}}});
    else
      std::cout << text;
  };
  if (options.inputs.empty())
    return show({});
  // For this machine's CPU, whatever the target and the devices: only its parameters are wanted.
  Executable executable = orFail(compile(orFail(graph.withoutDevices())));
  Arguments inputs = givenInputs(executable, files, options);
  inputs.orBlame(executable.outputShapes(inputs.views()));
  show(inputs.views());
}

} // namespace weft::cli
