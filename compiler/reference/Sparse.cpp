// Masked tensors from lists of entries.
#include "compiler/reference/ScatteredSums.h"

using namespace mlir;

namespace weft::reference {

static bool isExact(const Tensor &x) {
  return llvm::all_of(llvm::seq(x.count()), [&](int64_t offset) { return x[offset].bound == 0; });
}

/// Calls `fill` on sums that are all masked, unless it is not known where the entries lie.
static Tensor densify(DType dtype, const Index &sizes, bool knowsPlaces, const Frame &frame,
                      function_ref<void(ScatteredSums &)> fill) {
  ScatteredSums totals(dtype, {sizes.begin(), sizes.end()},
                       knowsPlaces ? under(Validity::Masked, {}) : anything,
                       /*inOrder=*/!frame.leeway.gpu);
  if (knowsPlaces)
    fill(totals);
  return totals.result();
}

/// Adds entry `entry` of `values` at `place` along the first axes. False if that is out of range.
static bool addEntry(ScatteredSums &totals, ArrayRef<Integer> place, const Tensor &values,
                     int64_t entry) {
  const Tensor &sums = totals.sums;
  int64_t base = 0;
  for (auto [axis, i] : llvm::enumerate(place)) {
    if (i < 0 || i >= sums.size(axis))
      return false;
    base += static_cast<int64_t>(i) * sums.stride(axis);
  }
  for (int64_t i = 0; i < values.stride(0); ++i)
    totals.add(base + i, values[entry * values.stride(0) + i]);
  return true;
}

Tensor run(ir::FromCooOp op, const Frame &frame) {
  const Tensor &indices = frame[op.getIndices()], &values = frame[op.getValues()];
  Index sizes = frame.list(op.getStaticSizes(), op.getSizes());
  return densify(values.dtype(), sizes, isExact(indices), frame, [&](ScatteredSums &totals) {
    Tensor &sums = totals.sums;
    for (int64_t entry = 0; entry < indices.size(1); ++entry) {
      SmallVector<Integer> place;
      for (int64_t axis = 0; axis < indices.size(0); ++axis)
        place.push_back(indices.at({axis, entry}).integer);
      if (!addEntry(totals, place, values, entry))
        sums.fault = faultOf(op, "an index is out of range", {&indices, &sums});
    }
  });
}

Tensor run(ir::FromCsrOp op, const Frame &frame) {
  const Tensor &starts = frame[op.getRowStarts()], &columns = frame[op.getColumns()];
  const Tensor &values = frame[op.getValues()];
  Index sizes = frame.list(op.getStaticSizes(), op.getSizes());
  bool knowsPlaces = isExact(starts) && isExact(columns);
  return densify(values.dtype(), sizes, knowsPlaces, frame, [&](ScatteredSums &totals) {
    Tensor &sums = totals.sums;
    bool rises = starts[0].integer == 0 && starts[sizes[0]].integer == columns.count();
    for (int64_t row = 0; row < sizes[0]; ++row)
      rises &= starts[row].integer <= starts[row + 1].integer;
    if (!rises)
      sums.fault = faultOf(op, "row_starts does not rise from 0 to the entries", {&starts, &sums});
    for (int64_t row = 0, entry = 0; rises && row < sizes[0]; ++row)
      for (; entry < starts[row + 1].integer; ++entry)
        if (!addEntry(totals, {row, columns[entry].integer}, values, entry))
          sums.fault = faultOf(op, "a column is out of range", {&columns, &sums});
  });
}

} // namespace weft::reference
