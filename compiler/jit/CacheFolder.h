// The cache's entries on disk, which any number of processes share.
#pragma once

#include "compiler/jit/CacheEntry.h"
#include "weft/Result.h"

namespace weft {

/// A folder that is missing, unsafe, read-only or full only holds less: nothing here reports it.
struct CacheFolder {
  /// Touches no file. Fails for a bad WEFT_CACHE_BYTES.
  static Result<CacheFolder> fromEnvironment();

  /// The file's bytes, unchecked, or none.
  std::string read(const CacheKey &key) const;
  /// Marks the entry as used just now. False if there is none.
  bool touch(const CacheKey &key) const;
  /// Makes the folder if need be, and evicts what has gone unused for longest.
  void write(const CacheKey &key, std::string_view bytes) const;

  /// Empty if the disk is not to be used.
  std::string path;
  uint64_t mostBytes = uint64_t{1} << 30;
};

} // namespace weft
