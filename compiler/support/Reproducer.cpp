#include "compiler/support/Reproducer.h"

#include "llvm/Support/FileSystem.h"

namespace weft {

Error internalError(const std::string &cause, mlir::ModuleOp input, const std::string &flags,
                    const std::string &rest) {
  int file = 0;
  llvm::SmallString<128> path;
  std::error_code failure =
      llvm::sys::fs::createTemporaryFile("weft-reproducer", "mlir", file, path);
  if (!failure) {
    llvm::raw_fd_ostream stream(file, /*shouldClose=*/true);
    input.print(stream, mlir::OpPrintingFlags().elideLargeResourceString(0));
    stream.close();
    failure = stream.error();
    stream.clear_error();
  }
  std::string advice = failure ? "No reproducer could be saved: " + failure.message()
                               : "To repeat it: weft-opt " + flags + " " + path.c_str() + rest;
  return {"internal compiler error: " + cause + "\n" + advice, Error::Kind::Internal};
}

} // namespace weft
