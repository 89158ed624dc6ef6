#include "weft/Graph.h"

#include "llvm/Support/MemoryBuffer.h"

namespace weft {

Result<Graph> Graph::load(const std::string &path) {
  // Read, not mapped: a file that shrinks under a mapping raises SIGBUS.
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true);
  if (!file)
    return Error{path + ": cannot read the graph: " + file.getError().message()};
  return parse((*file)->getBuffer(), path);
}

} // namespace weft
