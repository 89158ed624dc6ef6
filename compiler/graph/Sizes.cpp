// Sizes and scales as values. Arithmetic on two numbers gives a number.
#include "compiler/graph/Site.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

Size Tensor::size(int64_t axis, Caller caller) const {
  NodePtr value = buildNode("size", node, caller, [&](Site &site) {
    return site.create<ir::SizeOp>(site.builder.getIndexType(), node->value,
                                   site.builder.getI64IntegerAttr(axis));
  });
  if (!value->mistake) {
    Shape sizes = shape();
    int64_t size = axis < 0 ? sizes.end()[axis] : sizes[axis];
    if (size != dynamic)
      return size;
  }
  return Access::wrap(value, Size(0));
}

static NodePtr item(StringRef name, const Tensor &input, ArrayRef<int64_t> position, bool isScale,
                    const Caller &caller) {
  return buildNode(name, Access::node(input), caller, [&](Site &site) {
    Type type = isScale ? Type(site.builder.getF64Type()) : site.builder.getIndexType();
    return site.create<ir::ItemOp>(type, site.plain(input, "the input"), position);
  });
}

Size sizeAt(const Tensor &input, const std::vector<int64_t> &position, Caller caller) {
  return Access::wrap(item("sizeAt", input, position, /*isScale=*/false, caller), Size(0));
}

Scale scaleAt(const Tensor &input, const std::vector<int64_t> &position, Caller caller) {
  return Access::wrap(item("scaleAt", input, position, /*isScale=*/true, caller), Scale(0));
}

static Size mistake(const SizeOperand &at, const Twine &message) {
  return Access::wrap(strayMistake(errorAt(at.caller, message)), Size(0));
}

/// `fold` gives no number where the result overflows.
template <typename Op>
static Size combine(StringRef name, const SizeOperand &a, const SizeOperand &b,
                    function_ref<std::optional<int64_t>(int64_t, int64_t)> fold) {
  std::optional<int64_t> x = a.value.known(), y = b.value.known();
  if (x && y) {
    if (std::optional<int64_t> folded = fold(*x, *y))
      return *folded;
    return mistake(a, name + " overflows 64 bits for the sizes " + Twine(*x) + " and " + Twine(*y));
  }
  NodePtr node = buildNode(name, Access::node(x ? b.value : a.value), a.caller, [&](Site &site) {
    Value left = site.operand(a.value), right = site.operand(b.value);
    return site.create<Op>(site.builder.getIndexType(), left, right);
  });
  return Access::wrap(node, Size(0));
}

template <typename Op>
static Size divide(StringRef name, const SizeOperand &a, const SizeOperand &b,
                   int64_t (*fold)(int64_t, int64_t)) {
  if (std::optional<int64_t> divisor = b.value.known(); divisor && *divisor <= 0)
    return mistake(a, name + ": the divisor must be positive, got " + Twine(*divisor));
  return combine<Op>(name, a, b, fold);
}

Size operator+(const SizeOperand &a, const SizeOperand &b) {
  return combine<arith::AddIOp>("operator+", a, b, llvm::checkedAdd<int64_t>);
}

Size operator-(const SizeOperand &a, const SizeOperand &b) {
  return combine<arith::SubIOp>("operator-", a, b, llvm::checkedSub<int64_t>);
}

Size operator*(const SizeOperand &a, const SizeOperand &b) {
  return combine<arith::MulIOp>("operator*", a, b, llvm::checkedMul<int64_t>);
}

Size floorDiv(const SizeOperand &a, const SizeOperand &b) {
  return divide<arith::FloorDivSIOp>("floorDiv", a, b, llvm::divideFloorSigned<int64_t, int64_t>);
}

Size ceilDiv(const SizeOperand &a, const SizeOperand &b) {
  return divide<arith::CeilDivSIOp>("ceilDiv", a, b, llvm::divideCeilSigned<int64_t, int64_t>);
}

Size maximum(const SizeOperand &a, const SizeOperand &b) {
  return combine<arith::MaxSIOp>("maximum", a, b, [](auto x, auto y) { return std::max(x, y); });
}

Size minimum(const SizeOperand &a, const SizeOperand &b) {
  return combine<arith::MinSIOp>("minimum", a, b, [](auto x, auto y) { return std::min(x, y); });
}

} // namespace weft
