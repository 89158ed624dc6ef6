#include "weft/Array.h"

#include "compiler/graph/ListText.h"
#include "weft/abi.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cstdlib>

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

Result<Array> Array::allocate(DType dtype, Shape shape, const std::vector<int32_t> &order,
                              const Device &device) {
  if (bytesOf(dtype) == 0)
    return Error{llvm::formatv("the dtype has the unknown value {0}", static_cast<int>(dtype))};
  if (shape.size() > WEFT_MAX_RANK)
    return Error{
        llvm::formatv("the rank must be {0} at most, got {1}", WEFT_MAX_RANK, shape.size())};
  if (llvm::any_of(shape, [](int64_t size) { return size < 0; }))
    return Error{"no size may be negative, got " + listText(shape)};
  auto axes = llvm::to_vector(llvm::seq<int32_t>(shape.size()));
  if (!order.empty()) {
    if (!std::ranges::is_permutation(order, axes))
      return Error{llvm::formatv("the order must name each of {0} axes once, got {1}", shape.size(),
                                 listText(order))};
    axes.assign(order.begin(), order.end());
  }

  // An empty axis counts as 1, so that no stride is 0.
  std::vector<int64_t> strides(shape.size());
  uint64_t span = 1;
  for (int32_t axis : llvm::reverse(axes)) {
    strides[axis] = static_cast<int64_t>(span);
    span = llvm::SaturatingMultiply<uint64_t>(span, std::max<int64_t>(shape[axis], 1));
  }
  auto subject = [&] {
    return "an array of " + std::string(nameOf(dtype)) + " " + listText(shape);
  };
  if (span > uint64_t(INT64_MAX - WEFT_ALIGNMENT) / bytesOf(dtype))
    return Error{subject() + " has more bytes than 63 bits can count"};

  uint64_t bytes = llvm::is_contained(shape, 0) ? 1 : span * bytesOf(dtype);
  void *data = std::aligned_alloc(WEFT_ALIGNMENT, llvm::alignTo<WEFT_ALIGNMENT>(bytes));
  if (!data)
    return Error{llvm::formatv("out of memory: {0} needs {1} bytes", subject(), bytes),
                 Error::Kind::OutOfMemory};
  return Array({data, [](void *memory) { std::free(memory); }},
               {data, dtype, std::move(shape), std::move(strides), device});
}

int64_t Array::elementCount() const {
  int64_t count = 1;
  for (int64_t size : whole.shape)
    count *= size;
  return count;
}

} // namespace weft
