#include "compiler/jit/CacheKey.h"

#include "llvm-c/Core.h"
#include "llvm/Support/BLAKE3.h"

#include <cstdlib>
#include <link.h>
#include <span>

namespace weft {

static std::string buildIdAmong(const char *notes, const ElfW(Phdr) & segment) {
  uint64_t alignment = std::max<uint64_t>(segment.p_align, 4);
  for (uint64_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
    const auto &note = *reinterpret_cast<const ElfW(Nhdr) *>(notes + at);
    llvm::StringRef owner(notes + at + sizeof note, note.n_namesz);
    at = llvm::alignTo(at + sizeof note + note.n_namesz, alignment);
    if (note.n_type == NT_GNU_BUILD_ID && owner == llvm::StringRef("GNU", sizeof "GNU"))
      return {notes + at, note.n_descsz};
    at = llvm::alignTo(at + note.n_descsz, alignment);
  }
  return "";
}

/// The GNU build id of the loaded file that holds `function`, or nothing.
static std::string buildIdOf(auto *function) {
  struct Search {
    uintptr_t address;
    std::string id;
  } search{reinterpret_cast<uintptr_t>(function)};
  auto visit = [](dl_phdr_info *file, size_t, void *argument) {
    auto &[address, id] = *static_cast<Search *>(argument);
    std::span segments(file->dlpi_phdr, file->dlpi_phnum);
    if (llvm::none_of(segments, [&](const ElfW(Phdr) & segment) {
          return segment.p_type == PT_LOAD &&
                 address - (file->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
        }))
      return 0;
    for (const auto &segment : segments)
      if (segment.p_type == PT_NOTE && id.empty())
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
        id = buildIdAmong(reinterpret_cast<char *>(file->dlpi_addr + segment.p_vaddr), segment);
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.id;
}

bool keysNameTheBuild() { return !buildIdOf(&keysNameTheBuild).empty(); }

namespace {
/// Each string comes with its length, so that no two lists of fields give one stream.
struct Hasher {
  void add(const auto &...fields) { (addOne(fields), ...); }
  void addOne(llvm::StringRef text) {
    addOne(text.size());
    state.update(text);
  }
  void addOne(uint64_t number) {
    state.update(llvm::ArrayRef(reinterpret_cast<const uint8_t *>(&number), sizeof number));
  }
  llvm::BLAKE3 state;
};
} // namespace

static void addCompiler(Hasher &hasher, const ir::CpuTarget &cpu) {
  unsigned major = 0, minor = 0, patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  hasher.add(WEFT_ABI_VERSION, buildIdOf(&keysNameTheBuild), major, minor, patch);
  // A distribution may patch LLVM and leave its version as it is.
  hasher.add(buildIdOf(&LLVMGetVersion), buildIdOf(&mlir::registerMLIRContextCLOptions));
  const char *schedule = std::getenv("WEFT_SCHEDULE_FOR");
  hasher.add(cpu.triple.str(), cpu.cpu, cpu.features, cpu.l1Ways, cpu.l2Bytes, cpu.l3Bytes,
             cpu.cores, schedule ? schedule : "");
}

CacheKey schedulesKey(const ir::CpuTarget &cpu) {
  Hasher hasher;
  hasher.add("schedules");
  addCompiler(hasher, cpu);
  return hasher.state.final();
}

CacheKey cacheKey(const Recipe &recipe, const Targets &targets, const Layouts &layouts) {
  // A new field stops these bindings from compiling, until someone has thought about it.
  const auto &[snapshot, options, schedules] = recipe;
  const auto &[target, fuse, threads, device, tf32, precise, cache, interrupted] = options;
  const auto &[tuned, trial] = schedules;
  const auto &[cpu, gpu, emulated, pipeline] = targets;
  Hasher hasher;
  addCompiler(hasher, cpu);
  hasher.add(target, fuse, pipeline.device, emulated, tf32, precise, gpu.capability);
  hasher.add(llvm::join(tuned, ","), trial, layouts.size());
  for (const std::optional<Layout> &layout : layouts) {
    hasher.add(layout.has_value());
    if (!layout)
      continue;
    const auto &[order, packing] = *layout;
    hasher.add(packing, order.size());
    for (int64_t axis : order)
      hasher.add(axis);
  }
  hasher.add(snapshot.bytecode);
  return hasher.state.final();
}

} // namespace weft
