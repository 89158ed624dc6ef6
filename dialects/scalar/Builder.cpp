#include "dialects/scalar/Builder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace weft::ir {

static constexpr size_t maxCandidates = 32;

Builder::Builder(Location location, Block &entry)
    : ImplicitLocOpBuilder(location, location.getContext()), entry(entry) {
  setInsertionPointToStart(&entry);
}

Value Builder::constant(TypedAttr value) {
  Value &known = constants[value];
  if (!known) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(&entry);
    known = arith::ConstantOp::create(*this, value);
  }
  return known;
}

static TypedAttr splatIfVector(Type type, TypedAttr element) {
  if (auto vector = dyn_cast<VectorType>(type))
    return DenseElementsAttr::get(vector, ArrayRef<Attribute>(element));
  return element;
}

Value Builder::integer(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  unsigned width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  APInt bits(width, value, /*isSigned=*/true, /*implicitTrunc=*/true);
  return constant(splatIfVector(type, getIntegerAttr(element, bits)));
}

Value Builder::real(Type type, double value) {
  return constant(splatIfVector(type, getFloatAttr(getElementTypeOrSelf(type), value)));
}

Value Builder::copy(Operation *op, ValueRange operands, Type type) {
  Operation *twin = clone(*op);
  twin->setOperands(operands);
  twin->getResult(0).setType(type);
  return intern(twin);
}

/// After an insertion, `isBeforeInBlock` may number the whole block again. A graph's block is long,
/// and most of the ops that are asked about are near.
static bool comesBefore(Operation *op, Operation *other) {
  constexpr int near = 512;
  Operation *before = other, *after = other;
  for (int step = 0; step < near && before && after; ++step) {
    if (after == op)
      return false;
    before = before->getPrevNode();
    after = after->getNextNode();
    if (before == op)
      return true;
  }
  return !before || !after ? before != nullptr : op->isBeforeInBlock(other);
}

bool Builder::isVisible(Operation *op) const {
  Block *block = getInsertionBlock();
  if (op->getBlock() == block)
    return getInsertionPoint() == block->end() || comesBefore(op, &*getInsertionPoint());
  Operation *enclosing = op->getBlock()->findAncestorOpInBlock(*block->getParentOp());
  return enclosing && comesBefore(op, enclosing);
}

Value Builder::intern(Operation *op) {
  SmallVector<OpFoldResult, 1> folded;
  if (succeeded(op->fold(folded)) && !folded.empty()) {
    auto attribute = dyn_cast<Attribute>(folded[0]);
    if (!attribute || arith::ConstantOp::isBuildableWith(attribute, op->getResult(0).getType())) {
      op->erase();
      return attribute ? constant(cast<TypedAttr>(attribute)) : cast<Value>(folded[0]);
    }
  }

  auto flags = OperationEquivalence::IgnoreLocations;
  size_t hash = OperationEquivalence::computeHash(op, OperationEquivalence::directHashValue,
                                                  OperationEquivalence::ignoreHashValue, flags);
  auto &candidates = byHash[hash >> 1]; // DenseMap reserves the two largest keys.
  auto equals = [&](Operation *other) {
    return OperationEquivalence::isEquivalentTo(op, other, OperationEquivalence::exactValueMatch,
                                                nullptr, flags);
  };
  for (Operation *&other : llvm::reverse(candidates)) {
    if (isVisible(other)) {
      if (!equals(other))
        continue;
      op->erase();
      return other->getResult(0);
    }
    // This one is visible wherever the later one is. A pass that works backwards would otherwise
    // ask again and again about ops that are ever further off.
    if (other->getBlock() == op->getBlock() && equals(other)) {
      candidates.erase(&other);
      break;
    }
  }
  // Each kernel leaves its own copies of the same few ops, and no later one can see them.
  if (candidates.size() == maxCandidates)
    candidates.erase(candidates.begin());
  candidates.push_back(op);
  return op->getResult(0);
}

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace weft::ir
