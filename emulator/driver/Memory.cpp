// Allocation: plain, stream-ordered, managed and pinned.

#include "emulator/driver/Operations.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace weft::emulator {

AddressSpace &deviceMemory = immortal<AddressSpace>();

namespace {

struct Pool {
  struct Spare {
    Allocation *allocation;
    std::shared_ptr<Stream> stream;
    std::shared_ptr<Work> release;
  };

  int device;
  /// Like a real pool, it hands the same addresses out again. The newest is last.
  std::deque<Spare> spares;

  void keepAtMost(size_t count) {
    for (; spares.size() > count; spares.pop_front())
      deviceMemory.retire(*spares.front().allocation);
  }
};

/// Of a stream-ordered allocation.
struct Origin {
  std::shared_ptr<Pool> pool;
  /// Null if a graph allocates it.
  std::shared_ptr<Work> work;
};

struct Pinned {
  std::vector<std::byte> storage;
  size_t size;
  Context *context;
};

auto &pools = immortal<Handles<CUmemoryPool, Pool>>("pool", CUDA_ERROR_INVALID_VALUE);
auto &defaultPools = immortal<std::map<int, std::shared_ptr<Pool>>>();
auto &origins = immortal<std::map<Allocation *, Origin>>();
auto &pinned = immortal<std::map<uint64_t, Pinned>>();
uint64_t bytesInUse[maxDevices];

uint64_t freeBytes(int device) {
  return deviceBytes() - std::min(deviceBytes(), bytesInUse[device]);
}

void checkRoom(int device, size_t size) {
  if (size > freeBytes(device))
    refuse(CUDA_ERROR_OUT_OF_MEMORY, size, " bytes were asked of device ", device, ", which has ",
           freeBytes(device), " free");
}

void checkHasPools() {
  if (!hasMemoryPools())
    refuse(CUDA_ERROR_NOT_SUPPORTED, "WEFT_EMULATOR_POOLS is 0");
}

/// What every allocation outside a stream asks first.
Context &beginAllocation(const void *result, size_t size) {
  required(static_cast<const char *>(result));
  Context &context = currentContext();
  checkCapturesAllowUnsafeCall();
  if (size == 0)
    refuse(CUDA_ERROR_INVALID_VALUE, "the size is 0");
  return context;
}

CUdeviceptr own(Allocation &allocation, int device, Context *context) {
  allocation.owned = true;
  allocation.device = device;
  allocation.context = context;
  bytesInUse[device] += allocation.size;
  ++counters.liveAllocations;
  counters.liveBytes += allocation.size;
  return allocation.address;
}

void disown(Allocation &allocation) {
  allocation.owned = false;
  origins.erase(&allocation);
  bytesInUse[allocation.device] -= allocation.size;
  --counters.liveAllocations;
  counters.liveBytes -= allocation.size;
}

void freeNow(Allocation &allocation) {
  disown(allocation);
  allocation.discard();
  deviceMemory.retire(allocation);
}

Allocation &allocationAt(CUdeviceptr address) {
  Allocation *allocation = deviceMemory.near(address);
  if (!allocation || !allocation->owned || allocation->address != address)
    refuse(CUDA_ERROR_INVALID_VALUE, "no allocation begins at ", Address{address});
  return *allocation;
}

Allocation &takeFrom(Pool &pool, const Stream &stream, size_t size) {
  if (!stream.capture)
    for (size_t i = pool.spares.size(); i-- > 0;) {
      auto [allocation, freedOn, release] = pool.spares[i];
      if (allocation->size == size && (freedOn.get() == &stream || release->isDone)) {
        pool.spares.erase(pool.spares.begin() + i);
        return *allocation;
      }
    }
  return deviceMemory.reserve(size);
}

CUdeviceptr allocateInStream(const std::shared_ptr<Pool> &pool, Stream &stream, size_t size) {
  if (size == 0)
    return 0;
  checkRoom(pool->device, size);
  Allocation &allocation = takeFrom(*pool, stream, size);
  auto work = enqueue(stream, {.run = [&] { allocation.materialize(); }, .survivesFault = true});
  origins[&allocation] = {pool, work};
  return own(allocation, pool->device, nullptr);
}

auto findPinned(uint64_t address) {
  auto next = pinned.upper_bound(address);
  if (next == pinned.begin() || address - std::prev(next)->first >= std::prev(next)->second.size)
    return pinned.end();
  return std::prev(next);
}

/// All 0 for memory that the driver does not know.
struct PointerFacts {
  unsigned type = 0;
  int device = 0;
  unsigned isManaged = 0;
  CUcontext context = nullptr;
  CUdeviceptr start = 0;
  size_t size = 0;
};

PointerFacts factsOf(CUdeviceptr address) {
  Allocation *allocation = deviceMemory.near(address);
  if (allocation && allocation->owned && allocation->holds(address, 1))
    return {CU_MEMORYTYPE_DEVICE,  allocation->device,
            allocation->isManaged, static_cast<CUcontext>(allocation->context),
            allocation->address,   allocation->size};
  auto found = findPinned(address);
  if (found == pinned.end())
    return {};
  Context *context = found->second.context;
  return {CU_MEMORYTYPE_HOST, context->device, 0,
          handleOf(context),  found->first,    found->second.size};
}

/// Whether the current context's kernels may use the address.
bool isReachable(const PointerFacts &facts) {
  Context *context = currentContextIfAny();
  if (!context || facts.type != CU_MEMORYTYPE_DEVICE)
    return context && facts.type == CU_MEMORYTYPE_HOST;
  return facts.isManaged ||
         (facts.context ? facts.context == handleOf(context) : facts.device == context->device);
}

void writeAttribute(CUdeviceptr address, CUpointer_attribute attribute, void *result) {
  PointerFacts facts = factsOf(address);
  auto write = [&](auto value) { required(static_cast<decltype(value) *>(result)) = value; };
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return write(facts.type);
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    return write(facts.device);
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    return write(isReachable(facts) ? address : 0);
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return write(facts.isManaged);
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    return write(facts.context);
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return write(facts.start);
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return write(facts.size);
  default:
    refuse(CUDA_ERROR_INVALID_VALUE, "pointer attribute ", attribute, " is not modelled");
  }
}

} // namespace

