// Writes a library's C header.
#include "compiler/aot/Interface.h"
#include "compiler/graph/ListText.h"
#include "runtime/library/library.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using llvm::StringRef;

namespace weft {

using Member = Interface::Tensor;

// `$p` is the prefix of functions and types, and `$P` that of constants. Any other `$` and letter
// is a part that writeHeader fills in.
static constexpr StringRef form = R"(/* Written by Weft. Do not edit.
 *
 * The interface of the compiled model "$p", for C99 and C++.
 * It runs on $T.
 *
 * Load it once, and then call it as often as you like, from any threads at once:
 *
$E */
#ifndef WEFT_MODEL_$p_H
#define WEFT_MODEL_$p_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the functions below, and of the form of their structs. */
#define $P_ABI_VERSION $V
/* Stands for that version, and for these inputs and outputs. */
#define $P_SIGNATURE UINT64_C($S)

/* A function that returns `int` gives 0 on success, and else one of these. */
enum {
  $P_BAD_INPUT = 1, /* An argument is wrong. */
  $P_OUT_OF_MEMORY = 2,
  $P_BAD_LIBRARY = 3, /* The library does not belong with this header. */
  $P_DEVICE_ERROR = 4 /* The CPU, a GPU or its driver is missing or too old, or has failed. */
};

/* A tensor's elements have no gaps, and are in row-major order unless its comment gives another.
 * Set each input's `data` and the whole of its `shape`. Sizes with one name must be equal. */
$I
/* `bytes` is the room at `data`. No output may overlap another tensor. */
$O
/* Zero is the default of each field. */
typedef struct $p_load_options {
  /* The most that a call uses, the caller's included. 0: one for each core. */
  int32_t threads;
  /* Your own thread pool. If it is set, the library starts no thread. It must call `work(job, i)`
   * once for each i from 0 to count - 1, on any threads, and return when all have returned. */
  void (*parallel)(void *context, void (*work)(void *job, int32_t i), void *job, int32_t count);
  void *parallel_context;
} $p_load_options;

/* Zero is the default of each field. */
typedef struct $p_run_options {
  /* The host's memory for the call's intermediates, of any alignment, which nothing else uses
   * meanwhile. With it, a call on the CPU allocates nothing. If null, the library finds its own. */
  void *arena;
  size_t arena_bytes; /* At least what $p_plan gives for these inputs. */
  /* A CUstream or cudaStream_t. Work on a GPU is in its order, and may go on after the return. */
  void *stream;
} $p_run_options;

typedef struct $p_handle $p_handle;

/* Chooses the code for this CPU, prepares the constants and starts the threads. `signature` is
 * $P_SIGNATURE, and `options` may be null. On failure, `*handle` is null. */
int $p_load($p_handle **handle, uint64_t signature, const $p_load_options *options);

/* No call on the handle may be in progress. Does nothing for null. */
void $p_unload($p_handle *handle);

/* Checks the inputs' shapes, and sets each output's `shape` and `bytes`, and `*arena_bytes` unless
 * that is null. It reads an input's `data` only where the input's comment says so. */
int $p_plan(const $p_handle *handle, const $p_inputs *inputs,
    $p_outputs *outputs, size_t *arena_bytes);

/* Checks the inputs, computes each output into its `data`, and sets its `shape`. It needs no plan
 * before it. `options` may be null. After a failure, the outputs hold unspecified values. */
int $p_run(const $p_handle *handle, const $p_inputs *inputs,
    $p_outputs *outputs, const $p_run_options *options);

/* Why the calling thread's last failed call failed. Never null, and valid until its next call. */
const char *$p_last_error(void);

/* The $P_ABI_VERSION of the library itself. */
int32_t $p_abi_version(void);

/* The CPU whose code was chosen, such as "x86-64-v3". The environment variable WEFT_MAX_CPU caps
 * the choice at x86-64, x86-64-v2, x86-64-v3 or x86-64-v4. */
const char *$p_cpu(const $p_handle *handle);

/* The inputs and outputs as data, for a host that loads any model. Weft's weft/abi.h has the struct. */
struct weft_program;
const struct weft_program *$p_program(const $p_handle *handle);

#ifdef __cplusplus
}
#endif

#endif
)";

