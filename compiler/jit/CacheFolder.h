// The cache's entries on disk, which any number of processes share.
#pragma once

#include "compiler/jit/CacheEntry.h"
#include "weft/Result.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace weft {

/// A folder that is missing, unsafe, read-only or full only holds less, and is no error.
struct CacheFolder {
  /// Touches no file. Fails for a bad WEFT_CACHE_BYTES.
  static Result<CacheFolder> fromEnvironment();

  /// The file's bytes, unchecked, or none.
  std::string read(const CacheKey &key) const;
  /// Marks the entry as used just now. False if there is none.
  bool touch(const CacheKey &key) const;
  /// Makes the folder if need be, and evicts what has gone unused for longest. No other writer
  /// comes between `contents` and the write, so it may build on the entry. False if not stored.
  bool write(const CacheKey &key, llvm::function_ref<std::string()> contents) const;

  /// Empty if the disk is not to be used.
  std::string path;
  uint64_t mostBytes = uint64_t{1} << 30;
};

} // namespace weft
