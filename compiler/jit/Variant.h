// Machine code for one graph and one choice of layouts, loaded into this process.
#pragma once

#include "compiler/graph/Driver.h"
#include "compiler/jit/Layouts.h"
#include "compiler/jit/Recipe.h"
#include "compiler/support/Leeway.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace weft {

class Variant {
public:
  /// The result must not outlive the owner of the snapshot's blobs.
  static Result<std::unique_ptr<Variant>> compile(const Recipe &recipe, const Layouts &layouts);
  /// The same for a module that has been through Stage::Fusion, with no cache.
  static Result<std::unique_ptr<Variant>> compileFused(const Snapshot &snapshot,
                                                       const CompileOptions &options);

  Variant();
  ~Variant();
  Variant(const Variant &) = delete;
  Variant &operator=(const Variant &) = delete;

  const weft_program &program() const { return *descriptor; }
  const weft_module *module() const { return prepared; }
  /// Checks the inputs, allocates the outputs, and computes them. `adjust` sees the planned call.
  Result<std::vector<Array>> run(llvm::ArrayRef<weft_tensor> tensors,
                                 const weft_run_options &options,
                                 llvm::function_ref<void(weft_call &)> adjust = {}) const;

  std::vector<Parameter> inputs, outputs;
  /// All but `tf32`, which follows from the options.
  Leeway leeway;

private:
  static Result<std::unique_ptr<Variant>> generate(class Compilation &compilation,
                                                   const Snapshot &snapshot, class Cache *cache);
  static Result<std::unique_ptr<Variant>> link(const struct CacheEntry &code,
                                               const Snapshot &snapshot, bool isEmulated);
  /// On the host's own thread, where CUDA keeps its current context.
  Status createModule();

  bool isEmulated = false;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  const weft_program *descriptor = nullptr;
  weft_module *prepared = nullptr;
};

} // namespace weft
