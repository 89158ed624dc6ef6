#include "dialects/weft/ShapeRule.h"

#include "dialects/weft/DTypes.h"
#include "dialects/weft/Graph.h"
#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

/// With 16 bytes each, and a sum of many such tensors, still far from 2^63.
static constexpr double maxElements = 0x1p48;

bool isTensor(Type type) { return isa<RankedTensorType, MaskedType>(type); }
bool isMasked(Type type) { return isa<MaskedType>(type); }

std::string shapePlaceholders(size_t rank) {
  return "[" + llvm::join(SmallVector<StringRef>(rank, "{}"), ", ") + "]";
}

std::string escapeBraces(StringRef text) {
  std::string escaped;
  for (char letter : text)
    escaped.append(letter == '{' ? 2 : 1, letter);
  return escaped;
}

/// As the runtime does for weft_call::fail.
static std::string fillIn(StringRef message, ArrayRef<Index> values) {
  std::string text;
  while (!message.empty()) {
    if (message.consume_front("{}")) {
      auto value = values.consume_front().constant();
      text += value ? std::to_string(*value) : "?";
      continue;
    }
    text += message.front();
    message = message.drop_front(message.starts_with("{{") ? 2 : 1);
  }
  return text;
}

void ShapeRule::require(Condition condition, const Twine &message, ArrayRef<Index> values) {
  if (failed || condition.isTrue())
    return;
  std::string subject =
      isa<func::FuncOp>(op)
          ? ""
          : ("'" + op->getName().getDialectNamespace() + "." + userName(op) + "' op ").str();
  if (condition.isFalse()) {
    emitError(op->getLoc()) << subject << fillIn(message.str(), values);
    failed = true;
  } else if (shapes.emitsChecks()) {
    Builder &builder = *shapes.builder();
    std::string text = escapeBraces(prefixFor(op->getLoc())) + subject + message.str();
    Value holds = condition.value(builder);
    RequireOp::create(builder, holds, valuesOf(builder, values), text);
  }
}

Index ShapeRule::agree(Index a, Index b, const Twine &message) {
  require(a == b, message, {a, b});
  return b.constant() ? b : a;
}

void ShapeRule::requireShape(StringRef what, ArrayRef<Index> expected, ArrayRef<Index> given) {
  Condition fits = given.size() == expected.size();
  for (auto [own, wanted] : llvm::zip(given, expected))
    fits = fits & (own == wanted);
  Indices shown(expected);
  llvm::append_range(shown, given);
  require(fits,
          what + " must have shape " + shapePlaceholders(expected.size()) + ", got " +
              shapePlaceholders(given.size()),
          shown);
}

static double staticCount(ArrayRef<Index> sizes) {
  double count = 1;
  for (Index size : sizes)
    count *= static_cast<double>(std::max<int64_t>(size.constant().value_or(1), 1));
  return count;
}

void ShapeRule::requireCountable(StringRef what, ArrayRef<Index> sizes) {
  // Empty axes count as 1: strides are products of the other sizes even so.
  Condition fits = staticCount(sizes) <= maxElements;
  if (fits.isTrue() && shapes.emitsChecks()) {
    Builder &builder = *shapes.builder();
    Scalar count = Scalar::constant(builder, builder.getF64Type(), staticCount(sizes));
    for (Index size : sizes)
      if (!size.constant())
        count = count * Scalar::fromIndex(builder, max(size, 1), count.dtype(), /*isSmall=*/false);
    fits = Condition(builder, (count <= count.like(maxElements)).value());
  }
  require(fits,
          what + " must have at most 2^48 elements, got shape " + shapePlaceholders(sizes.size()),
          sizes);
}

FailureOr<int64_t> ShapeRule::axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) {
    InFlightDiagnostic error = op->emitOpError();
    error << "axis " << axis << " is out of range for rank " << rank;
    if (op->getNumOperands() > 0 && isTensor(op->getOperand(0).getType()))
      error << ", that of " << op->getOperand(0).getType();
    return error;
  }
  return positiveAxis(axis, rank);
}

FailureOr<SmallVector<int64_t>> ShapeRule::distinctAxes(ArrayRef<int64_t> axes, int64_t rank) {
  SmallVector<int64_t> positive;
  for (int64_t given : axes) {
    FailureOr<int64_t> checked = axis(given, rank);
    if (mlir::failed(checked))
      return failure();
    if (llvm::is_contained(positive, *checked))
      return op->emitOpError() << "axis " << *checked << " is named twice";
    positive.push_back(*checked);
  }
  return positive;
}

FailureOr<Indices> ShapeRule::list(StringRef name, ArrayRef<int64_t> numbers, ValueRange values,
                                   int64_t count, StringRef what) {
  if (std::ssize(numbers) != count)
    return op->emitOpError() << "'" << name << "' must have " << count << " entries, one for each "
                             << what << ", got " << numbers.size();
  if (int64_t marked = llvm::count_if(numbers, ShapedType::isDynamic);
      marked != static_cast<int64_t>(values.size()))
    return op->emitOpError() << "'" << name << "' has " << marked << " dynamic entries, but "
                             << values.size() << " operands";
  return shapes.mixed(numbers, values);
}

