// Data that a compiled graph reads and writes.
#pragma once

#include "weft/Device.h"
#include "weft/Result.h"

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace weft {

/// The values are those of weft_dtype in the C API.
enum class DType : int32_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64,
  Complex64,
  Complex128,
};

/// "f32", "u8", "complex64" and so on.
WEFT_EXPORT std::string_view nameOf(DType dtype);
WEFT_EXPORT int64_t bytesOf(DType dtype);

using Shape = std::vector<int64_t>;

/// In a Shape, a size that is known only at run time.
inline constexpr int64_t dynamic = -1;

/// A view of memory that someone else owns. Weft never writes through an input's view.
struct ArrayView {
  const void *data = nullptr;
  DType dtype = DType::F32;
  Shape shape;
  /// In elements. Empty means row-major with no gaps.
  std::vector<int64_t> strides = {};
  Device device = {};
};

/// A view that Weft may write through.
struct MutableArrayView {
  void *data = nullptr;
  DType dtype = DType::F32;
  Shape shape;
  /// In elements. Empty means row-major with no gaps.
  std::vector<int64_t> strides = {};
  Device device = {};

  operator ArrayView() const { return {data, dtype, shape, strides, device}; }
};

/// For a copy to, from or between GPUs.
struct CopyOptions {
  /// Returns once the copy is on the stream. A result on the CPU is then in pinned memory, and may
  /// be read only after `synchronize`. Until then, a source on a GPU or in pinned memory is in use.
  bool nonBlocking = false;
  Stream stream = Stream(nullptr);
};

/// An array that owns its memory. Copies share it. If that memory is pinned or on a GPU, the last
/// of them waits for the GPU before it frees it.
class WEFT_EXPORT Array {
public:
  /// Uninitialised memory with no gaps. `order` lists the axes as they lie in memory, outermost
  /// first; empty means row-major.
  static Result<Array> allocate(DType dtype, Shape shape, const std::vector<int32_t> &order = {},
                                const Device &device = {});
  /// The same on the CPU, in page-locked memory from the driver of `gpu`. GPUs can copy to and from
  /// it while the host goes on.
  static Result<Array> allocatePinned(DType dtype, Shape shape, const std::vector<int32_t> &order,
                                      const Device &gpu);

  /// A copy on `device` that has the view's strides. It reads all the memory from the view's lowest
  /// element to its highest, gaps included.
  static Result<Array> copyOf(const ArrayView &view, const Device &device,
                              const CopyOptions &options = {});
  /// This very array if it is on `device`, and else as `copyOf`.
  Result<Array> to(const Device &device, const CopyOptions &options = {}) const;

  /// The element whose indices are all 0. On a GPU, an address that the host cannot read.
  void *data() const { return whole.data; }
  DType dtype() const { return whole.dtype; }
  const Shape &shape() const { return whole.shape; }
  /// In elements, one for each axis.
  const std::vector<int64_t> &strides() const { return whole.strides; }
  const Device &device() const { return whole.device; }
  int64_t elementCount() const;

  operator ArrayView() const { return whole; }
  operator MutableArrayView() const { return whole; }

private:
  Array(std::shared_ptr<void> memory, MutableArrayView whole)
      : memory(std::move(memory)), whole(std::move(whole)) {}
  std::shared_ptr<void> memory;
  MutableArrayView whole;
};

} // namespace weft
