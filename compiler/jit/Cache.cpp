#include "compiler/jit/Cache.h"

#include <list>
#include <map>
#include <mutex>

namespace weft {

namespace {
class RecentEntries {
public:
  using Bytes = std::shared_ptr<const std::string>;

  /// Never destroyed, since a host's threads may still compile as it exits.
  static RecentEntries &ofProcess() {
    static auto *entries = new RecentEntries;
    return *entries;
  }

  Bytes find(const CacheKey &key) {
    std::lock_guard lock(mutex);
    auto found = places.find(key);
    return found == places.end() ? nullptr : found->second->second;
  }

  void put(const CacheKey &key, const Bytes &bytes) {
    std::lock_guard lock(mutex);
    remove(key);
    if (bytes->size() > mostBytes)
      return;
    places[key] = newestFirst.emplace(newestFirst.begin(), key, bytes);
    for (total += bytes->size(); total > mostBytes;)
      remove(newestFirst.back().first);
  }

private:
  void remove(const CacheKey &key) {
    if (auto place = places.extract(key)) {
      total -= place.mapped()->second->size();
      newestFirst.erase(place.mapped());
    }
  }

  static constexpr size_t mostBytes = size_t{64} << 20;
  std::mutex mutex;
  std::list<std::pair<CacheKey, Bytes>> newestFirst;
  std::map<CacheKey, decltype(newestFirst)::iterator> places;
  size_t total = 0;
};
} // namespace

std::optional<CacheEntry> Cache::find(size_t blobCount) {
  bytes = RecentEntries::ofProcess().find(key);
  if (!bytes)
    bytes = std::make_shared<std::string>(folder.read(key));
  return CacheEntry::read(*bytes, key, blobCount);
}

void Cache::replace(const CacheEntry &entry) {
  bytes = std::make_shared<std::string>(entry.write(key));
  isNew = true;
}

void Cache::commit() const {
  RecentEntries::ofProcess().put(key, bytes);
  if (isNew || !folder.touch(key))
    folder.write(key, [&] { return *bytes; });
}

} // namespace weft
