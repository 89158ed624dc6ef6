#include "compiler/graph/Site.h"

#include "compiler/graph/Numbers.h"
#include "compiler/support/Faults.h"
#include "dialects/weft/DTypes.h"
#include "dialects/weft/ShapeRule.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;

namespace weft::detail {

static constexpr llvm::StringLiteral holdsNothing = " is a Tensor that holds nothing";

static Location locationOf(MLIRContext *context, const Caller &caller) {
  const std::string *origin = currentOrigin();
  if (!origin)
    return FileLineColLoc::get(context, caller.file_name(), caller.line(), caller.column());
  if (origin->empty())
    return UnknownLoc::get(context);
  return FileLineColLoc::get(context, *origin, 0, 0);
}

Error errorAt(const Caller &caller, const Twine &message) {
  if (const std::string *origin = currentOrigin())
    return {(*origin + (origin->empty() ? "" : ": ") + message).str()};
  return {(Twine(caller.file_name()) + ":" + Twine(caller.line()) + ":" + Twine(caller.column()) +
           ": " + message)
              .str()};
}

NodePtr strayMistake(Error error) {
  return std::make_shared<Node>(Node{.mistake = std::move(error)});
}

Site::Site(std::shared_ptr<GraphState> state, std::string subject, const Caller &caller)
    : graph(std::move(state)), lock(graph->mutex), subject(std::move(subject)), caller(caller),
      builder(&graph->body().back()), location(locationOf(builder.getContext(), caller)) {}

Value Site::valueOf(const Node &node, const Twine &role) {
  if (node.mistake)
    fail(*node.mistake);
  else if (node.graph != graph)
    fail(role + " belongs to another Graph");
  else
    return node.value;
  return {};
}

Value Site::operand(const Tensor &tensor, const Twine &role) {
  if (const NodePtr &node = Access::node(tensor))
    return valueOf(*node, role);
  fail(role + holdsNothing);
  return {};
}

Value Site::plain(const Tensor &tensor, const Twine &role) {
  Value value = operand(tensor, role);
  if (tensor.isMasked())
    fail(role + " must be a plain tensor, got a masked one: see `toTensor`");
  return value;
}

Value Site::exactly(const Operand &value, const Twine &role) {
  if (const auto *tensor = std::get_if<Tensor>(&value.value))
    return operand(*tensor, role);
  return constant(literal(value, element(exactDType(value))).value);
}

Value Site::operand(const Size &size) {
  if (const NodePtr &node = Access::node(size))
    return valueOf(*node, "a size");
  return constant(builder.getIndexAttr(*size.known()));
}

// In both lists, a number that looks like the marker goes in as a value.

Site::Mixed<int64_t> Site::list(ArrayRef<Size> sizes) {
  Mixed<int64_t> mixed;
  for (const Size &size : sizes) {
    mixed.numbers.push_back(size.known().value_or(ShapedType::kDynamic));
    if (mixed.numbers.back() == ShapedType::kDynamic)
      mixed.values.push_back(operand(size));
  }
  return mixed;
}

Site::Mixed<double> Site::list(ArrayRef<Scale> scales) {
  Mixed<double> mixed;
  for (const Scale &scale : scales) {
    const NodePtr &node = Access::node(scale);
    mixed.numbers.push_back(node ? NAN : Access::number(scale));
    if (node)
      mixed.values.push_back(valueOf(*node, "a scale"));
    else if (std::isnan(mixed.numbers.back()))
      mixed.values.push_back(constant(builder.getF64FloatAttr(NAN)));
  }
  return mixed;
}

DenseI64ArrayAttr Site::ifGiven(ArrayRef<int64_t> list) {
  return list.empty() ? nullptr : builder.getDenseI64ArrayAttr(list);
}

DenseF64ArrayAttr Site::ifGiven(ArrayRef<double> list) {
  return list.empty() ? nullptr : builder.getDenseF64ArrayAttr(list);
}

FloatAttr Site::ifGiven(std::optional<double> number) {
  return number ? builder.getF64FloatAttr(*number) : nullptr;
}

std::string Site::deviceOf(Value tensor) {
  graph->devices.learn(tensor, [&](unsigned number) { return graph->inputAttributes(number); });
  return graph->devices.of(tensor).str();
}

Value Site::constant(TypedAttr value) {
  if (auto elements = dyn_cast<DenseElementsAttr>(value))
    return ir::ConstantOp::create(builder, location, value.getType(), elements);
  return arith::ConstantOp::create(builder, location, value);
}

Type Site::element(DType dtype) {
  if (bytesOf(dtype) != 0)
    return ir::typeOf(builder.getContext(), static_cast<weft_dtype>(dtype));
  fail("the dtype has the unknown value " + Twine(static_cast<int>(dtype)));
  return builder.getF32Type();
}

RankedTensorType Site::pending(Type element, ArrayRef<int64_t> known) {
  return RankedTensorType::get(known, element ? element : builder.getF32Type());
}

void Site::fail(const Twine &message) { fail(errorAt(caller, subject + ": " + message)); }

void Site::fail(Error error) {
  if (!graph->firstMistake)
    graph->firstMistake = error;
  if (!mistake)
    mistake = std::move(error);
}

static LogicalResult inferAndVerify(Operation *op) {
  if (auto tensorOp = dyn_cast<ir::TensorOp>(op)) {
    FailureOr<ShapedType> type = ir::inferType(tensorOp);
    if (failed(type))
      return failure();
    SmallVector<int64_t> shape(type->getShape());
    for (auto [size, known] :
         llvm::zip(shape, cast<ShapedType>(op->getResult(0).getType()).getShape()))
      if (ShapedType::isDynamic(size))
        size = known;
    op->getResult(0).setType(type->cloneWith(shape, type->getElementType()));
  }
  return op->getName().verifyInvariants(op);
}

NodePtr Site::finish(Operation *op) {
  // Messages name the op, and also the host's function where that has another name.
  if (op && op->getName().stripDialect() != llvm::convertToSnakeFromCamelCase(subject))
    op->setLoc(NameLoc::get(builder.getStringAttr(subject), location));
  if (op && mlir::failed(inferAndVerify(op))) {
    fail(graph->workspace.takeError());
    op->erase();
  } else if (isa_and_nonnull<ir::ItemOp>(op)) {
    graph->devices.noteItemOf(op->getOperand(0));
  }
  return finish(op && !mistake ? op->getResult(0) : Value());
}

NodePtr Site::finish(Value value) { return std::make_shared<Node>(Node{graph, value, mistake}); }

NodePtr buildNode(StringRef op, const NodePtr &first, const Caller &caller,
                  function_ref<Operation *(Site &)> create) {
  if (!first)
    return strayMistake(errorAt(caller, op + ": the input" + holdsNothing));
  if (first->mistake)
    return first;
  Site site(first->graph, op.str(), caller);
  NodePtr node;
  Status status = contain([&] { node = site.finish(create(site)); });
  if (status)
    return node;
  const auto &[cause, kind] = status.error();
  site.fail(Error{
      errorAt(caller,
              op + (kind == Error::Kind::Internal ? ": internal compiler error: " : ": ") + cause)
          .message,
      kind});
  return site.finish(Value());
}

} // namespace weft::detail
