#include "Fuzzer.h"
#include "compiler/jit/CacheEntry.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

/// The input is an entry whose checksum is made right here, or else little of the reader would run.
void weft::test::read(std::string_view bytes) {
  constexpr size_t keyStart = 16, checksumBytes = 8, blobCount = 3;
  CacheKey key{};
  if (bytes.size() < keyStart + key.size() + checksumBytes) {
    require(!CacheEntry::read(bytes, key, blobCount), "a stump was read as an entry");
    return;
  }
  std::ranges::copy(bytes.substr(keyStart, key.size()), key.begin());
  std::string whole(bytes);
  llvm::StringRef body = llvm::StringRef(whole).drop_back(checksumBytes);
  llvm::support::endian::write64le(whole.data() + body.size(),
                                   llvm::xxh3_64bits(llvm::arrayRefFromStringRef(body)));
  require(whole == bytes || !CacheEntry::read(bytes, key, blobCount), "a wrong checksum passed");
  std::optional<CacheEntry> entry = CacheEntry::read(whole, key, blobCount);
  if (!entry)
    return;
  require(entry->write(key).size() == whole.size(), "an entry has bytes that were not read");
  for (const CacheEntry::Data &data : entry->data)
    require(data.blob < blobCount, "an entry names a constant that the graph lacks");
}
