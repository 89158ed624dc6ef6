// Copies and fills. A copy from pageable memory takes its bytes before it returns, and a copy to
// pageable memory is over when it returns. With pinned memory, an asynchronous copy does neither.

#include "emulator/driver/Operations.h"

#include <cstring>

namespace weft::emulator {
namespace {

const Allocation &checkOnDevice(CUdeviceptr address, size_t count) {
  const Allocation *allocation = deviceMemory.near(address);
  if (!allocation || !allocation->owned || !allocation->holds(address, count))
    refuse(CUDA_ERROR_INVALID_VALUE, count, " bytes at ", Address{address},
           " are not within one device allocation");
  return *allocation;
}

void checkOnHost(const void *start) {
  const Allocation *allocation = deviceMemory.near(reinterpret_cast<uint64_t>(start));
  if (!start || (allocation && !allocation->isManaged))
    refuse(CUDA_ERROR_INVALID_VALUE, start, " is not a host address");
}

/// When the operation runs, its memory may be gone, or not there yet.
std::byte *bytesAt(CUdeviceptr address, size_t count) {
  if (std::string objection = deviceMemory.objection(address, count); !objection.empty())
    refuse(CUDA_ERROR_ILLEGAL_ADDRESS, "a copy or fill of ", count, " bytes at ", Address{address},
           ": ", objection);
  Allocation &allocation = *deviceMemory.near(address);
  return &allocation.bytes[address - allocation.address];
}

std::function<void()> counting(Counters::Total &direction, size_t count) {
  return [&direction, count] {
    ++counters.copies;
    direction += count;
  };
}

/// Each of these needs a current context, whichever stream it is given.
std::shared_ptr<Stream> streamForCopy(CUstream handle) {
  currentContext();
  return streamOf(handle);
}

void copyToDevice(CUdeviceptr to, const void *from, size_t count, CUstream handle, bool waits) {
  auto stream = streamForCopy(handle);
  if (count == 0)
    return;
  checkOnDevice(to, count);
  checkOnHost(from);
  Operation copy = {[=] { std::memcpy(bytesAt(to, count), from, count); },
                    counting(counters.bytesToDevice, count)};
  if (isPinned(from, count) || stream->capture) {
    auto work = enqueue(*stream, copy);
    if (waits)
      await(work);
    return;
  }
  // Even the synchronous call returns before the staged bytes have arrived.
  if (waits)
    await(enqueue(*stream, {}));
  copy.run = [to, staged = std::string(static_cast<const char *>(from), count)] {
    std::memcpy(bytesAt(to, staged.size()), staged.data(), staged.size());
  };
  enqueue(*stream, std::move(copy));
}

void copyToHost(void *to, CUdeviceptr from, size_t count, CUstream handle, bool waits) {
  auto stream = streamForCopy(handle);
  if (count == 0)
    return;
  checkOnDevice(from, count);
  checkOnHost(to);
  waits |= !isPinned(to, count);
  auto work = enqueue(*stream, {[=] { std::memcpy(to, bytesAt(from, count), count); },
                                counting(counters.bytesToHost, count)});
  if (waits)
    await(work);
}

void copyOnDevices(CUdeviceptr to, CUdeviceptr from, size_t count, CUstream handle) {
  auto stream = streamForCopy(handle);
  if (count == 0)
    return;
  bool crosses = checkOnDevice(to, count).device != checkOnDevice(from, count).device;
  if (std::max(to, from) - std::min(to, from) < count)
    refuse(CUDA_ERROR_INVALID_VALUE, "the two sides of a copy overlap");
  enqueue(*stream, {[=] { std::memcpy(bytesAt(to, count), bytesAt(from, count), count); },
                    counting(counters.bytesBetweenDevices, crosses ? count : 0)});
}

} // namespace

Operation fillOperation(CUdeviceptr address, unsigned char value, size_t count) {
  checkOnDevice(address, count);
  return {[=] { std::memset(bytesAt(address, count), value, count); }};
}

} // namespace weft::emulator

using namespace weft::emulator;

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t count) {
  return call(__func__, [&] { copyToDevice(to, from, count, nullptr, true); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t count, CUstream stream) {
  return call(__func__, [&] { copyToDevice(to, from, count, stream, false); });
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t count) {
  return call(__func__, [&] { copyToHost(to, from, count, nullptr, true); });
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t count, CUstream stream) {
  return call(__func__, [&] { copyToHost(to, from, count, stream, false); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t count, CUstream stream) {
  return call(__func__, [&] { copyOnDevices(to, from, count, stream); });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext toContext, CUdeviceptr from,
                           CUcontext fromContext, size_t count, CUstream stream) {
  return call(__func__, [&] {
    for (auto [address, handle] : {std::pair(to, toContext), std::pair(from, fromContext)})
      if (int device = contextOf(handle).device;
          count && checkOnDevice(address, count).device != device)
        refuse(CUDA_ERROR_INVALID_VALUE, Address{address}, " is not on device ", device);
    copyOnDevices(to, from, count, stream);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t count, CUstream handle) {
  return call(__func__, [&] {
    auto stream = streamForCopy(handle);
    if (count == 0)
      return;
    if (const Allocation &allocation = checkOnDevice(address, count);
        allocation.device != stream->context->device && !allocation.isManaged)
      refuse(CUDA_ERROR_INVALID_VALUE, Address{address}, " is not on the stream's device");
    enqueue(*stream, fillOperation(address, value, count));
  });
}