LogicalResult verifyTensorType(Type type, const Twine &what,
                               function_ref<InFlightDiagnostic()> emitError) {
  auto tensor = dyn_cast<ShapedType>(type);
  if (auto plain = dyn_cast<RankedTensorType>(type);
      plain ? plain.getEncoding() != nullptr : !isMasked(type))
    return emitError() << what << " must be a ranked tensor with no encoding, got " << type;
  if (!dtypeOf(tensor.getElementType()))
    return emitError() << what << " must have dtype i1, i8 to i64, ui8 to ui64, f16, bf16, f32, "
                       << "f64, complex<f32> or complex<f64>, got " << tensor.getElementType();
  if (tensor.getRank() > WEFT_MAX_RANK)
    return emitError() << what << " must have rank " << WEFT_MAX_RANK << " at most, got "
                       << tensor.getRank();
  Indices sizes(tensor.getShape());
  if (staticCount(sizes) > maxElements ||
      llvm::any_of(tensor.getShape(), [](int64_t size) { return size > maxSize; }))
    return emitError() << what << " must have sizes up to 2^40 and at most 2^48 elements, got "
                       << type;
  return success();
}

ShapedType tensorType(ArrayRef<Index> shape, Type dtype, bool masked) {
  auto sizes = llvm::map_to_vector(
      shape, [](Index size) { return size.constant().value_or(ShapedType::kDynamic); });
  if (masked)
    return MaskedType::get(dtype.getContext(), sizes, dtype);
  return RankedTensorType::get(sizes, dtype);
}

static FailureOr<Inferred> applyRule(TensorOp op, ShapeRule &rule) {
  auto emitError = [&] { return op->emitOpError(); };
  for (OpOperand &operand : op->getOpOperands())
    if (isa<ShapedType>(operand.get().getType()) &&
        failed(verifyTensorType(operand.get().getType(),
                                "operand " + Twine(operand.getOperandNumber()), emitError)))
      return failure();
  FailureOr<Inferred> inferred = op.infer(rule);
  if (failed(inferred) || rule.hasFailed())
    return failure();

  // A shape that an operand has too was checked there.
  bool isNew = llvm::none_of(op->getOperands(), [&](Value operand) {
    return isa<ShapedType>(operand.getType()) &&
           isSameShape(rule.shapes.of(operand), inferred->shape);
  });
  if (isNew) {
    for (auto [axis, size] : llvm::enumerate(inferred->shape))
      rule.require(within(size, 0, maxSize),
                   "size of the result's axis " + Twine(axis) + " must be from 0 to 2^40, got {}",
                   {size});
    rule.requireCountable("result", inferred->shape);
  }
  if (rule.hasFailed() ||
      failed(verifyTensorType(tensorType(inferred->shape, inferred->dtype), "result", emitError)))
    return failure();
  return inferred;
}

ShapedType resultTypeOf(TensorOp op, const Inferred &inferred) {
  bool masked = inferred.masking == Inferred::AsOperands
                    ? llvm::any_of(op->getOperandTypes(), isMasked)
                    : inferred.masking == Inferred::Masked;
  return tensorType(inferred.shape, inferred.dtype, masked);
}

FailureOr<ShapedType> inferType(TensorOp op) {
  Shapes shapes;
  ShapeRule rule(shapes, op);
  FailureOr<Inferred> inferred = applyRule(op, rule);
  if (failed(inferred))
    return failure();
  return resultTypeOf(op, *inferred);
}

FailureOr<Indices> declaredShape(TensorOp op, Shapes &shapes) {
  ShapeRule rule(shapes, op);
  auto declared = cast<ShapedType>(op->getResult(0).getType());
  if (failed(verifyTensorType(declared, "result", [&] { return op->emitOpError(); })))
    return failure();
  FailureOr<Inferred> inferred = applyRule(op, rule);
  if (failed(inferred))
    return failure();
  ShapedType expected = resultTypeOf(op, *inferred);
  if (declared.getElementType() != inferred->dtype || isMasked(declared) != isMasked(expected) ||
      failed(verifyCompatibleShape(declared, expected)))
    return op->emitOpError() << "result type must be " << expected << ", got " << declared;
  for (auto [axis, size] : llvm::enumerate(inferred->shape))
    if (!declared.isDynamicDim(axis))
      size = rule.agree(declared.getDimSize(axis), size,
                        "result type says {} for axis " + Twine(axis) + ", but its size is {}");
  return inferred->shape;
}

LogicalResult verifyByRule(Operation *op) {
  Shapes shapes;
  return declaredShape(cast<TensorOp>(op), shapes);
}

} // namespace weft::ir
