// Masks around the plain formulas of the elementwise ops.
#include "compiler/reference/Masks.h"
#include "compiler/reference/Promotion.h"

#include <functional>

using namespace mlir;

namespace weft::reference {

/// The op's plain formula on the data. `first`, if given, stands for the first operand.
static std::optional<Tensor> runOnData(Operation *op, const Frame &frame,
                                       const Tensor *first = nullptr) {
  Frame plain;
  for (Value operand : op->getOperands()) {
    const Tensor &x = first && operand == op->getOperand(0) ? *first : frame[operand];
    plain.tensors[operand] = std::make_unique<Tensor>(
        x.map(x.dtype(), [](const Element &element) { return under(Validity::Valid, element); }));
  }
  return runElementwise(op, plain);
}

namespace {
/// The least and the greatest validity among an op's masked operands, at one index.
struct Span {
  Span(Operation *op, const Frame &frame, const Index &index) {
    for (Value operand : llvm::make_filter_range(op->getOperands(), isMasked)) {
      all = std::min(all, frame[operand].at(index).validity);
      any = std::max(any, frame[operand].at(index).validity);
    }
  }
  bool differs() const { return all == Validity::Masked && any == Validity::Valid; }

  Validity all = Validity::Valid, any = Validity::Masked;
};
} // namespace

static std::string masksDiffer(Operation *op, const Frame &frame) {
  SmallVector<const Tensor *> operands;
  for (Value operand : llvm::make_filter_range(op->getOperands(), isMasked))
    operands.push_back(&frame[operand]);
  return faultOf(op, "the masks differ", operands);
}

static Tensor maskWhere(Operation *op, const Frame &frame, const Tensor &data) {
  return Tensor::generate(data.dtype(), data.shape(), [&](const Index &index) {
    auto operand = [&](int number) { return frame[op->getOperand(number)].at(index); };
    Element chosen =
        choose(validityOf(operand(0)), flagOf(operand(1).validity), flagOf(operand(2).validity));
    return under(std::min(operand(0).validity, validityOf(chosen)), data.at(index));
  });
}

static Tensor maskUnion(Operation *op, const Frame &frame, const Tensor &data) {
  const Tensor &x = frame[op->getOperand(0)], &y = frame[op->getOperand(1)];
  DType dtype = data.dtype();
  // `add` and `sub` scale or negate y, so their identity has to go through the formula.
  std::optional<Tensor> scaled;
  if (llvm::is_contained<StringRef>({"add", "sub"}, op->getName().stripDialect())) {
    Element zero = isInteger(dtype) ? Element() : Element{.real = -0.0, .imag = -0.0};
    Tensor identity = x.map(dtype, [&](const Element &) { return zero; });
    scaled = runOnData(op, frame, &identity);
  }
  return Tensor::generate(dtype, data.shape(), [&](const Index &index) {
    Element a = x.at(index), b = y.at(index);
    Element yAlone = scaled ? scaled->at(index) : convert(b, y.dtype(), dtype);
    Element withX = choose(b.validity, data.at(index), convert(a, x.dtype(), dtype));
    return under(std::max(a.validity, b.validity), choose(a.validity, withX, yAlone));
  });
}

std::optional<Tensor> runMaskedElementwise(Operation *op, const Frame &frame) {
  std::optional<Tensor> data = runOnData(op, frame);
  if (!data)
    return std::nullopt;
  if (op->getName().stripDialect() == "where")
    return maskWhere(op, frame, *data);
  auto given = op->getAttrOfType<ir::MasksAttr>("masks");
  ir::Masks masks = given ? given.getValue() : ir::Masks::Same;
  if (masks == ir::Masks::Union && llvm::count_if(op->getOperands(), isMasked) == 2)
    return maskUnion(op, frame, *data);

  bool differ = false;
  Tensor result = Tensor::generate(data->dtype(), data->shape(), [&](const Index &index) {
    Span span(op, frame, index);
    differ |= span.differs();
    return under(span.all, data->at(index));
  });
  if (differ && masks == ir::Masks::Same)
    result.fault = masksDiffer(op, frame);
  return result;
}

Tensor run(ir::EqualOp op, const Frame &frame) {
  const Tensor &x = frame[op.getX()], &y = frame[op.getY()];
  Tensor result(DType::Bool, {});
  if (x.shape() != y.shape())
    return result;
  DType common = commonDType(x, y);
  const Element yes = flagOf(Validity::Valid);
  Element all = yes;
  bool differ = false;
  forEachIndex(x.shape(), [&](const Index &index) {
    Span span(op, frame, index);
    differ |= span.differs();
    auto require = [&](const Element &a, const Element &b) {
      Element same = evaluate(std::equal_to(), partOf(common), DType::Bool, a, b);
      all =
          evaluate(std::logical_and(), DType::Bool, DType::Bool, all, choose(span.all, same, yes));
    };
    Element a = convert(x.at(index), x.dtype(), common);
    Element b = convert(y.at(index), y.dtype(), common);
    require(a, b);
    if (isComplex(common))
      require(imagPart(a), imagPart(b));
  });
  result.set(0, all);
  if (differ)
    result.fault = masksDiffer(op, frame);
  return result;
}

} // namespace weft::reference
