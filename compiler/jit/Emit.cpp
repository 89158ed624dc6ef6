#include "compiler/graph/Snapshot.h"
#include "compiler/jit/Compilation.h"

namespace weft {

Result<std::string> emit(const Graph &graph, Listing listing, const CompileOptions &options) {
  Result<std::string> bytes = snapshot(graph);
  if (!bytes)
    return bytes.error();
  using Stage = Compilation::Stage;
  auto compilation = Compilation::run(*bytes, options, {},
                                      listing == Listing::Mlir ? Stage::Schedule : Stage::Llvm);
  if (!compilation)
    return compilation.error();
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (listing == Listing::Mlir) {
    (*compilation)->module().print(stream);
    return text;
  }

  if (listing == Listing::Ptx) {
    Result<std::string> ptx = (*compilation)->generatePtx();
    if (ptx && ptx->empty())
      return Error{"there is no PTX, since no kernel runs on a GPU: choose a GPU as the device or "
                   "the target"};
    return ptx;
  }
  if (listing == Listing::Llvm) {
    llvm::LLVMContext context;
    auto module = (*compilation)->toLlvm(context);
    if (!module)
      return module.error();
    stream << **module;
    return text;
  }
  auto assembly = (*compilation)->generateCode(llvm::CodeGenFileType::AssemblyFile);
  if (!assembly)
    return assembly.error();
  return std::string(*assembly);
}

} // namespace weft
