#include "compiler/support/Workspace.h"

#include "dialects/Registry.h"
#include "dialects/weft/Graph.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Parser/Parser.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace weft {

Workspace::Workspace() : mlirContext(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  mlirContext.appendDialectRegistry(registry);
  mlirContext.loadDialect<ir::WeftDialect, func::FuncDialect>();
  mlirContext.printOpOnDiagnostic(false);
  mlirContext.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && firstError.empty())
      firstError = ir::prefixFor(diagnostic.getLocation()) + diagnostic.str();
  });
}

Error Workspace::takeError() { return {std::exchange(firstError, "")}; }

Result<OwningOpRef<ModuleOp>> Workspace::parse(StringRef source, StringRef name) {
  // A copy, since the lexer needs a NUL at the end and the bytecode reader an aligned start.
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(source, name), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, ParserConfig(&mlirContext));
  if (!module || failed(ir::verifyGraph(*module)))
    return takeError();
  return module;
}

std::string toBytecode(ModuleOp module) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  // Writing fails only for a bytecode version other than the current one.
  (void)writeBytecodeToFile(module, stream);
  return bytes;
}

} // namespace weft
