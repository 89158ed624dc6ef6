#include "weft/Array.h"

#include "compiler/graph/Driver.h"
#include "compiler/graph/Extent.h"

#include "llvm/Support/Alignment.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace weft {

namespace {
struct Description {
  std::string_view name;
  int64_t bytes;
};
} // namespace

static Description describe(DType dtype) {
  static constexpr Description all[] = {
      {"bool", 1}, {"i8", 1},  {"i16", 2}, {"i32", 4},       {"i64", 8},
      {"u8", 1},   {"u16", 2}, {"u32", 4}, {"u64", 8},       {"f16", 2},
      {"bf16", 2}, {"f32", 4}, {"f64", 8}, {"complex64", 8}, {"complex128", 16}};
  static_assert(std::size(all) == WEFT_COMPLEX128 + 1 && int(DType::Complex128) == WEFT_COMPLEX128);
  auto index = static_cast<size_t>(dtype);
  return index < std::size(all) ? all[index] : Description{"unknown", 0};
}

std::string_view nameOf(DType dtype) { return describe(dtype).name; }
int64_t bytesOf(DType dtype) { return describe(dtype).bytes; }

using Memory = std::shared_ptr<void>;

/// On `device`, or else pinned through its driver. `dtype` and `shape` are for a message.
static Result<Memory> allocateBytes(int64_t bytes, DeviceId device, bool pinned, DType dtype,
                                    const Shape &shape) {
  // An empty array has an address too.
  bytes = std::max<int64_t>(bytes, 1);
  if (!device.isGpu()) {
    // aligned_alloc passes by glibc's per-thread cache, and takes several times as long.
    if (void *block = std::malloc(bytes + WEFT_ALIGNMENT - 1))
      return Memory(static_cast<char *>(block) +
                        llvm::offsetToAlignedAddr(block, llvm::Align(WEFT_ALIGNMENT)),
                    [block](void *) { std::free(block); });
    return Error{
        llvm::formatv("out of memory: {0} needs {1} bytes", describeArray(dtype, shape), bytes),
        Error::Kind::OutOfMemory};
  }
  Result<weft_cuda *> driver = device.driver();
  if (!driver)
    return driver.error();
  void *data = nullptr;
  auto allocate = pinned ? weft_cuda_allocate_pinned : weft_cuda_allocate;
  if (Status status = toStatus(allocate(*driver, device.ordinal, bytes, &data)); !status)
    return status.error();
  return Memory(data, [driver = *driver](void *memory) { weft_cuda_free(driver, memory); });
}

/// Gives memory and strides to a view on the CPU that has a dtype and a shape.
static Result<Memory> allocateDense(MutableArrayView &view, const std::vector<int32_t> &order,
                                    const Device &device, bool pinned) {
  Result<DeviceId> id = DeviceId::of(device);
  if (!id)
    return id.error();
  if (pinned && !id->isGpu())
    return Error{"pinned memory comes from the driver of a GPU, got the device " + device.name};
  Result<Extent> extent = Extent::dense(view.dtype, view.shape, order);
  if (!extent)
    return extent.error();
  view.strides = std::move(extent->strides);
  if (id->isGpu() && !pinned)
    view.device = id->device();
  Result<Memory> memory = allocateBytes(extent->bytes, *id, pinned, view.dtype, view.shape);
  if (memory)
    view.data = memory->get();
  return memory;
}

Result<Array> Array::allocate(DType dtype, Shape shape, const std::vector<int32_t> &order,
                              const Device &device) {
  MutableArrayView view{nullptr, dtype, std::move(shape)};
  Result<Memory> memory = allocateDense(view, order, device, /*pinned=*/false);
  if (!memory)
    return memory.error();
  return Array(*std::move(memory), std::move(view));
}

Result<Array> Array::allocatePinned(DType dtype, Shape shape, const std::vector<int32_t> &order,
                                    const Device &gpu) {
  MutableArrayView view{nullptr, dtype, std::move(shape)};
  Result<Memory> memory = allocateDense(view, order, gpu, /*pinned=*/true);
  if (!memory)
    return memory.error();
  return Array(*std::move(memory), std::move(view));
}

static Status copyBytes(void *target, DeviceId to, const void *source, DeviceId from, int64_t bytes,
                        const CopyOptions &options) {
  if (!to.isGpu() && !from.isGpu()) {
    std::memcpy(target, source, bytes);
    return {};
  }
  Result<weft_cuda *> driver = (to.isGpu() ? to : from).driver();
  if (!driver)
    return driver.error();
  return toStatus(weft_cuda_copy(*driver, target, to.ordinal, source, from.ordinal, bytes,
                                 options.stream.handle, !options.nonBlocking));
}

Result<Array> Array::copyOf(const ArrayView &view, const Device &device,
                            const CopyOptions &options) {
  Result<DeviceId> from = DeviceId::of(view.device), to = DeviceId::of(device);
  if (!from || !to)
    return from ? to.error() : from.error();
  if (from->isGpu() && to->isGpu() && from->isEmulated != to->isEmulated)
    return Error{llvm::formatv("cannot copy from {0} to {1}, which has another driver; copy to the "
                               "cpu first",
                               from->device().name, to->device().name)};
  Result<Extent> extent = Extent::of(view);
  if (!extent)
    return extent.error();
  // Only into pinned memory does the driver copy while the host goes on.
  bool pinned = options.nonBlocking && from->isGpu() && !to->isGpu();
  Result<Memory> memory =
      allocateBytes(extent->bytes, pinned ? *from : *to, pinned, view.dtype, view.shape);
  if (!memory)
    return memory.error();
  char *lowest = static_cast<char *>(memory->get());
  if (extent->bytes > 0) {
    const char *source = static_cast<const char *>(view.data) - extent->below;
    if (Status status = copyBytes(lowest, *to, source, *from, extent->bytes, options); !status)
      return status.error();
  }
  return Array(*std::move(memory), {lowest + extent->below, view.dtype, view.shape,
                                    std::move(extent->strides), to->device()});
}

Result<Array> Array::to(const Device &device, const CopyOptions &options) const {
  return device == whole.device ? *this : copyOf(whole, device, options);
}

int64_t Array::elementCount() const {
  int64_t count = 1;
  for (int64_t size : whole.shape)
    count *= size;
  return count;
}

} // namespace weft
