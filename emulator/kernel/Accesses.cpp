// Loads, stores and asynchronous copies, each checked as it happens.

#include "emulator/kernel/Instructions.h"

namespace weft::emulator {
namespace {

constexpr const char *nameOf(Access access) {
  constexpr const char *names[] = {"load", "non-coherent load", "store", "atomic"};
  return names[int(access)];
}

bool writes(Access access) { return access == Access::Store || access == Access::Atomic; }

/// One access, for the sake of its report.
struct Attempt {
  Thread &thread;
  const char *instruction;
  uint64_t address;
  size_t size;
  Space space;

  [[noreturn, gnu::cold]] void fail(CUresult code, const std::string &reason) const {
    std::string place =
        space == Space::Shared
            ? join("shared offset ", int64_t(address - thread.block->launch.sharedAddress))
            : join("global address ", Address{address});
    fault(thread, code, join(instruction, " of ", size, " bytes at ", place, ": ", reason));
  }
  [[noreturn, gnu::cold]] void failAlignment(uint64_t alignment) const {
    fail(CUDA_ERROR_MISALIGNED_ADDRESS, join("it is not aligned to ", alignment, " bytes"));
  }
  [[noreturn, gnu::cold]] void failSharedBounds() const {
    fail(CUDA_ERROR_ILLEGAL_ADDRESS,
         join("it is out of bounds of the block's ", thread.block->launch.sharedBytes, " bytes"));
  }
  [[noreturn, gnu::cold]] void failRace(uint32_t offset, uint32_t accessor) const {
    fail(CUDA_ERROR_LAUNCH_FAILED, thread.block->shared.describeRace(offset, size, accessor));
  }
  [[noreturn, gnu::cold]] void failCoherence() const {
    fail(CUDA_ERROR_LAUNCH_FAILED,
         "this launch both writes it and reads it through the non-coherent cache");
  }

  /// The checks that one launch needs only once for each allocation, and those that fail.
  [[gnu::noinline]] Allocation &admit() const {
    const Launch &launch = thread.block->launch;
    if (std::string objection = launch.memory.objection(address, size); !objection.empty())
      fail(CUDA_ERROR_ILLEGAL_ADDRESS, objection);
    Allocation &allocation = *launch.memory.near(address);
    if (!allocation.isManaged && allocation.device != launch.device)
      fail(CUDA_ERROR_ILLEGAL_ADDRESS,
           join("it is on device ", allocation.device, ", and the kernel on ", launch.device));
    if (!allocation.isManaged && allocation.context && allocation.context != launch.context)
      fail(CUDA_ERROR_ILLEGAL_ADDRESS, "it belongs to another context");
    allocation.launch = thread.block->launchId;
    allocation.mark += 2;
    if (allocation.marks.empty() || allocation.mark == 0) {
      allocation.marks.assign(allocation.size, 0);
      allocation.mark = 2;
    }
    return allocation;
  }

