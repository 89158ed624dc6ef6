#include "dialects/weft/Shapes.h"

#include "dialects/weft/Graph.h"
#include "dialects/weft/Ops.h"

#include "mlir/IR/Matchers.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft::ir {

/// Moves the builder to where sizes are computed, for as long as it lives.
class Shapes::AtStart {
public:
  AtStart(Shapes &shapes, Location location)
      : builder(*shapes.emitter), guard(builder), previous(builder.getLoc()) {
    builder.setInsertionPoint(shapes.endOfSizes);
    builder.setLoc(location);
  }
  ~AtStart() { builder.setLoc(previous); }

private:
  Builder &builder;
  OpBuilder::InsertionGuard guard;
  Location previous;
};

Shapes::Shapes(func::FuncOp graph, Checks checks)
    : graph(graph), checks(checks),
      emitter(std::make_unique<Builder>(graph.getLoc(), graph.front())) {
  SmallVector<Operation *> ops;
  graph.walk([&](Operation *op) {
    if (op->getNumResults() == 1)
      ops.push_back(op);
  });
  endOfSizes = UnrealizedConversionCastOp::create(*emitter, TypeRange(), ValueRange());
  resolveArguments();
  // In order, so that no query recurses through the whole graph.
  for (Operation *op : ops) {
    Value result = op->getResult(0);
    if (!isValid)
      break;
    if (isTensor(result.getType()))
      of(result);
    else if (result.getType().isIndex())
      index(result);
  }
}

Shapes::Shapes(func::FuncOp graph, Asking)
    : emitter(std::make_unique<Builder>(graph.getLoc(), graph.front())) {}

Shapes::~Shapes() {
  if (!graph)
    return;
  endOfSizes->erase();
  eraseDeadOps(graph);
}

void Shapes::resolveArguments() {
  AtStart scope(*this, graph.getLoc());
  struct Symbol {
    Index size;
    unsigned argument;
  };
  // The first static size with a name, or else the first size with it, stands for all.
  llvm::StringMap<Symbol> symbols;
  for (BlockArgument argument : graph.getArguments()) {
    auto type = cast<ShapedType>(argument.getType());
    Indices &shape = shapes[argument];
    for (int64_t axis : llvm::seq(type.getRank())) {
      shape.push_back({*emitter, emitter->pure<SizeOp>(emitter->getIndexType(), argument, axis)});
      StringRef name = sizeName(graph, argument.getArgNumber(), axis);
      if (name.empty())
        continue;
      Symbol here{shape.back(), argument.getArgNumber()};
      Symbol &symbol = symbols.try_emplace(name, here).first->second;
      if (here.size.constant() && !symbol.size.constant())
        symbol = here;
    }
  }

  ShapeRule rule(*this, graph);
  for (BlockArgument argument : graph.getArguments()) {
    for (auto [axis, size] : llvm::enumerate(shapes[argument])) {
      StringRef name = sizeName(graph, argument.getArgNumber(), static_cast<int64_t>(axis));
      if (name.empty())
        continue;
      Symbol symbol = symbols.lookup(name);
      rule.require(size == symbol.size,
                   "size '" + escapeBraces(name) + "' is {} in input '" +
                       escapeBraces(inputName(graph, symbol.argument)) +
                       "', but {} at axis {} of input '" +
                       escapeBraces(inputName(graph, argument.getArgNumber())) + "'",
                   {symbol.size, size, static_cast<int64_t>(axis)});
      size = symbol.size;
    }
  }
  isValid = !rule.hasFailed();
}

static Indices shapeOfType(Type type) {
  return llvm::map_to_vector<5>(cast<ShapedType>(type).getShape(), [](int64_t size) {
    return ShapedType::isDynamic(size) ? Index::unknown() : Index(size);
  });
}

Indices Shapes::of(Value tensor) {
  if (!graph) {
    Indices shape = shapeOfType(tensor.getType());
    for (auto [axis, size] : llvm::enumerate(shape))
      if (emitter && size.isUnknown())
        size = {*emitter, emitter->pure<SizeOp>(emitter->getIndexType(), tensor, axis)};
    return shape;
  }
  if (auto known = shapes.find(tensor); known != shapes.end())
    return known->second;
  Indices shape = resolve(tensor);
  return shapes[tensor] = shape;
}

