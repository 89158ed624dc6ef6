#include "compiler/support/Workspace.h"

#include "compiler/support/TextLimits.h"
#include "dialects/weft/Graph.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace weft {

/// An op that a pass has made stands for the user's.
static std::string describe(const Diagnostic &diagnostic) {
  std::string text = diagnostic.str(), whole = ir::wholeName(diagnostic.getLocation()).str();
  std::string subject = "'weft." + whole + "' op ";
  bool namesPart = !whole.empty() && text.starts_with("'weft.") && !text.starts_with(subject);
  return ir::prefixFor(diagnostic.getLocation()) +
         (namesPart ? subject + "cannot be computed, since its step " : "") + text;
}

Workspace::Workspace() : mlirContext(MLIRContext::Threading::DISABLED) {
  mlirContext.loadDialect<ir::WeftDialect, func::FuncDialect, arith::ArithDialect>();
  mlirContext.printOpOnDiagnostic(false);
  mlirContext.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && firstError.empty())
      firstError = describe(diagnostic);
  });
}

Error Workspace::takeError() { return {std::exchange(firstError, "")}; }

Result<OwningOpRef<ModuleOp>> Workspace::read(StringRef source, StringRef name) {
  // A copy, since the lexer needs a NUL at the end and the bytecode reader an aligned start.
  std::unique_ptr<llvm::MemoryBuffer> copy = llvm::MemoryBuffer::getMemBufferCopy(source, name);
  if (!copy)
    return Error{name.str() + ": out of memory", Error::Kind::OutOfMemory};
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(copy), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, ParserConfig(&mlirContext));
  if (!module)
    return takeError();
  return module;
}

Result<OwningOpRef<ModuleOp>> Workspace::parse(StringRef source, StringRef name) {
  if (isBytecode(llvm::MemoryBufferRef(source, name)))
    return Error{name.str() + ": expected a graph as text, got MLIR bytecode"};
  if (Status status = checkTextLimits(source, name); !status)
    return status.error();
  auto module = read(source, name);
  if (module && failed(ir::verifyGraph(**module)))
    return takeError();
  return module;
}

} // namespace weft
