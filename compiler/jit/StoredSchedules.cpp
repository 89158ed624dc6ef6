#include "compiler/jit/StoredSchedules.h"

#include "compiler/jit/CacheKey.h"
#include "compiler/support/ForkGate.h"

namespace weft {

ir::Schedules schedulesFor(const Choices &choices) {
  ir::Schedules schedules;
  for (const auto &[signature, number] : choices)
    if (number != 0)
      schedules.tuned.push_back(signature + "@" + std::to_string(number));
  return schedules;
}

Result<StoredSchedules> StoredSchedules::open(const CompileOptions &options) {
  Result<CacheFolder> folder = CacheFolder::fromEnvironment();
  if (!folder)
    return folder.error();
  ForkGate gate;
  Result<Targets> targets = Targets::choose(options);
  if (!targets)
    return targets.error();
  StoredSchedules stored;
  stored.folder = keysNameTheBuild() ? *folder : CacheFolder();
  stored.key = schedulesKey(targets->cpu);
  return stored;
}

Choices StoredSchedules::read() const {
  ForkGate gate;
  std::string bytes = folder.read(key);
  std::optional<CacheEntry> entry = CacheEntry::read(bytes, key, 0);
  if (!entry)
    return {};
  folder.touch(key);
  Choices choices;
  for (llvm::StringRef file : entry->files) {
    auto [signature, digits] = file.rsplit('@');
    llvm::to_integer(digits, choices[signature.str()]);
  }
  return choices;
}

Status StoredSchedules::update(const Choices &choices) const {
  if (folder.path.empty())
    return Error{"cannot store schedules: the cache has no folder, so set WEFT_CACHE_DIR"};
  auto merged = [&] {
    Choices all = choices;
    all.merge(read());
    ir::Schedules schedules = schedulesFor(all);
    return CacheEntry{{schedules.tuned.begin(), schedules.tuned.end()}}.write(key);
  };
  ForkGate gate;
  if (!folder.write(key, merged))
    return Error{"cannot store schedules in " + folder.path +
                 ": it is full or read-only, or others may write to it"};
  return {};
}

} // namespace weft
