#include "compiler/support/Workspace.h"

#include "dialects/Registry.h"
#include "dialects/weft/Graph.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"

#include "llvm/Support/FormatVariadic.h"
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

/// MLIR's parser recurses once for each open bracket, with no limit of its own.
static Status checkNesting(StringRef text, StringRef name) {
  constexpr int maxDepth = 64;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at)
        at += text[at] == '\\' ? 1 : 0;
    } else if (text.substr(at).starts_with("//")) {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (text.substr(at).starts_with("->")) {
      ++at;
    } else if (StringRef(")]}>").contains(text[at])) {
      depth = std::max(depth - 1, 0);
    } else if (StringRef("([{<").contains(text[at]) && ++depth > maxDepth) {
      StringRef before = text.take_front(at);
      return Error{llvm::formatv("{0}:{1}:{2}: expected brackets nested {3} deep at most", name,
                                 before.count('\n') + 1, at - before.rfind('\n'), maxDepth)};
    }
  }
  return {};
}

Result<OwningOpRef<ModuleOp>> Workspace::read(StringRef source, StringRef name) {
  if (!isBytecode(llvm::MemoryBufferRef(source, name)))
    if (Status status = checkNesting(source, name); !status)
      return status.error();
  // A copy, since the lexer needs a NUL at the end and the bytecode reader an aligned start.
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(source, name), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, ParserConfig(&mlirContext));
  if (!module)
    return takeError();
  return module;
}

Result<OwningOpRef<ModuleOp>> Workspace::parse(StringRef source, StringRef name) {
  auto module = read(source, name);
  if (module && failed(ir::verifyGraph(**module)))
    return takeError();
  return module;
}

} // namespace weft
