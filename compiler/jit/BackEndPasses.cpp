#include "compiler/jit/BackEndPasses.h"

#include "llvm/IR/Instructions.h"
#include "llvm/Pass.h"

namespace weft {

/// Whether some loop keeps a register tile's sums.
static bool carriesManyVectors(const llvm::Function &function) {
  constexpr int many = 6;
  return llvm::any_of(function, [](const llvm::BasicBlock &block) {
    return llvm::count_if(block.phis(), [](const llvm::PHINode &phi) {
             return phi.getType()->isVectorTy();
           }) >= many;
  });
}

BackEndPasses::BackEndPasses(const llvm::Module &module) {
  if (!module.getTargetTriple().isX86())
    return;
  skipped.insert("Post RA top-down list latency scheduler");
  // These take a quarter of the time. Without them a register tile is scheduled so that it spills.
  if (llvm::none_of(module, carriesManyVectors))
    skipped.insert_range(
        std::array{"Loop Strength Reduction", "Canonicalize Freeze Instructions in Loops"});
}

void BackEndPasses::add(llvm::Pass *pass) {
  std::unique_ptr<llvm::Pass> owned(pass);
  if (!skipped.contains(pass->getPassName()))
    PassManager::add(owned.release());
}

} // namespace weft
