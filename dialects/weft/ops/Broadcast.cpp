// Broadcasting: the op, and the rule that other ops share.

#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

Indices ShapeRule::broadcast(Indices a, Indices b, StringRef what) {
  Indices shown = a;
  shown.append(b);
  std::string message = what.str() + " " + shapePlaceholders(a.size()) + " and " +
                        shapePlaceholders(b.size()) + " do not broadcast";
  if (a.size() < b.size())
    std::swap(a, b);
  for (auto [mine, theirs] : llvm::zip(llvm::reverse(a), llvm::reverse(b))) {
    if (shapes.absorbs(mine, theirs))
      continue;
    if (shapes.absorbs(theirs, mine)) {
      mine = theirs;
      continue;
    }
    require((mine == theirs) | (mine == 1) | (theirs == 1), message, shown);
    mine = shapes.broadcast(mine, theirs);
  }
  return a;
}

void ShapeRule::requireBroadcasts(StringRef what, ArrayRef<Index> from, ArrayRef<Index> to) {
  Condition fits = from.size() <= to.size();
  for (auto [own, whole] : llvm::zip(llvm::reverse(from), llvm::reverse(to)))
    fits = fits & ((own == whole) | (own == 1));
  Indices shown(from);
  llvm::append_range(shown, to);
  require(fits,
          what + " of shape " + shapePlaceholders(from.size()) + " does not broadcast to " +
              shapePlaceholders(to.size()),
          shown);
}

/// Whether an operand's axis of size `own` is sure to be as long as the result's.
static bool isWhole(Index own, Index result) {
  return own.sameAs(result) || (own.constant() && !own.is(1));
}

Scalar ElementSource::broadcastElement(Value tensor, ArrayRef<Index> shape, ArrayRef<Index> at) {
  Indices sizes = shapes.of(tensor);
  Indices own(at.take_back(sizes.size()));
  for (auto [index, size, full] : llvm::zip_equal(own, sizes, shape.take_back(sizes.size())))
    if (!isWhole(size, full))
      index = fold(index, size, Edge::Clamp);
  return element(tensor, own);
}

Footprint broadcastFootprint(OpOperand &operand, Shapes &shapes) {
  Indices own = shapes.of(operand.get()), result = shapes.of(operand.getOwner()->getResult(0));
  if (llvm::equal(own, result, isWhole))
    return Footprint::identity(std::ssize(own));
  Footprint footprint = Footprint::spread(1, own, result);
  footprint.follows.emplace();
  for (auto [number, size] : llvm::enumerate(own)) {
    auto axis = static_cast<int64_t>(number + result.size() - own.size());
    footprint.follows->push_back(isWhole(size, result[axis]) ? axis : -1);
  }
  return footprint;
}

FailureOr<Inferred> BroadcastToOp::infer(ShapeRule &rule) {
  ArrayRef<int64_t> given = getStaticSizes();
  FailureOr<Indices> sizes = rule.list("sizes", given, getSizes(), std::ssize(given), "axis");
  if (failed(sizes))
    return failure();
  Indices input = rule.shapes.of(getInput());
  for (auto [number, size, own] :
       llvm::zip(llvm::reverse(given), llvm::reverse(*sizes), llvm::reverse(input)))
    if (number == -1)
      size = own;
  rule.requireBroadcasts("the input", input, *sizes);
  return Inferred{getInput().getType().getElementType(), *sizes};
}

Scalar BroadcastToOp::element(ElementSource &source, ArrayRef<Index> at) {
  return source.broadcastElement(getInput(), source.shapes.of(getResult()), at);
}

Footprint BroadcastToOp::footprint(OpOperand &operand, Shapes &shapes) {
  return broadcastFootprint(operand, shapes);
}

Parts BroadcastToOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  return {ops.again(input.data), input.mask};
}

OpFoldResult BroadcastToOp::fold(FoldAdaptor) {
  return getType().hasStaticShape() ? inputIfSameType(*this) : nullptr;
}

} // namespace weft::ir
