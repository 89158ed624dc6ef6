// The slices of a tensor along some axes, less their masked elements.
#pragma once

#include "compiler/reference/Tensor.h"

namespace weft::reference {

struct Slice {
  /// In row-major order. None is surely masked.
  std::vector<Element> values;
  /// For each value: its place in the whole slice, and its offset in the tensor.
  std::vector<int64_t> places, offsets;
  /// How many of the values may be masked.
  int64_t doubts = 0;

  /// Leaves out an element that is surely masked.
  void add(const Element &element, int64_t place, int64_t offset);

  int64_t size() const { return std::ssize(values); }
  /// Whether it is known which elements there are, and roughly what they hold.
  bool isDecided() const;
  /// Whether `least` or more elements are valid.
  Validity holds(double least) const;
};

/// For a slice that is decided.
Element productOf(DType dtype, const Slice &slice);

/// In the row-major order of the other axes.
void forEachSlice(const Tensor &x, llvm::ArrayRef<int64_t> axes,
                  llvm::function_ref<void(const Slice &)> visit);

/// Axes may count from the end.
Tensor reduceSlices(const Tensor &x, llvm::ArrayRef<int64_t> axes, bool keepdim, DType dtype,
                    llvm::function_ref<Element(const Slice &)> reduce);

/// Keeps the shape and the mask. `map` gives one element for each of a slice's values.
Tensor mapSlices(const Tensor &x, llvm::ArrayRef<int64_t> axes, DType dtype,
                 llvm::function_ref<std::vector<Element>(const Slice &)> map);

} // namespace weft::reference
