// Into masked tensors, and out of them.
#include "compiler/reference/Masks.h"

#include <functional>

using namespace mlir;

namespace weft::reference {

/// Masks what `validity` does, beside what is masked already.
static Tensor narrowMask(const Tensor &x, function_ref<Validity(const Index &)> validity) {
  return Tensor::generate(x.dtype(), x.shape(), [&](const Index &index) {
    return under(std::min(x.at(index).validity, validity(index)), x.at(index));
  });
}

Tensor joinMask(const Tensor &data, const Tensor &mask) {
  return narrowMask(data, [&](const Index &index) { return validityOf(mask.at(index)); });
}

Tensor dataOf(const Tensor &x) { return x.map(x.dtype(), orZero); }

Tensor maskOf(const Tensor &x) {
  return x.map(DType::Bool, [](const Element &element) { return flagOf(element.validity); });
}

Tensor run(ir::MaskedTensorOp op, const Frame &frame) {
  return joinMask(frame[op.getData()], frame[op.getMask()]);
}

Tensor run(ir::FromNansOp op, const Frame &frame) {
  const Tensor &x = frame[op.getData()];
  return narrowMask(x, [&](const Index &index) {
    Element element = x.at(index);
    if (element.bound == undecided)
      return Validity::Either;
    return std::isnan(element.real) || std::isnan(element.imag) ? Validity::Masked
                                                                : Validity::Valid;
  });
}

Tensor run(ir::FromLengthsOp op, const Frame &frame) {
  const Tensor &x = frame[op.getData()], &lengths = frame[op.getLengths()];
  int64_t axis = fromFront(static_cast<int64_t>(op.getAxis()), x.rank());
  Tensor result = narrowMask(x, [&](Index index) {
    Element i = fromNumber(DType::I64, Integer(index[axis]));
    index.erase(index.begin() + axis);
    index.resize(lengths.rank());
    Element length = convert(lengths.at(index), lengths.dtype(), DType::I64);
    return validityOf(evaluate(std::less(), DType::I64, DType::Bool, i, length));
  });
  for (int64_t offset = 0; offset < lengths.count(); ++offset)
    if (Element n = lengths[offset]; n.bound == 0 && (n.integer < 0 || n.integer > x.size(axis)))
      result.fault = faultOf(op, "a length is out of range", {&x, &lengths});
  return result;
}

Tensor run(ir::GetDataOp op, const Frame &frame) { return dataOf(frame[op.getInput()]); }

Tensor run(ir::GetMaskOp op, const Frame &frame) { return maskOf(frame[op.getInput()]); }

Tensor run(ir::ToTensorOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()], &fill = frame[op.getFill()];
  return Tensor::generate(x.dtype(), x.shape(), [&](const Index &index) {
    return choose(x.at(index).validity, x.at(index),
                  convert(fill.at(index), fill.dtype(), x.dtype()));
  });
}

} // namespace weft::reference
