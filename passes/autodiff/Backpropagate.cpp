// One walk forward finds the values that depend on the inputs. One walk backward asks each op among
// them for its operands' gradients. No op is known by name.

#include "passes/autodiff/Backpropagate.h"

#include "dialects/weft/Gradient.h"

using namespace mlir;

namespace weft::ir {

bool isInexact(Value value) {
  return isTensor(value.getType()) && !isa<IntegerType>(getElementTypeOrSelf(value));
}

static LogicalResult verifyRequest(ValueRange outputs, ArrayRef<Value> cotangents,
                                   ValueRange inputs) {
  for (Value input : inputs)
    if (!isInexact(input))
      return emitError(input.getLoc())
             << "a gradient needs a float or complex input, got " << input.getType();
  for (auto [output, cotangent] : llvm::zip_equal(outputs, cotangents)) {
    auto type = cast<ShapedType>(output.getType());
    if (!isInexact(output))
      return emitError(output.getLoc())
             << "a gradient needs a float or complex output, got " << type;
    if (!cotangent && (!isa<FloatType>(type.getElementType()) ||
                       llvm::count(type.getShape(), 1) != type.getRank()))
      return emitError(output.getLoc())
             << "grad needs a real output with one element, got " << type;
    if (cotangent && (getElementTypeOrSelf(cotangent) != type.getElementType() ||
                      failed(verifyCompatibleShape(cotangent.getType(), type))))
      return emitError(output.getLoc()) << "a cotangent must have its output's shape and dtype, "
                                        << type << ", got " << cotangent.getType();
  }
  return success();
}

namespace {
class Backpropagation {
public:
  Backpropagation(func::FuncOp graph, ValueRange inputs);

  void seed(Value output, Value cotangent);
  LogicalResult run();
  Value gradientOf(Value input);

private:
  /// `from` is the value from whose gradient this one was computed.
  void add(Value value, Expr gradient, Value from);

  SmallVector<Operation *> forward;
  DenseSet<Value> active;
  DeviceNames devices;
  Shapes shapes;
  Expander ops;
  DenseMap<Value, Expr> gradients;
};
} // namespace

Backpropagation::Backpropagation(func::FuncOp graph, ValueRange inputs)
    : active(inputs.begin(), inputs.end()), devices(graph), shapes(graph, Shapes::Asking()),
      ops(shapes) {
  for (Operation &op : graph.front().without_terminator()) {
    if (!isInexact(op.getResult(0)) ||
        llvm::none_of(op.getOperands(), [&](Value operand) { return active.contains(operand); }))
      continue;
    active.insert(op.getResult(0));
    forward.push_back(&op);
  }
  ops.builder.setInsertionPoint(graph.front().getTerminator());
}

void Backpropagation::add(Value value, Expr gradient, Value from) {
  if (!gradient)
    return;
  gradient = gradient.to(getElementTypeOrSelf(value));
  if (StringRef device = devices.of(value); device != devices.of(from))
    gradient = ops.make<ToOp>(gradient.dtype(), gradient.value(), MemoryFormat::Preserve,
                              ops.builder.getStringAttr(device.empty() ? "default" : device));
  gradients[value] = unite(gradients.lookup(value), gradient);
}

void Backpropagation::seed(Value output, Value cotangent) {
  ops.builder.setLoc(output.getLoc());
  Indices shape = shapes.of(output);
  Expr gradient = cotangent ? ops.of(cotangent) : ops.of(output).like(1);
  // A size of 1 must not pass for another by broadcasting.
  for (auto [axis, size, given] : llvm::enumerate(shape, cotangent ? gradient.shape() : shape)) {
    if (size.sameAs(given))
      continue;
    SmallVector<Value> values = valuesOf(ops.builder, {size, given});
    size = {ops.builder, WithinOp::create(ops.builder, ops.builder.getIndexType(), values[0],
                                          values[1], values[1],
                                          "to match its cotangent, the output's size along axis " +
                                              std::to_string(axis))};
  }
  add(output, gradient.broadcastTo(shape), cotangent ? cotangent : output);
}

LogicalResult Backpropagation::run() {
  for (Operation *op : llvm::reverse(forward)) {
    Expr gradient = gradients.lookup(op->getResult(0));
    if (!gradient)
      continue;
    auto rule = dyn_cast<DifferentiableOp>(op);
    if (!rule)
      return op->emitOpError("has no gradient");
    ops.builder.setLoc(op->getLoc());
    gradient = maskedLike(gradient, ops.of(op->getResult(0)));
    for (OpOperand &operand : op->getOpOperands())
      if (active.contains(operand.get()))
        add(operand.get(), rule.gradient(operand, gradient), op->getResult(0));
    if (failed(shapes.status()))
      return failure();
  }
  return success();
}

Value Backpropagation::gradientOf(Value input) {
  ops.builder.setLoc(input.getLoc());
  Expr own = ops.of(input), gradient = gradients.lookup(input);
  if (!gradient)
    gradient = under(own.like(0).broadcastTo(own.shape()), ops.truth(false));
  gradient = own.isMasked() ? maskedLike(gradient, own) : dataOf(gradient);
  if (gradient.value().getType() == input.getType())
    return gradient.value();
  return ToOp::create(ops.builder, TypeRange(input.getType()), ValueRange(gradient.value()));
}

FailureOr<SmallVector<Value>> backpropagate(func::FuncOp graph, ValueRange outputs,
                                            ArrayRef<Value> cotangents, ValueRange inputs) {
  if (failed(verifyRequest(outputs, cotangents, inputs)))
    return failure();
  DenseSet<Operation *> kept;
  for (Operation &op : graph.front())
    kept.insert(&op);
  FailureOr<SmallVector<Value>> results = failure();
  {
    Backpropagation walk(graph, inputs);
    for (auto [output, cotangent] : llvm::zip_equal(outputs, cotangents))
      walk.seed(output, cotangent);
    if (succeeded(walk.run()))
      results = llvm::map_to_vector(inputs, [&](Value input) { return walk.gradientOf(input); });
  }
  for (Value result : results.value_or(SmallVector<Value>()))
    kept.insert(result.getDefiningOp());
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(graph.front())))
    if (op.use_empty() && !kept.contains(&op))
      op.erase();
  return results;
}

} // namespace weft::ir