  uint32_t sharedOffset(uint64_t alignment) const {
    const Launch &launch = thread.block->launch;
    uint64_t offset = address - launch.sharedAddress;
    if (offset > launch.sharedBytes || size > launch.sharedBytes - offset)
      failSharedBounds();
    if (address & (alignment - 1))
      failAlignment(alignment);
    return offset;
  }
};

template <Access access, size_t size>
[[gnu::always_inline]] inline std::byte *inGlobal(Thread &thread, uint64_t address,
                                                  uint64_t alignment, const char *instruction) {
  auto attempt = [&] { return Attempt{thread, instruction, address, size, Space::Global}; };
  Block &block = *thread.block;
  Allocation *allocation = block.launch.memory.near(address);
  if (!allocation || allocation->launch != block.launchId || !allocation->holds(address, size))
    allocation = &attempt().admit();
  if (address & (alignment - 1))
    attempt().failAlignment(alignment);
  uint64_t offset = address - allocation->address;
  if (access != Access::Load) {
    uint8_t own = allocation->mark + writes(access), *marks = &allocation->marks[offset];
    uint8_t clashes = 0;
    for (size_t i = 0; i < size; ++i)
      clashes |= marks[i] == (own ^ 1);
    if (clashes)
      attempt().failCoherence();
    std::memset(marks, own, size);
  }
  (writes(access) ? block.bytesStored : block.bytesLoaded) += size;
  return &allocation->bytes[offset];
}

template <Access access, size_t size>
std::byte *inShared(const Attempt &attempt, uint64_t alignment, uint32_t accessor,
                    const void *value = nullptr) {
  SharedMemory &shared = attempt.thread.block->shared;
  uint32_t offset = attempt.sharedOffset(alignment);
  if (!(writes(access) ? shared.noteWrite<size>(offset, accessor, value)
                       : shared.noteRead<size>(offset, accessor)))
    attempt.failRace(offset, accessor);
  return shared.at(offset);
}

template <Access access, size_t size>
void *perform(Thread &thread, uint64_t address, uint64_t alignment, Space space) {
  const void *value = access == Access::Store ? thread.registers.operands : nullptr;
  std::byte *bytes = nullptr;
  if (space == Space::Shared || (space == Space::Generic && address / SharedMemory::window == 1))
    bytes = inShared<access, size>(
        {thread, nameOf(access), address, size, Space::Shared}, alignment,
        access == Access::Atomic ? SharedMemory::atomics : thread.registers.threadIndex, value);
  else
    bytes = inGlobal<access, size>(thread, address, alignment, nameOf(access));
  if (value)
    std::memcpy(bytes, value, size);
  return bytes;
}

template <Access access>
Accessor accessorOfSize(uint64_t size) {
  switch (size) {
  case 1:
    return perform<access, 1>;
  case 2:
    return perform<access, 2>;
  case 4:
    return perform<access, 4>;
  case 8:
    return perform<access, 8>;
  case 16:
    return perform<access, 16>;
  default:
    return nullptr;
  }
}

} // namespace

Accessor accessorFor(Access access, uint64_t size) {
  constexpr Accessor (*bySize[])(uint64_t) = {
      accessorOfSize<Access::Load>, accessorOfSize<Access::NonCoherentLoad>,
      accessorOfSize<Access::Store>, accessorOfSize<Access::Atomic>};
  return bySize[int(access)](size);
}

void copyAsync(Thread &thread, uint64_t to, uint64_t from, uint32_t sourceSize) {
  constexpr size_t size = sizeof(AsyncCopy::bytes);
  AsyncCopy copy{.group = thread.committedGroups};
  Attempt source{thread, "cp.async", from, sourceSize, Space::Global};
  if (sourceSize == size)
    std::memcpy(&copy.bytes, inGlobal<Access::Load, size>(thread, from, size, "cp.async"), size);
  else if (sourceSize != 0)
    source.fail(CUDA_ERROR_NOT_SUPPORTED, "only source sizes of 0 and 16 are modelled");
  else if (from % size) // The ISA makes no exception for a source of which nothing is read.
    source.failAlignment(size);

  SharedMemory &shared = thread.block->shared;
  copy.offset = inShared<Access::Store, size>({thread, "cp.async", to, size, Space::Shared}, size,
                                              thread.registers.threadIndex) -
                shared.at(0);
  shared.beginCopy(copy.offset, size);
  thread.copies.push_back(copy);
}

void commitCopies(Thread &thread) { ++thread.committedGroups; }

void waitForCopies(Thread &thread, uint32_t groupsLeft) {
  auto copy = thread.copies.begin();
  for (; copy != thread.copies.end() && thread.committedGroups - copy->group > groupsLeft; ++copy)
    thread.block->shared.endCopy(copy->offset, copy->bytes.size(), thread.registers.threadIndex,
                                 &copy->bytes);
  thread.copies.erase(thread.copies.begin(), copy);
}

void waitForAllCopies(Thread &thread) {
  commitCopies(thread);
  waitForCopies(thread, 0);
}

void loadMatrixRow(Thread &thread, uint64_t address, uint32_t matrices) {
  constexpr size_t rows = 8, rowSize = 16;
  if (thread.registers.threadIndex % warpSize >= rows * matrices)
    return;
  // Four lanes receive the row, so not even the lane that names it may have just written it.
  std::byte *row = inShared<Access::Load, rowSize>(
      {thread, "ldmatrix", address, rowSize, Space::Shared}, rowSize, SharedMemory::severalThreads);
  std::memcpy(thread.registers.operands, row, rowSize);
}

} // namespace weft::emulator
