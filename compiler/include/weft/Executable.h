// Compiling a graph for this machine, and calling it.
#pragma once

#include "weft/Array.h"
#include "weft/Result.h"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace weft {

class Graph;

/// Not part of the API.
namespace detail {
struct Compiled;
} // namespace detail

struct CompileOptions {
  /// "host", an LLVM CPU name such as "x86-64-v3" or "neoverse-v1", or a triple; or a GPU's
  /// architecture, such as "sm_90". `compile` takes only those that this machine can run.
  std::string target = "host";
  /// When false, every op gets a kernel of its own.
  bool fuse = true;
  /// The most threads that one call uses, the caller's included. 0 means one for each core.
  int threads = 0;
  /// Where the inputs are that do not say, and so where the graph runs: "cpu", "cuda", "cuda:1", or
  /// "cuda-emulated", which may have an ordinal too. Empty means "cuda" for a GPU's `target`, and
  /// else "cpu".
  std::string device = {};
  /// Lets a GPU round the operands of an `f32` conv or matrix product to 11 significant bits, for
  /// its tensor cores.
  bool tf32 = false;
  /// Uses no algorithm that trades accuracy for speed: neither Winograd's for a conv, nor `tf32`,
  /// nor the dot products that take a subnormal `bf16` for 0, nor a variance in one pass.
  bool precise = false;
  /// Keeps the code in memory and on disk, and takes it from there if it can, with the schedules
  /// that `tune` has chosen: see docs/cpp.md.
  bool cache = false;
  /// Asked about every 20 ms while a call waits for a compilation, on the calling thread alone.
  /// Once it returns true, that call asks no more and soon fails with Error::Kind::Interrupted. The
  /// Executable keeps it, for the calls that compile a variant.
  std::function<bool()> interrupted = {};
};

struct RunOptions {
  /// The most threads that the call uses, the caller's included. 0 means CompileOptions::threads.
  int threads = 0;
  /// The host's own thread pool. It calls `work(job, i)` once for each i before `count`, on any
  /// threads, and returns when all have returned. If it is set, the kernels use no other threads.
  void (*parallel)(void *context, void (*work)(void *job, int32_t index), void *job,
                   int32_t count) = nullptr;
  void *parallelContext = nullptr;
  Stream stream = Stream(nullptr);
};

/// An input or output of a graph.
///
/// A masked one is two consecutive parameters of one shape: its data, named "x", and then its bool
/// mask, named "x.mask". True means valid. Under a false mask, an input's data is ignored and an
/// output's is set to 0.
struct Parameter {
  /// The values are those of weft_role in the C API.
  enum class Role : int32_t { Plain, Data, Mask };

  std::string name;
  DType dtype = DType::F32;
  /// May hold `dynamic`.
  Shape shape;
  /// The layout that the graph gives it: the axes as they lie in memory, outermost first.
  std::vector<int32_t> order;
  Role role = Role::Plain;
  /// Where a call's argument must be.
  Device device = {};
};

/// Machine code for one graph. Copies share it, and any number of threads may call it at once.
///
/// Arguments are read and written in place, whatever their strides. The first call with a layout
/// that the graph did not declare compiles a variant for it. An input's mask may have any shape
/// that broadcasts to its data's.
///
/// Work on GPUs is in the order of a call's `stream`, and may go on after the call returns. Until
/// `synchronize`, the arguments that are on a GPU or in pinned memory are in use.
class WEFT_EXPORT Executable {
public:
  const std::vector<Parameter> &inputs() const;
  const std::vector<Parameter> &outputs() const;

  /// Checks the inputs, and gives the outputs' shapes for them.
  Result<std::vector<Shape>> outputShapes(const std::vector<ArrayView> &inputs) const;

  /// Writes into the host's buffers, which must overlap neither an input nor each other. Some
  /// mistakes, such as masks that differ, show only as the graph runs. The buffers then hold
  /// unspecified values.
  Status run(const std::vector<ArrayView> &inputs, const std::vector<MutableArrayView> &outputs,
             Stream stream = Stream(nullptr)) const;
  Status run(const std::vector<ArrayView> &inputs, const std::vector<MutableArrayView> &outputs,
             const RunOptions &options) const;

  /// Allocates the outputs, each on its device and in the layout that the graph gives it.
  Result<std::vector<Array>> run(const std::vector<ArrayView> &inputs,
                                 Stream stream = Stream(nullptr)) const;
  Result<std::vector<Array>> run(const std::vector<ArrayView> &inputs,
                                 const RunOptions &options) const;

  // With no move operations, no Executable is ever hollow.
  Executable(const Executable &) = default;
  Executable &operator=(const Executable &) = default;

private:
  friend detail::Compiled;
  explicit Executable(std::shared_ptr<detail::Compiled> impl) : impl(std::move(impl)) {}
  std::shared_ptr<detail::Compiled> impl;
};

/// The result does not refer to `graph`.
WEFT_EXPORT Result<Executable> compile(const Graph &graph, const CompileOptions &options = {});

enum class Listing {
  Mlir,     ///< The scheduled and vectorised kernels.
  Llvm,     ///< Optimised LLVM IR.
  Assembly, ///< The target's assembly.
  Ptx,      ///< The kernels that run on GPUs.
};

/// The text of a stage of compilation. It is for reading, and may change between releases.
WEFT_EXPORT Result<std::string> emit(const Graph &graph, Listing listing,
                                     const CompileOptions &options = {});

/// Says which ops share a kernel, what is stored and why, and the bytes saved. `inputs`, if given,
/// supply the dynamic sizes and the layouts. They may be on the CPU, and no driver is needed. The
/// text is for reading, and may change between releases.
WEFT_EXPORT Result<std::string> explain(const Graph &graph, const CompileOptions &options = {},
                                        const std::vector<ArrayView> &inputs = {});

/// The same as a picture, in SVG: a box for each kernel, and an arrow for each stored tensor.
WEFT_EXPORT Result<std::string> draw(const Graph &graph, const CompileOptions &options = {},
                                     const std::vector<ArrayView> &inputs = {});

} // namespace weft
