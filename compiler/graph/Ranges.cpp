// Tensors that count.
#include "compiler/graph/Call.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

/// Holds no value, and stands for its graph where a step needs a first operand.
static Tensor placeholder(const Graph &graph) {
  return Access::wrap(std::make_shared<Node>(Node{Access::state(graph)}), Tensor());
}

static Tensor count(const Call &call, const Graph &graph, const List<Size> &shape, int64_t axis,
                    DType dtype) {
  return call.build(placeholder(graph), [&](Site &site) {
    auto sizes = site.list(shape);
    return site.create<ir::IotaOp>(site.pending(site.element(dtype)), sizes.values,
                                   site.builder.getDenseI64ArrayAttr(sizes.numbers),
                                   site.builder.getI64IntegerAttr(axis));
  });
}

Tensor Graph::fromSize(const Size &size, Caller caller) {
  return build("fromSize", placeholder(*this), caller, [&](Site &site) {
    return site.create<ir::FromSizeOp>(site.pending(), site.operand(size));
  });
}

Tensor Graph::iota(const List<Size> &shape, int64_t axis, DType dtype, Caller caller) {
  return count({"iota", caller}, *this, shape, axis, dtype);
}

Tensor Graph::arange(const Size &end, DType dtype, Caller caller) {
  return count({"arange", caller}, *this, {end}, 0, dtype);
}

Tensor Graph::arange(const Size &start, const Size &end, const Size &step, DType dtype,
                     Caller caller) {
  Call call{"arange", caller};
  Tensor here = placeholder(*this);
  std::optional<int64_t> first = start.known(), stride = step.known();
  if (!first || !stride)
    return call.fail(here, "the start and the step must be numbers, got a dynamic size");
  if (stride == 0)
    return call.fail(here, "the step may not be 0");
  bool rises = stride > 0;
  Size last =
      call.within(here, end, rises ? *first : INT64_MIN, rises ? INT64_MAX : *first, "the end");
  Size distance = SizeOperand(rises ? last : start, caller) - (rises ? start : last);
  Size length = ceilDiv(distance, rises ? step : -SizeOperand(step, caller));
  Tensor steps = call.elementwise("mul", {count(call, *this, {length}, 0, DType::I64), *stride});
  return call.to(call.elementwise("add", {steps, *first}), dtype);
}

} // namespace weft
