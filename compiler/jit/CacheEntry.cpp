#include "compiler/jit/CacheEntry.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

namespace weft {

static constexpr uint64_t formatVersion = 1;
static constexpr size_t numberBytes = sizeof(uint64_t);

static std::string encode(uint64_t number) {
  std::string bytes(numberBytes, '\0');
  llvm::support::endian::write64le(bytes.data(), number);
  return bytes;
}

static std::string headerFor(const CacheKey &key) {
  return "WEFTCODE" + encode(formatVersion) + std::string(key.begin(), key.end());
}

static std::string checksumOf(llvm::StringRef bytes) {
  return encode(llvm::xxh3_64bits(llvm::arrayRefFromStringRef(bytes)));
}

std::string CacheEntry::write(const CacheKey &key) const {
  std::string bytes = headerFor(key) + encode(winograd) + encode(pairs) + encode(files.size());
  for (std::string_view file : files)
    bytes.append(encode(file.size())).append(file);
  bytes += encode(data.size());
  for (const auto &[symbol, blob] : data)
    bytes.append(encode(symbol.size())).append(symbol).append(encode(blob));
  return bytes += checksumOf(bytes);
}

namespace {
/// Past the end, it gives zeros and empty strings.
struct Reader {
  llvm::StringRef take(uint64_t count) {
    isCut = isCut || count > rest.size();
    llvm::StringRef taken = rest.take_front(isCut ? 0 : count);
    rest = rest.drop_front(taken.size());
    return taken;
  }
  uint64_t number() {
    llvm::StringRef bytes = take(numberBytes);
    return isCut ? 0 : llvm::support::endian::read64le(bytes.data());
  }
  llvm::StringRef text() { return take(number()); }

  llvm::StringRef rest;
  bool isCut = false;
};
} // namespace

std::optional<CacheEntry> CacheEntry::read(std::string_view bytes, const CacheKey &key,
                                           size_t blobCount) {
  if (bytes.size() < numberBytes)
    return std::nullopt;
  Reader reader{llvm::StringRef(bytes).drop_back(numberBytes)};
  if (!bytes.ends_with(checksumOf(reader.rest)) || !reader.rest.consume_front(headerFor(key)))
    return std::nullopt;
  CacheEntry entry;
  entry.winograd = reader.number() != 0;
  entry.pairs = reader.number() != 0;
  for (uint64_t left = reader.number(); left > 0 && !reader.isCut; --left)
    entry.files.push_back(reader.text());
  for (uint64_t left = reader.number(); left > 0 && !reader.isCut; --left) {
    entry.data.push_back({reader.text(), reader.number()});
    if (entry.data.back().blob >= blobCount)
      return std::nullopt;
  }
  if (reader.isCut || !reader.rest.empty())
    return std::nullopt;
  return entry;
}

} // namespace weft
