// Compiled code that is kept for later, in this process's memory and on disk.
#pragma once

#include "compiler/jit/CacheFolder.h"

#include <memory>

namespace weft {

/// The place of one program's code. For threads that hold a ForkGate.
class Cache {
public:
  Cache(CacheFolder folder, const CacheKey &key) : folder(std::move(folder)), key(key) {}

  /// The result is valid until the next call.
  std::optional<CacheEntry> find(size_t blobCount);
  /// Takes the place of what was found, if anything.
  void replace(const CacheEntry &entry);
  /// Keeps that entry, as the one used last. Nothing else changes the cache.
  void commit() const;

private:
  CacheFolder folder;
  CacheKey key;
  std::shared_ptr<const std::string> bytes;
  bool isNew = false;
};

} // namespace weft
