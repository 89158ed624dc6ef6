// The bytes of one entry of the cache:
//
//   "WEFTCODE", the format's version, the key,
//   whether the code uses Winograd's algorithm, and whether it uses bf16 dot products,
//   the number of files, and for each its length and bytes,
//   the number of data symbols, and for each its length, its name and its blob,
//   the XXH3 of all that.
//
// Each number is 64 bits, little-endian.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

using CacheKey = std::array<uint8_t, 32>;

/// Compiled code. It views bytes that it does not own.
struct CacheEntry {
  /// Nothing, unless `bytes` are exactly one entry for `key`, whose blobs are under `blobCount`.
  static std::optional<CacheEntry> read(std::string_view bytes, const CacheKey &key,
                                        size_t blobCount);
  std::string write(const CacheKey &key) const;

  struct Data {
    std::string_view symbol;
    /// An index into Snapshot::blobs.
    uint64_t blob;
  };
  std::vector<std::string_view> files;
  /// The symbols that the object files leave undefined.
  std::vector<Data> data;
  /// As in Leeway.
  bool winograd = false, pairs = false;
};

} // namespace weft
