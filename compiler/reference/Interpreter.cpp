// Walks a graph, and evaluates its sizes, constants and conversions.
#include "compiler/reference/Interpreter.h"

#include "compiler/graph/ListText.h"
#include "compiler/reference/Masks.h"
#include "dialects/weft/Constants.h"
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

Tensor Frame::factor(const Tensor &exact) const {
  // Above this, neither a factor nor a product is subnormal, and a sum that is has cancelled.
  constexpr double safe = 0x1p-50;
  if (leeway.pairs && exact.dtype() == DType::BF16)
    return exact.map(DType::BF16, [&](Element element) {
      if (std::abs(element.real) - element.bound < safe)
        element.bound += std::min(std::abs(element.real) + element.bound, safe);
      return element;
    });
  if (!leeway.tf32 || exact.dtype() != DType::F32)
    return exact;
  // TF32 has the exponents of f32, and 11 significant bits.
  constexpr double halfStep = 0x1p-11;
  return exact.map(DType::F32, [](Element element) {
    double size = std::abs(element.real) + element.bound;
    if (size != 0 && std::isfinite(size))
      element.bound += halfStep * std::max<double>(size, FLT_MIN);
    return element;
  });
}

DType resultDType(Operation *op) {
  Type element = cast<ShapedType>(op->getResult(0).getType()).getElementType();
  return static_cast<DType>(*ir::dtypeOf(element));
}

std::string faultOf(Operation *op, StringRef what, ArrayRef<const Tensor *> tensors) {
  std::string text = (op->getName().stripDialect() + ": " + what + ", with shapes").str();
  for (auto [i, tensor] : llvm::enumerate(tensors))
    text += (i == 0 ? " " : " and ") + listText(tensor->shape());
  return text;
}

Tensor run(ir::ConstantOp op, const Frame &) {
  DenseElementsAttr value = op.resource()
                                ? ir::denseAttribute(op.getType(), op.resource().getData())
                                : cast<DenseElementsAttr>(op.getValue());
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
  DType dtype = resultDType(op);
  return x.map(dtype, [&](const Element &element) { return convert(element, x.dtype(), dtype); });
}

Tensor run(ir::IotaOp op, const Frame &frame) {
  Index sizes = frame.list(op.getStaticSizes(), op.getSizes());
  int64_t axis = fromFront(static_cast<int64_t>(op.getAxis()), std::ssize(sizes));
  DType dtype = resultDType(op);
  return Tensor::generate(dtype, {sizes.begin(), sizes.end()}, [&](const Index &index) {
    return fromNumber(dtype, Integer(index[axis]));
  });
}

Tensor run(ir::FromSizeOp op, const Frame &frame) {
  return Tensor::generate(DType::I64, {}, [&](const Index &) {
    return fromNumber(DType::I64, Integer(frame.sizes.at(op.getValue())));
  });
}

static std::optional<Tensor> runTensorOp(Operation *op, const Frame &frame) {
  return llvm::TypeSwitch<Operation *, std::optional<Tensor>>(op)
      .Case<ir::ConstantOp, ir::ToOp, ir::IotaOp, ir::ReshapeOp, ir::TransposeOp, ir::SliceOp,
            ir::BroadcastToOp, ir::ConcatOp, ir::PadOp, ir::GridSampleOp, ir::AffineGridOp,
            ir::ResizeOp, ir::ConvOp, ir::MaskedTensorOp, ir::FromNansOp, ir::FromLengthsOp,
            ir::FromCooOp, ir::FromCsrOp, ir::GetDataOp, ir::GetMaskOp, ir::ToTensorOp,
            ir::CumsumOp, ir::EqualOp, ir::SoftmaxOp, ir::LogSoftmaxOp, ir::LayerNormOp,
            ir::InstanceNormOp, ir::GroupNormOp, ir::RmsNormOp, ir::BatchNormOp, ir::MatmulOp,
            ir::EinsumOp, ir::AttentionOp, ir::MaxPoolOp, ir::MaxPoolIndicesOp, ir::MaxPoolTakeOp,
            ir::MaxpoolGradOp, ir::AvgPoolOp, ir::AvgpoolGradOp, ir::SumToOp, ir::IndexSelectOp,
            ir::IndexSumOp, ir::GatherOp, ir::ScatterOp, ir::TopkIndicesOp, ir::FromSizeOp,
            ir::ConvTransposeOp, ir::ConvFilterGradOp, ir::GridSampleGradOp, ir::ResizeGradOp>(
          [&](auto typed) { return run(typed, frame); })
      .Default([&](Operation *) {
        if (std::optional<Tensor> reduced = runReduction(op, frame))
          return reduced;
        return llvm::any_of(op->getOperands(), isMasked) ? runMaskedElementwise(op, frame)
                                                         : runElementwise(op, frame);
      });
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
      .Case([&](ir::WithinOp) { return size(0); })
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

bool step(Operation *op, Frame &frame) {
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
  if (!tensor)
    return false;
  for (Value operand : op->getOperands())
    if (frame.tensors.contains(operand) && !frame[operand].fault.empty())
      tensor->fault = frame[operand].fault;
  return frame.tensors.try_emplace(result, std::make_unique<Tensor>(*std::move(tensor))).second;
}

Result<std::vector<Tensor>> interpret(func::FuncOp function, std::vector<Tensor> inputs,
                                      Leeway leeway) {
  Block &body = function.front();
  DenseMap<Value, Operation *> lastUser;
  for (Operation &op : body)
    for (Value operand : op.getOperands())
      lastUser[operand] = &op;

  Frame frame;
  frame.leeway = leeway;
  auto next = inputs.begin();
  for (Value argument : body.getArguments()) {
    Tensor data = std::move(*next++);
    frame.tensors[argument] =
        std::make_unique<Tensor>(isMasked(argument) ? joinMask(data, *next++) : std::move(data));
  }
  for (Operation &op : body.without_terminator()) {
    if (!step(&op, frame))
      return Error{("the reference interpreter lacks " + op.getName().getStringRef()).str(),
                   Error::Kind::Internal};
    for (Value operand : op.getOperands())
      if (lastUser[operand] == &op)
        frame.tensors.erase(operand);
  }

  std::vector<Tensor> outputs;
  for (Value output : body.back().getOperands()) {
    if (!frame[output].fault.empty())
      return Error{frame[output].fault};
    outputs.push_back(dataOf(frame[output]));
    if (isMasked(output))
      outputs.push_back(maskOf(frame[output]));
  }
  return outputs;
}

} // namespace weft::reference
