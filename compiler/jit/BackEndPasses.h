// LLVM's code generator, less the passes that would take long and gain a module's kernels nothing.
#pragma once

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"

namespace weft {

/// LLVM's own options would leave passes out for the whole process, which may have other uses for
/// it.
class BackEndPasses : public llvm::legacy::PassManager {
public:
  explicit BackEndPasses(const llvm::Module &module);
  void add(llvm::Pass *pass) override;

private:
  llvm::StringSet<> skipped;
};

} // namespace weft
