// The mask rule of conv.

#include "dialects/weft/ops/Slices.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

static Expr convolve(ConvOp conv, Expr input, Expr filter, int64_t groups, ConvFormat format) {
  return input.ops().again({input, filter}, [&](Operation *copy) {
    auto plain = cast<ConvOp>(copy);
    plain.getBiasMutable().clear();
    plain.setRescale(false);
    plain.setGroups(groups);
    plain.setFormat(format);
  });
}

/// How many of each result's taps are valid, as (N, O, spatial...) or what broadcasts to it.
/// `input` is (N, C, spatial...), and the filter has the shape (O, C / groups, kernel...).
static Expr countValidTaps(ConvOp conv, Parts input, Indices filter, Type dtype) {
  Expr mask = input.maskAlong(llvm::to_vector(llvm::seq<int64_t>(2, input.data.rank())));
  Indices shape = mask.shape();
  // Where all channels share a mask, so do all groups.
  int64_t groups = shape[1].is(1) ? 1 : static_cast<int64_t>(conv.getGroups());
  Indices grouped = shape;
  grouped[1] = groups;
  grouped.insert(grouped.begin() + 2, shape[1].is(1) ? 1 : shape[1] / groups);
  mask = mask.reshape(grouped);
  if (shape[1].is(1))
    grouped[2] = filter[1];
  Slices channels({mask.broadcastTo(grouped), mask}, 2, Slices::Passes::One);
  Expr pixels = channels.count().to(dtype).squeeze(2);

  Index outputs = std::exchange(filter[0], groups);
  filter[1] = 1;
  Expr counts =
      convolve(conv, pixels, pixels.like(1).broadcastTo(filter), groups, ConvFormat::NCHW);
  if (groups == 1)
    return counts;
  shape = grouped = counts.shape();
  shape[1] = outputs;
  grouped.insert(grouped.begin() + 2, outputs / groups);
  return counts.unsqueeze(2).broadcastTo(grouped).reshape(shape);
}

Parts ConvOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  Type dtype = input.data.dtype(), sumType = arithmeticType(dtype);
  SmallVector<int64_t> back = invertPermutationVector(inputAxes());
  Indices filter = ops.shapes.of(getFilter());
  applyPermutationToVector(filter, filterAxes());
  auto plainConv = [&] {
    return ops.again(input.filled(0),
                     [](Operation *copy) { cast<ConvOp>(copy).setRescale(false); });
  };
  auto isZero = [](int64_t amount) { return amount == 0; };
  bool pads = getPadding() == ConvPadding::Same ||
              !llvm::all_of(getStaticLow().value_or(ArrayRef<int64_t>()), isZero) ||
              !llvm::all_of(getStaticHigh().value_or(ArrayRef<int64_t>()), isZero);
  if (input.isAllMasked() || (!input.mask && !pads && (filter[1] > 0).isTrue()))
    return {plainConv(), input.mask};

  Parts planar{input.data.transpose(inputAxes()), input.maskAlong({}).transpose(inputAxes())};
  Expr counts = countValidTaps(*this, planar, filter, sumType).transpose(back);
  Expr mask = counts.like(0) < counts;
  if (!getRescale())
    return {onlyWhere(plainConv(), mask), mask};

  Expr sums = convolve(*this, input.filled(0).to(sumType), ops.of(getFilter()).to(sumType),
                       static_cast<int64_t>(getGroups()), getFormat());
  sums = onlyWhere(sums, mask) *
         (ops.size(product(ArrayRef(filter).drop_front())).to(sumType) / counts);
  if (getBias()) {
    Indices column(filter.size(), 1);
    column[inputAxes()[1]] = sums.shape()[inputAxes()[1]];
    sums = sums + ops.of(getBias()).to(sumType).reshape(column);
  }
  return {sums.to(dtype), mask};
}

} // namespace weft::ir
