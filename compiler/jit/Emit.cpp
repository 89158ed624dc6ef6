#include "compiler/jit/CodeGenerator.h"
#include "compiler/jit/Recipe.h"
#include "compiler/support/Workers.h"

namespace weft {

static Result<std::string> list(const Graph &graph, Listing listing,
                                const CompileOptions &options) {
  Result<Recipe> recipe = Recipe::of(graph, options);
  if (!recipe)
    return recipe.error();
  using Stage = Compilation::Stage;
  auto compilation =
      Compilation::run(recipe->snapshot, options, {},
                       listing == Listing::Mlir ? Stage::Schedule : Stage::Llvm, recipe->schedules);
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