Indices Shapes::resolve(Value tensor) {
  if (auto kernel = tensor.getDefiningOp<KernelOp>())
    return of(kernel.root());
  AtStart scope(*this, tensor.getLoc());
  if (auto op = tensor.getDefiningOp<TensorOp>()) {
    if (FailureOr<Indices> shape = declaredShape(op, *this); succeeded(shape))
      return *shape;
  } else {
    tensor.getDefiningOp()->emitOpError("is not part of the weft dialect");
  }
  isValid = false;
  // Stand-ins, with which whoever asked can finish what it is building.
  return llvm::map_to_vector<5>(shapeOfType(tensor.getType()),
                                [](Index size) { return Index(size.constant().value_or(1)); });
}

Index Shapes::index(Value value) {
  if (APInt bits; matchPattern(value, m_ConstantInt(&bits)))
    return bits.getSExtValue();
  if (!graph)
    return emitter ? Index(*emitter, value) : Index::unknown();
  if (auto known = indices.find(value); known != indices.end())
    return known->second;
  AtStart scope(*this, value.getLoc());
  Index result = resolveIndex(value.getDefiningOp());
  return indices[value] = result;
}

Index Shapes::resolveIndex(Operation *op) {
  auto operand = [&](unsigned number) { return index(op->getOperand(number)); };
  auto divisor = [&] {
    ShapeRule rule(*this, op);
    rule.require(operand(1) > 0, "divisor must be positive, got {}", {operand(1)});
    isValid &= !rule.hasFailed();
    return operand(1);
  };
  return llvm::TypeSwitch<Operation *, Index>(op)
      .Case([&](SizeOp size) { return of(size.getInput())[size.positiveAxis()]; })
      .Case([&](WithinOp check) {
        Index size = operand(0), low = operand(1), high = operand(2);
        std::string subject = escapeBraces(check.getWhat()) + " must be ";
        ShapeRule rule(*this, op);
        if (low.sameAs(high))
          rule.require(size == low, subject + "{}, got {}", {low, size});
        else
          rule.require(within(size, low, high), subject + "from {} to {}, got {}",
                       {low, high, size});
        isValid &= !rule.hasFailed();
        return size;
      })
      .Case([&](arith::AddIOp) { return operand(0) + operand(1); })
      .Case([&](arith::SubIOp) { return operand(0) - operand(1); })
      .Case([&](arith::MulIOp) { return operand(0) * operand(1); })
      .Case([&](arith::MinSIOp) { return min(operand(0), operand(1)); })
      .Case([&](arith::MaxSIOp) { return max(operand(0), operand(1)); })
      .Case([&](arith::FloorDivSIOp) { return floorDiv(operand(0), divisor()); })
      .Case([&](arith::CeilDivSIOp) { return 0 - floorDiv(0 - operand(0), divisor()); })
      .Default([&](Operation *) { return Index(*emitter, hoist(op->getResult(0))); });
}

Value Shapes::hoist(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return value;
  if (TypedAttr constant; matchPattern(value, m_Constant(&constant)))
    return emitter->constant(constant);
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return operand.getType().isIndex() ? index(operand).value(*emitter) : hoist(operand);
  });
  return emitter->copy(op, operands, value.getType());
}

Indices Shapes::mixed(ArrayRef<int64_t> numbers, ValueRange values) {
  auto next = values.begin();
  return llvm::map_to_vector<5>(numbers, [&](int64_t number) {
    return ShapedType::isDynamic(number) ? index(*next++) : Index(number);
  });
}

Index Shapes::broadcast(Index a, Index b) {
  Index result = b.constant() ? b : select(a == 1, b, a);
  if (!result.isUnknown() && !result.sameAs(a) && !result.sameAs(b))
    broadcastFrom.try_emplace(result.key(), a, b);
  return result;
}

bool Shapes::absorbs(Index size, Index part) const {
  if (part.is(1))
    return true;
  DenseSet<std::pair<const void *, int64_t>> seen;
  for (Indices left = {size}; !left.empty();) {
    Index next = left.pop_back_val();
    if (next.sameAs(part))
      return true;
    if (auto found = broadcastFrom.find(next.key());
        found != broadcastFrom.end() && seen.insert(next.key()).second)
      left.append({found->second.first, found->second.second});
  }
  return false;
}

Scalar Shapes::real(Value value) {
  if (!graph)
    return {*emitter, value.getType(), value};
  AtStart scope(*this, value.getLoc());
  return {*emitter, value.getType(), hoist(value)};
}

} // namespace weft::ir