bool isPinned(const void *start, size_t count) {
  auto address = reinterpret_cast<uint64_t>(start);
  auto found = findPinned(address);
  if (found != pinned.end() && count > found->first + found->second.size - address)
    refuse(CUDA_ERROR_INVALID_VALUE, count, " bytes at ", start,
           " overrun their pinned allocation");
  return found != pinned.end();
}

void releaseMemory(Context &context) {
  for (Allocation *allocation : deviceMemory.ownedBy(&context))
    freeNow(*allocation);
  counters.livePinnedAllocations -=
      std::erase_if(pinned, [&](const auto &entry) { return entry.second.context == &context; });
}

} // namespace weft::emulator

using namespace weft::emulator;

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  return call(__func__, [&] {
    required(free) = freeBytes(currentContext().device);
    required(total) = deviceBytes();
  });
}

CUresult cuMemAlloc(CUdeviceptr *result, size_t size) {
  return call(__func__, [&] {
    Context &context = beginAllocation(result, size);
    checkRoom(context.device, size);
    Allocation &allocation = deviceMemory.reserve(size);
    allocation.materialize();
    *result = own(allocation, context.device, &context);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr *result, size_t size, unsigned flags) {
  return call(__func__, [&] {
    Context &context = beginAllocation(result, size);
    if (flags != CU_MEM_ATTACH_GLOBAL)
      refuse(CUDA_ERROR_INVALID_VALUE, "only CU_MEM_ATTACH_GLOBAL is modelled");
    checkRoom(context.device, size);
    *result = own(deviceMemory.reserveManaged(size), context.device, &context);
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return call(__func__, [&] {
    currentContext();
    checkCapturesAllowUnsafeCall();
    if (!address)
      return;
    Allocation &allocation = allocationAt(address);
    // Stream-ordered memory is freed with no wait for the work that uses it.
    if (auto origin = origins.find(&allocation); origin != origins.end())
      complete(origin->second.work);
    else
      drain(*static_cast<Context *>(allocation.context));
    freeNow(allocation);
  });
}

CUresult cuMemHostAlloc(void **result, size_t size, unsigned flags) {
  return call(__func__, [&] {
    Context &context = beginAllocation(result, size);
    checkFlags(flags, CU_MEMHOSTALLOC_PORTABLE);
    if (size > deviceBytes())
      refuse(CUDA_ERROR_OUT_OF_MEMORY, size, " bytes cannot be pinned");
    constexpr size_t alignment = 256;
    std::vector<std::byte> storage(size + alignment);
    std::byte *start = storage.data() + -reinterpret_cast<uint64_t>(storage.data()) % alignment;
    poison(start, size);
    pinned[reinterpret_cast<uint64_t>(start)] = {std::move(storage), size, &context};
    ++counters.livePinnedAllocations;
    *result = start;
  });
}

CUresult cuMemFreeHost(void *start) {
  return call(__func__, [&] {
    currentContext();
    checkCapturesAllowUnsafeCall();
    if (!start)
      return;
    auto found = pinned.find(reinterpret_cast<uint64_t>(start));
    if (found == pinned.end())
      refuse(CUDA_ERROR_INVALID_VALUE, "no pinned allocation begins at ", start);
    for (Context *context : liveContexts())
      drain(*context);
    pinned.erase(found);
    --counters.livePinnedAllocations;
  });
}

CUresult cuMemPoolCreate(CUmemoryPool *result, const CUmemPoolProps *properties) {
  return call(__func__, [&] {
    required(result);
    checkHasPools();
    CUmemPoolProps plain;
    std::memset(&plain, 0, sizeof plain);
    plain.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    plain.location = {CU_MEM_LOCATION_TYPE_DEVICE, required(properties).location.id};
    if (!std::ranges::equal(std::as_bytes(std::span(&plain, 1)),
                            std::as_bytes(std::span(properties, 1))))
      refuse(CUDA_ERROR_INVALID_VALUE, "a pool must be pinned, on a device, and otherwise all 0");
    *result = pools.add(std::make_shared<Pool>(Pool{checkDevice(plain.location.id)}));
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool handle) {
  return call(__func__, [&] { pools.remove(handle)->keepAtMost(0); });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
  return call(__func__, [&] {
    pools[handle];
    // Spare memory costs nothing here, so the threshold has no effect.
    required(static_cast<cuuint64_t *>(value));
    if (attribute != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
      refuse(CUDA_ERROR_INVALID_VALUE, "pool attribute ", attribute, " is not modelled");
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t /*bytesToKeep*/) {
  return call(__func__, [&] { pools[handle]->keepAtMost(0); });
}

CUresult cuMemAllocAsync(CUdeviceptr *result, size_t size, CUstream handle) {
  return call(__func__, [&] {
    required(result);
    checkHasPools();
    auto stream = streamOf(handle);
    auto &pool = defaultPools[stream->context->device];
    if (!pool)
      pool = std::make_shared<Pool>(Pool{stream->context->device});
    *result = allocateInStream(pool, *stream, size);
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *result, size_t size, CUmemoryPool pool,
                                 CUstream stream) {
  return call(__func__, [&] {
    required(result);
    *result = allocateInStream(pools[pool], *streamOf(stream), size);
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return call(__func__, [&] {
    auto stream = streamOf(handle);
    if (!address)
      return;
    Allocation &allocation = allocationAt(address);
    auto found = origins.find(&allocation);
    if (found == origins.end())
      refuse(CUDA_ERROR_NOT_SUPPORTED, "freeing plain memory in a stream is not modelled");
    Origin origin = found->second;
    if (stream->capture && origin.work)
      refuse(CUDA_ERROR_INVALID_VALUE, "a capture can free only what a graph allocates");
    auto release = enqueue(*stream, {.run = [&] { allocation.discard(); }, .survivesFault = true});
    disown(allocation);
    // A graph may run again, so its addresses stay its own.
    if (origin.work) {
      constexpr size_t maxSpares = 64;
      origin.pool->spares.push_back({&allocation, stream, release});
      origin.pool->keepAtMost(maxSpares);
    }
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **results,
                                CUdeviceptr address) {
  return call(__func__, [&] {
    required(attributes);
    required(results);
    for (unsigned i = 0; i < count; ++i)
      writeAttribute(address, attributes[i], results[i]);
  });
}
