#include "passes/lowering/Elements.h"

#include "dialects/nest/Ops.h"
#include "passes/lowering/Loops.h"

using namespace mlir;

namespace weft::ir {

// `fold` casts one to the other.
static_assert(std::array{int(Edge::Clamp), int(Edge::Reflect), int(Edge::Symmetric),
                         int(Edge::Wrap)} ==
              std::array{int(nest::Edge::Clamp), int(nest::Edge::Reflect),
                         int(nest::Edge::Symmetric), int(nest::Edge::Wrap)});

Scalar Elements::element(Value tensor, ArrayRef<Index> at) {
  Key key = {{tensor.getAsOpaquePointer(), 0}};
  for (Index index : at)
    key.push_back(index.key());
  Region *here = builder.getBlock()->getParent();
  if (auto found = known.find(key); found != known.end() && found->second.second->isAncestor(here))
    return found->second.first;
  touched.insert(tensor);
  Scalar value = compute(tensor, at);
  known[key] = {value, here};
  return value;
}

Scalar Elements::compute(Value tensor, ArrayRef<Index> at) {
  if (std::optional<Scalar> value = given ? given(tensor, at) : std::nullopt)
    return *value;
  if (const Buffer *buffer = buffers.find(tensor))
    return buffer->load(builder, at);
  if (auto constant = tensor.getDefiningOp<ConstantOp>())
    return Scalar::constant(builder, cast<DenseElementsAttr>(constant.getValue()));
  return cast<MapOp>(tensor.getDefiningOp()).element(*this, at);
}

void Elements::expect(Scalar holds, Operation *check) {
  Condition passes = Condition(builder, holds.value()) | !isLive;
  nest::ExpectOp::create(builder, passes.value(builder), buffers.flagOf(check));
}

Index Elements::fold(Index index, Index size, Edge edge) {
  SmallVector<Value> operands = valuesOf(builder, {index, size});
  return {builder, builder.pure<nest::FoldOp>(builder.getIndexType(), operands[0], operands[1],
                                              static_cast<nest::Edge>(edge))};
}

Condition Elements::inside(Index index, Index size) {
  SmallVector<Value> operands = valuesOf(builder, {index, size});
  return {builder, builder.pure<nest::InsideOp>(builder.getI1Type(), operands[0], operands[1])};
}

Scalar Elements::when(Condition condition, function_ref<Scalar()> compute, Scalar otherwise) {
  if (condition.isFalse())
    return otherwise;
  if (!branches)
    return select(condition, compute(), otherwise);
  return emitChoice(builder, condition, [&] { return Scalars{compute()}; }, otherwise).front();
}

} // namespace weft::ir
