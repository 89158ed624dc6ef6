#include "compiler/graph/Snapshot.h"
#include "compiler/jit/CodeGenerator.h"
#include "compiler/support/Workers.h"

namespace weft {

static Result<std::string> list(const Graph &graph, Listing listing,
                                const CompileOptions &options) {
  Result<Snapshot> taken = snapshot(graph);
  if (!taken)
    return taken.error();
  using Stage = Compilation::Stage;
  auto compilation = Compilation::run(*taken, options, {},
                                      listing == Listing::Mlir ? Stage::Schedule : Stage::Llvm);
  if (!compilation)
    return compilation.error();
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (listing == Listing::Mlir) {
    (*compilation)->module().print(stream);
    return text;
  }

  CodeGenerator code(**compilation);
  if (listing == Listing::Ptx) {
    Result<std::string> ptx = code.ptx();
    if (ptx && ptx->empty())
      return Error{"there is no PTX, since no kernel runs on a GPU: choose a GPU as the device or "
                   "the target"};
    return ptx;
  }
  return listing == Listing::Llvm ? code.llvmText() : code.assembly();
}

Result<std::string> emit(const Graph &graph, Listing listing, const CompileOptions &options) {
  return interruptibly(options.interrupted, [&] { return list(graph, listing, options); });
}

} // namespace weft
