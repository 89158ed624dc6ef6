// Reading a user's file, and finding Weft's own.
#pragma once

#include "weft/Result.h"

#include "llvm/Support/MemoryBuffer.h"

namespace weft {

/// A copy, since a mapped file that shrinks would kill the host. An error gives the cause alone.
Result<std::unique_ptr<llvm::MemoryBuffer>> readFile(const llvm::Twine &path);

/// The path of a file in the folder of this library, wherever that has been installed.
std::string besideLibrary(std::string_view name);

} // namespace weft
