#include "compiler/graph/Call.h"

#include "compiler/graph/ListText.h"

using namespace mlir;

namespace weft::detail {

bool mayHaveOneShape(const Tensor &x, const Tensor &y) {
  return llvm::equal(x.shape(), y.shape(),
                     [](int64_t a, int64_t b) { return a == b || a == dynamic || b == dynamic; });
}

std::string shapeText(const Tensor &x) {
  return listText(llvm::map_to_vector(
      x.shape(), [](int64_t size) { return size == dynamic ? "?" : std::to_string(size); }));
}

Tensor Call::fail(const Tensor &x, const Twine &message) const {
  return build(x, [&](Site &site) {
    site.fail(message);
    return nullptr;
  });
}

std::optional<Tensor> Call::mistakeIn(ArrayRef<Tensor> tensors) const {
  if (tensors.empty())
    return Access::wrap(
        strayMistake(errorAt(caller, function + ": expected one input or more, got 0")), Tensor());
  Tensor outcome = build(tensors[0], [&](Site &site) {
    for (auto [i, tensor] : llvm::enumerate(tensors))
      site.operand(tensor, "input " + Twine(i));
    return nullptr;
  });
  return outcome.status() ? std::nullopt : std::optional(outcome);
}

std::optional<Tensor> Call::mistakeInAxis(const Tensor &x, int64_t axis, int64_t rank) const {
  if (x.status() && axis >= -rank && axis < rank)
    return std::nullopt;
  return fail(x, "axis " + Twine(axis) + " is out of range for rank " + Twine(rank));
}

List<Size> Call::sizes(const Tensor &x) const {
  List<Size> sizes;
  for (int64_t size : x.shape())
    sizes.push_back(size == dynamic ? x.size(std::ssize(sizes), caller) : size);
  return sizes;
}

Size Call::within(const Tensor &x, const Size &size, const Size &low, const Size &high,
                  const Twine &what) const {
  std::optional<int64_t> number = size.known(), least = low.known(), most = high.known();
  auto refuse = [&](const Twine &range) {
    Tensor mistake = fail(x, what + " must be " + range + ", got " + Twine(*number));
    return Access::wrap(Access::node(mistake), Size(0));
  };
  if (!number || !least || !most) {
    // No dynamic size is this large, and arithmetic on such a number could overflow.
    if (number && (*number > ir::maxSize || *number < -ir::maxSize))
      return refuse("2^40 at most in magnitude");
    NodePtr checked = buildNode(function, Access::node(x), caller, [&](Site &site) {
      Value value = site.operand(size), from = site.operand(low), upTo = site.operand(high);
      return site.create<ir::WithinOp>(site.builder.getIndexType(), value, from, upTo, what.str());
    });
    return Access::wrap(checked, Size(0));
  }
  if (*number >= *least && *number <= *most)
    return size;
  return *least == *most ? refuse(Twine(*most))
                         : refuse("from " + Twine(*least) + " to " + Twine(*most));
}

Tensor Call::to(const Tensor &x, DType dtype) const {
  if (x.status() && x.dtype() == dtype)
    return x;
  return build(x, [&](Site &site) {
    return site.create<ir::ToOp>(site.pending(site.element(dtype)), site.operand(x, "the input"),
                                 ir::MemoryFormat::Preserve, StringAttr());
  });
}

Tensor Call::reshape(const Tensor &x, const List<Size> &shape) const {
  return build(x, [&](Site &site) {
    auto sizes = site.list(shape);
    return site.create<ir::ReshapeOp>(site.pending(), site.operand(x, "the input"), sizes.values,
                                      sizes.numbers);
  });
}

Tensor Call::atLeast(const Tensor &x, int64_t rank) const {
  if (x.status() && rankOf(x) >= rank)
    return x;
  List<Size> shape = sizes(x);
  shape.insert(shape.begin(), rank - rankOf(x), 1);
  return reshape(x, shape);
}

Tensor Call::broadcastTo(const Tensor &x, const List<Size> &shape) const {
  return build(x, [&](Site &site) {
    auto sizes = site.list(shape);
    return site.create<ir::BroadcastToOp>(site.pending(), site.operand(x, "the input"),
                                          sizes.values, sizes.numbers);
  });
}

Tensor Call::slice(const Tensor &x, int64_t axis, const SliceOptions &options,
                   std::optional<int64_t> length) const {
  return build(x, [&](Site &site) {
    bool forward = options.step > 0;
    auto start = site.list(options.start.value_or(forward ? 0 : -1));
    auto stop = site.list(options.stop.value_or(forward ? INT64_MAX : -INT64_MAX));
    SmallVector<int64_t> known(rankOf(x), ShapedType::kDynamic);
    if (length)
      known[axis] = *length;
    return site.create<ir::SliceOp>(
        site.pending({}, known), site.operand(x, "the input"), start.values, stop.values,
        ArrayRef(axis), start.numbers, stop.numbers,
        options.step == 1 ? nullptr : site.ifGiven(ArrayRef(options.step)));
  });
}

} // namespace weft::detail