/// In quotes, with nothing that could end a comment, start one, form a trigraph or join two lines.
static std::string quoted(StringRef name) {
  std::string text = "\"";
  for (char c : name) {
    std::string pair = {text.back(), c};
    if (!llvm::isPrint(c))
      text += "\\x" + llvm::toHex(StringRef(&c, 1));
    else if (c == '"' || c == '\\' || pair == "*/" || pair == "/*" || pair == "??")
      text += {'\\', c};
    else
      text += c;
  }
  return text + '"';
}

struct ElementType {
  StringRef name, remark;
};

static ElementType elementTypeOf(DType dtype) {
  constexpr StringRef bits = "Each element is its bits.";
  constexpr StringRef pair = "Each element is two numbers, the real part first.";
  static constexpr ElementType types[] = {{"uint8_t", "Any byte but 0 is true."},
                                          {"int8_t"},
                                          {"int16_t"},
                                          {"int32_t"},
                                          {"int64_t"},
                                          {"uint8_t"},
                                          {"uint16_t"},
                                          {"uint32_t"},
                                          {"uint64_t"},
                                          {"uint16_t", bits},
                                          {"uint16_t", bits},
                                          {"float"},
                                          {"double"},
                                          {"float", pair},
                                          {"double", pair}};
  return types[static_cast<int>(dtype)];
}

static bool isOnGpu(const Member &tensor) { return tensor.device.name != "cpu"; }

static std::string commentFor(const Member &tensor, bool isInput) {
  std::vector<std::string> sizes;
  for (auto [size, name] : llvm::zip_equal(tensor.shape, tensor.sizeNames))
    sizes.push_back(size != dynamic ? std::to_string(size) : name.empty() ? "?" : quoted(name));
  std::vector<std::string> lines = {
      llvm::formatv("{0}: {1}{2}", quoted(tensor.name), nameOf(tensor.dtype), listText(sizes))};
  auto remarkIf = [&](bool holds, const llvm::Twine &remark) {
    if (holds)
      lines.push_back(remark.str());
  };
  StringRef element = elementTypeOf(tensor.dtype).remark;
  remarkIf(!element.empty(), element);
  remarkIf(!llvm::is_sorted(tensor.order),
           "Its axes lie in memory in the order " + listText(tensor.order) + ", outermost first.");
  remarkIf(tensor.role == Parameter::Role::Data,
           isInput ? "Ignored where its mask is false." : "Set to 0 where its mask is false.");
  remarkIf(tensor.role == Parameter::Role::Mask, "The mask of the one before. True means valid.");
  remarkIf(isOnGpu(tensor), "Its data is on " + tensor.device.name + ".");
  remarkIf(tensor.decidesSizes, "Its values decide sizes, so a plan reads its data.");
  return "  /* " + llvm::join(lines, "\n   * ") + " */\n";
}

static std::string structFor(llvm::ArrayRef<Member> tensors, const std::string &name,
                             bool isInput) {
  if (tensors.empty())
    return llvm::formatv("typedef struct {0} {0}; /* There are none: pass null. */\n", name);
  std::string text = "typedef struct " + name + " {\n";
  for (const Member &tensor : tensors) {
    text += commentFor(tensor, isInput) + "  struct {\n";
    text +=
        llvm::formatv(isInput ? "    const {0} *data;\n" : "    {0} *data;\n    size_t bytes;\n",
                      elementTypeOf(tensor.dtype).name);
    if (!tensor.shape.empty())
      text += llvm::formatv("    int64_t shape[{0}];\n", tensor.shape.size());
    text += "  } " + tensor.member + ";\n";
  }
  return text + "} " + name + ";\n";
}

