// The interpreter's tensors: row-major, and wide enough for any dtype.
#pragma once

#include "compiler/reference/Element.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace weft::reference {

using Index = llvm::SmallVector<int64_t, 12>;

class Tensor {
public:
  /// Zeros.
  Tensor(DType dtype, Shape shape);
  /// The elements of a row-major array, each exact.
  explicit Tensor(const Array &array);

  /// Holds `element(index)` at each index.
  static Tensor generate(DType dtype, Shape shape,
                         llvm::function_ref<Element(const Index &)> element);

  /// Holds `function` of each element.
  Tensor map(DType dtype, llvm::function_ref<Element(const Element &)> function) const;

  DType dtype() const { return type; }
  const Shape &shape() const { return sizes; }
  int64_t rank() const { return std::ssize(sizes); }
  int64_t size(int64_t axis) const { return sizes[axis]; }
  int64_t stride(int64_t axis) const { return strides[axis]; }
  int64_t count() const { return std::ssize(reals); }

  /// An axis of size 1 broadcasts, and so do any leading axes of `index` that the tensor lacks.
  int64_t offsetOf(llvm::ArrayRef<int64_t> index) const {
    int64_t offset = 0;
    index = index.take_back(sizes.size());
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      offset += sizes[axis] == 1 ? 0 : index[axis] * strides[axis];
    return offset;
  }

  Element operator[](int64_t offset) const {
    Element element{.real = reals[offset], .bound = bounds.empty() ? 0 : bounds[offset]};
    if (isComplex(type))
      element.imag = imags[offset];
    else if (isInteger(type))
      element.integer = isSigned(type) ? Integer(int64_t(bits[offset])) : Integer(bits[offset]);
    if (!validities.empty())
      element.validity = validities[offset];
    return element;
  }
  Element at(llvm::ArrayRef<int64_t> index) const { return (*this)[offsetOf(index)]; }
  /// A masked element is stored as 0.
  void set(int64_t offset, const Element &element);

  /// If not empty: what is wrong with the data that this tensor was made from.
  std::string fault;

private:
  DType type;
  Shape sizes, strides;
  // A field that has its default in every element takes no memory.
  std::vector<double> reals, imags, bounds;
  std::vector<uint64_t> bits;
  std::vector<Validity> validities;
};

/// In row-major order.
void forEachIndex(llvm::ArrayRef<int64_t> shape, llvm::function_ref<void(const Index &)> visit);

} // namespace weft::reference
