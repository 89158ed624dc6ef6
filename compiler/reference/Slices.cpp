#include "compiler/reference/Slices.h"

#include "compiler/reference/Masks.h"

using namespace mlir;

namespace weft::reference {

void Slice::add(const Element &element, int64_t place, int64_t offset) {
  if (element.validity == Validity::Masked)
    return;
  values.push_back(element);
  places.push_back(place);
  offsets.push_back(offset);
  doubts += element.validity == Validity::Either;
}

bool Slice::isDecided() const {
  return doubts == 0 &&
         llvm::none_of(values, [](const Element &x) { return x.bound == undecided; });
}

Validity Slice::holds(double least) const {
  if (static_cast<double>(size() - doubts) >= least)
    return Validity::Valid;
  return static_cast<double>(size()) >= least ? Validity::Either : Validity::Masked;
}

static bool isAmong(ArrayRef<int64_t> axes, int64_t axis, const Tensor &x) {
  return llvm::is_contained(axes, axis) || llvm::is_contained(axes, axis - x.rank());
}

void forEachSlice(const Tensor &x, ArrayRef<int64_t> axes,
                  function_ref<void(const Slice &)> visit) {
  Shape across = x.shape(), along = x.shape();
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    (isAmong(axes, axis, x) ? across : along)[axis] = 1;
  forEachIndex(across, [&](const Index &first) {
    Slice slice;
    int64_t base = x.offsetOf(first), place = 0;
    forEachIndex(along, [&](const Index &step) {
      int64_t offset = base + x.offsetOf(step);
      slice.add(x[offset], place++, offset);
    });
    visit(slice);
  });
}

Tensor reduceSlices(const Tensor &x, ArrayRef<int64_t> axes, bool keepdim, DType dtype,
                    function_ref<Element(const Slice &)> reduce) {
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (!isAmong(axes, axis, x))
      shape.push_back(x.size(axis));
    else if (keepdim)
      shape.push_back(1);
  Tensor result(dtype, shape);
  int64_t offset = 0;
  forEachSlice(x, axes, [&](const Slice &slice) { result.set(offset++, reduce(slice)); });
  return result;
}

Tensor mapSlices(const Tensor &x, ArrayRef<int64_t> axes, DType dtype,
                 function_ref<std::vector<Element>(const Slice &)> map) {
  Tensor result = x.map(dtype, [](const Element &) { return under(Validity::Masked, {}); });
  forEachSlice(x, axes, [&](const Slice &slice) {
    std::vector<Element> mapped = map(slice);
    for (auto [offset, from, to] : llvm::zip_equal(slice.offsets, slice.values, mapped))
      result.set(offset, under(from.validity, to));
  });
  return result;
}

} // namespace weft::reference
