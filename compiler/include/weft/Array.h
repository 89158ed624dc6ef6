// Data that a compiled graph reads and writes.
#pragma once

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
};

/// A view that Weft may write through.
struct MutableArrayView {
  void *data = nullptr;
  DType dtype = DType::F32;
  Shape shape;
  /// In elements. Empty means row-major with no gaps.
  std::vector<int64_t> strides = {};

  operator ArrayView() const { return {data, dtype, shape, strides}; }
};

/// An array that owns its memory. Copies share it.
class WEFT_EXPORT Array {
public:
  /// Uninitialised memory with no gaps. `order` lists the axes as they lie in memory, outermost
  /// first; empty means row-major.
  static Result<Array> allocate(DType dtype, Shape shape, const std::vector<int32_t> &order = {});

  void *data() const { return whole.data; }
  DType dtype() const { return whole.dtype; }
  const Shape &shape() const { return whole.shape; }
  /// In elements, one for each axis.
  const std::vector<int64_t> &strides() const { return whole.strides; }
  int64_t elementCount() const;

  operator ArrayView() const { return whole; }
  operator MutableArrayView() const { return whole; }

private:
  Array() = default;
  std::shared_ptr<void> memory;
  MutableArrayView whole;
};

} // namespace weft
