#include "compiler/aot/Programs.h"

#include "compiler/graph/Snapshot.h"
#include "compiler/jit/Compilation.h"

namespace weft {

Result<Programs> compilePrograms(const Graph &graph, const CompileOptions &options,
                                 llvm::ArrayRef<ProgramRequest> requests,
                                 const std::string &dataPrefix, const ProgressReport &report) {
  auto taken = snapshot(graph);
  if (!taken)
    return taken.error();
  Programs programs;
  for (const ProgramRequest &request : requests) {
    CompileOptions own = options;
    own.target = request.target;
    auto compilation = Compilation::run(*taken, own, {}, Compilation::Stage::Llvm);
    if (!compilation)
      return compilation.error();
    (*compilation)->symbol = request.symbol;
    auto object = (*compilation)->generateCode(llvm::CodeGenFileType::ObjectFile);
    if (!object)
      return object.error();
    programs.objects.push_back(*std::move(object));
    if (report)
      report(std::ssize(programs.objects), std::ssize(requests));
  }
  return programs;
}

} // namespace weft
