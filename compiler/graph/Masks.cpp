// Into masked tensors, and out of them.
#include "compiler/graph/Site.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

template <typename Op>
static Tensor ofOneOperand(StringRef function, const Tensor &x, const Caller &caller) {
  return build(function, x, caller, [&](Site &site) {
    return site.create<Op>(site.pending(), site.operand(x, "the input"));
  });
}

Tensor maskedTensor(const Tensor &data, const Tensor &mask, Caller caller) {
  return build("maskedTensor", data, caller, [&](Site &site) {
    return site.create<ir::MaskedTensorOp>(site.pending(), site.operand(data, "the data"),
                                           site.plain(mask, "the mask"));
  });
}

Tensor fromNans(const Tensor &data, Caller caller) {
  return ofOneOperand<ir::FromNansOp>("fromNans", data, caller);
}

Tensor fromLengths(const Tensor &data, const Tensor &lengths, int64_t axis, Caller caller) {
  return build("fromLengths", data, caller, [&](Site &site) {
    return site.create<ir::FromLengthsOp>(site.pending(), site.operand(data, "the data"),
                                          site.plain(lengths, "`lengths`"),
                                          site.builder.getI64IntegerAttr(axis));
  });
}

Tensor fromCoo(const Tensor &indices, const Tensor &values, const List<Size> &shape,
               Caller caller) {
  return build("fromCoo", indices, caller, [&](Site &site) {
    auto sizes = site.list(shape);
    return site.create<ir::FromCooOp>(site.pending(), site.plain(indices, "`indices`"),
                                      site.plain(values, "`values`"), sizes.values, sizes.numbers);
  });
}

Tensor fromCsr(const Tensor &rowStarts, const Tensor &columns, const Tensor &values,
               const List<Size> &shape, Caller caller) {
  return build("fromCsr", rowStarts, caller, [&](Site &site) {
    auto sizes = site.list(shape);
    return site.create<ir::FromCsrOp>(site.pending(), site.plain(rowStarts, "`rowStarts`"),
                                      site.plain(columns, "`columns`"),
                                      site.plain(values, "`values`"), sizes.values, sizes.numbers);
  });
}

Tensor getData(const Tensor &x, Caller caller) {
  return ofOneOperand<ir::GetDataOp>("getData", x, caller);
}

Tensor getMask(const Tensor &x, Caller caller) {
  return ofOneOperand<ir::GetMaskOp>("getMask", x, caller);
}

Tensor toTensor(const Tensor &x, const Operand &fill, Caller caller) {
  return build("toTensor", x, caller, [&](Site &site) {
    const auto *tensor = std::get_if<Tensor>(&fill.value);
    Value value = tensor ? site.plain(*tensor, "the fill") : site.exactly(fill, "the fill");
    return site.create<ir::ToTensorOp>(site.pending(), site.operand(x, "the input"), value);
  });
}

} // namespace weft