/// The example's parameters, and the initialiser of each input. Names that end in `_data` and in
/// `_size` clash with nothing else there.
static std::pair<std::vector<std::string>, std::vector<std::string>>
exampleInputs(llvm::ArrayRef<Member> inputs) {
  auto sizeName = [&](size_t number, size_t axis) {
    const Member &data = inputs[number - (inputs[number].role == Parameter::Role::Mask)];
    const std::string &name = data.sizeNames[axis];
    // No name in a graph's file is likely to hold a NUL, so this one is no other size's.
    return name.empty() ? data.member + '\0' + std::to_string(axis) : name;
  };
  std::vector<std::string> names, parameters, initialisers;
  for (auto [number, input] : llvm::enumerate(inputs))
    for (auto [axis, size] : llvm::enumerate(input.shape))
      if (size == dynamic && !llvm::is_contained(names, sizeName(number, axis)))
        names.push_back(sizeName(number, axis));
  auto variable = [](const std::string &stem, StringRef end) {
    return stem + (stem.ends_with('_') ? "" : "_") + end.str();
  };
  std::vector<std::string> sizes = identifiersFor(names, "any");
  for (auto [number, input] : llvm::enumerate(inputs)) {
    std::vector<std::string> shape;
    for (auto [axis, size] : llvm::enumerate(input.shape))
      shape.push_back(
          size != dynamic
              ? std::to_string(size)
              : variable(sizes[llvm::find(names, sizeName(number, axis)) - names.begin()], "size"));
    std::string data = variable(input.member, "data");
    parameters.push_back(llvm::formatv("const {0} *{1}", elementTypeOf(input.dtype).name, data));
    initialisers.push_back(data + (shape.empty() ? "" : ", {" + llvm::join(shape, ", ") + "}"));
  }
  for (const std::string &size : sizes)
    parameters.push_back("int64_t " + variable(size, "size"));
  return {parameters, initialisers};
}

static std::string exampleFor(const Interface &interface, StringRef constantPrefix) {
  std::string text;
  auto line = [&](const char *format, const auto &...parts) {
    text += " *   " + llvm::formatv(/*Validate=*/false, format, parts...).str() + "\n";
  };
  StringRef prefix = interface.prefix, in = interface.inputs.empty() ? "NULL" : "&in";
  auto [parameters, initialisers] = exampleInputs(interface.inputs);
  line("int example({0}) {{",
       parameters.empty() ? "void" : llvm::join(parameters, ",\n *               "));
  if (!initialisers.empty()) {
    line("  {0}_inputs in = {{", prefix);
    for (const std::string &initialiser : initialisers)
      line("    {{{0}},", initialiser);
    line("  };");
  }
  line("  {0}_outputs out;", prefix);
  line("  {0}_handle *handle;", prefix);
  line("  int status = {0}_load(&handle, {1}_SIGNATURE, NULL);", prefix, constantPrefix);
  line("  if (!status)");
  line("    status = {0}_plan(handle, {1}, &out, NULL);", prefix, in);
  line("  if (!status) {{");
  for (const Member &output : interface.outputs)
    line(isOnGpu(output) ? "    cudaMalloc((void **)&out.{0}.data, out.{0}.bytes);"
                         : "    out.{0}.data = ({1} *)malloc(out.{0}.bytes);",
         output.member, elementTypeOf(output.dtype).name);
  line("    status = {0}_run(handle, {1}, &out, NULL);", prefix, in);
  line("    // Use the outputs here.");
  for (const Member &output : interface.outputs)
    line("    {0}(out.{1}.data);", isOnGpu(output) ? "cudaFree" : "free", output.member);
  line("  }");
  line(R"(  if (status))");
  line(R"(    fprintf(stderr, "%s\n", {0}_last_error());)", prefix);
  line("  {0}_unload(handle);", prefix);
  line("  return status;");
  line("}");
  return text;
}

std::string writeHeader(const Interface &interface, StringRef targets) {
  const std::string &prefix = interface.prefix;
  // "net" and "Net" must not share their constants.
  std::string constantPrefix =
      llvm::none_of(prefix, llvm::isUpper) ? StringRef(prefix).upper() : prefix;
  std::map<char, std::string> parts = {
      {'p', prefix},
      {'P', constantPrefix},
      {'T', targets.str()},
      {'E', exampleFor(interface, constantPrefix)},
      {'V', std::to_string(WEFT_LIBRARY_ABI_VERSION)},
      {'S', llvm::formatv("{0:x16}", interface.signature())},
      {'I', structFor(interface.inputs, prefix + "_inputs", /*isInput=*/true)},
      {'O', structFor(interface.outputs, prefix + "_outputs", /*isInput=*/false)}};
  std::string text;
  for (size_t place = 0; place < form.size(); ++place)
    text += form[place] == '$' ? parts[form[++place]] : std::string(1, form[place]);
  return text;
}

} // namespace weft
