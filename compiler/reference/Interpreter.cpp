// Walks a graph, and evaluates its sizes, constants and conversions.
#include "compiler/reference/Interpreter.h"

#include "dialects/weft/DTypes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft::reference {

Index Frame::list(ArrayRef<int64_t> numbers, ValueRange values) const {
  Index list;
  auto next = values.begin();
  for (int64_t number : numbers)
    list.push_back(number == ShapedType::kDynamic ? sizes.at(*next++) : number);
  return list;
}

DType resultDType(Operation *op) {
  Type element = cast<ShapedType>(op->getResult(0).getType()).getElementType();
  return static_cast<DType>(*ir::dtypeOf(element));
}

Tensor run(ir::ConstantOp op, const Frame &) {
  auto value = cast<DenseElementsAttr>(op.getValue());
  Tensor result(resultDType(op), value.getType().getShape());
  int64_t offset = 0;
  if (isInteger(result.dtype()))
    for (const APInt &bits : value.getValues<APInt>())
      result.set(offset++, fromNumber(result.dtype(), Integer(bits.getZExtValue())));
  else if (isFloat(result.dtype()))
    for (const APFloat &number : value.getValues<APFloat>())
      result.set(offset++, {.real = number.convertToDouble()});
  else
    for (const auto &number : value.getValues<std::complex<APFloat>>())
      result.set(offset++, {number.real().convertToDouble(), number.imag().convertToDouble()});
  return result;
}

Tensor run(ir::ToOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  Tensor result(resultDType(op), x.shape());
  for (int64_t offset = 0; offset < x.count(); ++offset)
    result.set(offset, convert(x[offset], x.dtype(), result.dtype()));
  return result;
}

static std::optional<Tensor> runTensorOp(Operation *op, const Frame &frame) {
  return llvm::TypeSwitch<Operation *, std::optional<Tensor>>(op)
      .Case<ir::ConstantOp, ir::ToOp, ir::ReshapeOp, ir::TransposeOp, ir::SliceOp, ir::ConcatOp,
            ir::PadOp, ir::GridSampleOp, ir::AffineGridOp, ir::ResizeOp, ir::ConvOp>(
          [&](auto typed) { return run(typed, frame); })
      .Default([&](Operation *) { return runElementwise(op, frame); });
}

static std::optional<Integer> runSizeOp(Operation *op, const Frame &frame) {
  auto size = [&](int operand) { return Integer(frame.sizes.at(op->getOperand(operand))); };
  auto floorDiv = [](Integer a, Integer b) { return a / b - (a % b < 0); };
  return llvm::TypeSwitch<Operation *, std::optional<Integer>>(op)
      .Case([&](arith::ConstantOp op) { return cast<IntegerAttr>(op.getValue()).getInt(); })
      .Case([&](ir::ItemOp op) { return frame[op.getInput()].at(op.getPosition()).integer; })
      .Case([&](ir::SizeOp op) {
        const Tensor &x = frame[op.getInput()];
        return x.size(fromFront(static_cast<int64_t>(op.getAxis()), x.rank()));
      })
      .Case([&](arith::AddIOp) { return size(0) + size(1); })
      .Case([&](arith::SubIOp) { return size(0) - size(1); })
      .Case([&](arith::MulIOp) { return size(0) * size(1); })
      .Case([&](arith::FloorDivSIOp) { return floorDiv(size(0), size(1)); })
      .Case([&](arith::CeilDivSIOp) { return -floorDiv(-size(0), size(1)); })
      .Case([&](arith::MinSIOp) { return std::min(size(0), size(1)); })
      .Case([&](arith::MaxSIOp) { return std::max(size(0), size(1)); })
      .Default([](Operation *) { return std::nullopt; });
}

static std::optional<double> runScaleOp(Operation *op, const Frame &frame) {
  if (auto item = dyn_cast<ir::ItemOp>(op))
    return frame[item.getInput()].at(item.getPosition()).real;
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return cast<FloatAttr>(constant.getValue()).getValueAsDouble();
  return std::nullopt;
}

/// False for an op that the interpreter does not know.
static bool step(Operation *op, Frame &frame) {
  Value result = op->getResult(0);
  if (result.getType().isIndex()) {
    std::optional<Integer> size = runSizeOp(op, frame);
    return size && frame.sizes.try_emplace(result, static_cast<int64_t>(*size)).second;
  }
  if (result.getType().isF64()) {
    std::optional<double> scale = runScaleOp(op, frame);
    return scale && frame.scales.try_emplace(result, *scale).second;
  }
  std::optional<Tensor> tensor = runTensorOp(op, frame);
  return tensor &&
         frame.tensors.try_emplace(result, std::make_unique<Tensor>(*std::move(tensor))).second;
}

Result<std::vector<Tensor>> interpret(func::FuncOp function, std::vector<Tensor> inputs) {
  Block &body = function.front();
  DenseMap<Value, Operation *> lastUser;
  for (Operation &op : body)
    for (Value operand : op.getOperands())
      lastUser[operand] = &op;

  Frame frame;
  for (auto [argument, input] : llvm::zip_equal(body.getArguments(), inputs))
    frame.tensors[argument] = std::make_unique<Tensor>(std::move(input));
  for (Operation &op : body.without_terminator()) {
    if (!step(&op, frame))
      return Error{("the reference interpreter lacks " + op.getName().getStringRef()).str(),
                   Error::Kind::Internal};
    for (Value operand : op.getOperands())
      if (lastUser[operand] == &op)
        frame.tensors.erase(operand);
  }

  std::vector<Tensor> outputs;
  for (Value output : body.back().getOperands())
    outputs.push_back(frame[output]);
  return outputs;
}

} // namespace weft::reference
