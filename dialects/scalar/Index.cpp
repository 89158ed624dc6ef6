#include "dialects/scalar/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace weft::ir {

static std::optional<int64_t> constantOf(Value value) {
  APInt bits;
  if (matchPattern(value, m_ConstantInt(&bits)))
    return bits.getSExtValue();
  return std::nullopt;
}

Condition::Condition(Builder &builder, Value value) {
  if (auto bit = constantOf(value)) {
    known = *bit != 0;
    return;
  }
  this->builder = &builder;
  dynamic = value;
}

Value Condition::value(Builder &builder) const {
  return known ? builder.integer(builder.getI1Type(), *known) : dynamic;
}

Condition operator&(Condition a, Condition b) {
  if (a.isFalse() || b.isTrue())
    return a;
  if (b.isFalse() || a.isTrue())
    return b;
  if (a.isUnknown() || b.isUnknown())
    return Condition::unknown();
  return {*a.builder, a.builder->pure<arith::AndIOp>(a.dynamic, b.dynamic)};
}

Condition operator|(Condition a, Condition b) {
  if (a.isTrue() || b.isFalse())
    return a;
  if (b.isTrue() || a.isFalse())
    return b;
  if (a.isUnknown() || b.isUnknown())
    return Condition::unknown();
  return {*a.builder, a.builder->pure<arith::OrIOp>(a.dynamic, b.dynamic)};
}

Condition operator!(Condition a) {
  if (a.known)
    return !*a.known;
  if (a.isUnknown())
    return a;
  return {*a.builder, a.builder->pure<arith::XOrIOp>(a.dynamic, Condition(true).value(*a.builder))};
}

Index::Index(Builder &builder, Value value) {
  if (auto known = constantOf(value)) {
    offset = *known;
    return;
  }
  if (auto sum = value.getDefiningOp<arith::AddIOp>()) {
    if (auto amount = constantOf(sum.getRhs())) {
      *this = Index(builder, sum.getLhs()).shifted(*amount);
      return;
    }
  }
  this->builder = &builder;
  base = value;
}

Index Index::unknown() {
  Index result;
  result.opaque = true;
  return result;
}

std::optional<int64_t> Index::constant() const {
  return opaque || base ? std::nullopt : std::optional(offset);
}

bool Index::sameAs(Index other) const { return !opaque && !other.opaque && key() == other.key(); }

Value Index::value(Builder &builder) const {
  if (base && offset == 0)
    return base;
  Value amount = builder.integer(builder.getIndexType(), offset);
  return base ? builder.pure<arith::AddIOp>(base, amount) : amount;
}

static int64_t wrappingProduct(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

Index Index::shifted(int64_t amount) const {
  Index result = *this;
  result.offset = static_cast<int64_t>(static_cast<uint64_t>(offset) + amount);
  return result;
}

template <typename Op, typename Result, typename... Attributes>
Result Index::emit(Index a, Index b, Attributes... attributes) {
  if (a.opaque || b.opaque)
    return Result::unknown();
  Builder &builder = a.builder ? *a.builder : *b.builder;
  Value left = a.value(builder);
  return Result(builder, builder.pure<Op>(attributes..., left, b.value(builder)));
}

namespace {
/// A sum of values, each added or taken away.
struct Terms {
  void add(Builder &builder, Index index, int64_t sign, int depth = 0) {
    constant = constant + Index(index.key().second) * sign;
    Value base = Value::getFromOpaquePointer(index.key().first);
    if (!base)
      return;
    Operation *op = base.getDefiningOp();
    if (depth < maxDepth && isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op)) {
      add(builder, {builder, op->getOperand(0)}, sign, depth + 1);
      add(builder, {builder, op->getOperand(1)}, isa<arith::AddIOp>(op) ? sign : -sign, depth + 1);
    } else if (auto *twin = llvm::find(values, std::pair(base, -sign)); twin != values.end()) {
      values.erase(twin);
    } else {
      values.emplace_back(base, sign);
    }
  }

  static constexpr int maxDepth = 4;
  SmallVector<std::pair<Value, int64_t>> values;
  Index constant;
};
} // namespace

/// `a + sign * b`, if all its terms but one at most cancel. So a size that is padded to another is
/// known to be that one.
static std::optional<Index> cancelled(Builder &builder, Index a, Index b, int64_t sign) {
  if (a.isUnknown() || b.isUnknown())
    return std::nullopt;
  Terms terms;
  terms.add(builder, a, 1);
  terms.add(builder, b, sign);
  if (terms.values.empty())
    return terms.constant;
  if (terms.values.size() == 1 && terms.values[0].second == 1)
    return Index(builder, terms.values[0].first) + terms.constant;
  return std::nullopt;
}

Index operator+(Index a, Index b) {
  if (b.constant())
    return a.shifted(b.offset);
  if (a.constant())
    return b.shifted(a.offset);
  if (std::optional<Index> simple = a.builder ? cancelled(*a.builder, a, b, 1) : std::nullopt)
    return *simple;
  Index sum = Index::emit<arith::AddIOp>(a - a.offset, b - b.offset);
  return sum.shifted(a.offset).shifted(b.offset);
}

Index operator-(Index a, Index b) {
  if (b.constant())
    return a.shifted(wrappingProduct(b.offset, -1));
  if (std::optional<Index> simple = b.builder ? cancelled(*b.builder, a, b, -1) : std::nullopt)
    return *simple;
  return Index::emit<arith::SubIOp>(a - a.offset, b - b.offset).shifted(a.offset) - b.offset;
}

Index operator*(Index a, Index b) {
  if (a.constant())
    std::swap(a, b);
  if (a.constant())
    return wrappingProduct(a.offset, b.offset);
  if (b.is(0) || b.is(1))
    return b.is(0) ? b : a;
  return Index::emit<arith::MulIOp>(a, b);
}

Index operator/(Index a, Index b) {
  // A constant divisor is 0 only in the code for an empty tensor, which never runs.
  if (a.is(0) || b.is(1) || b.is(0))
    return a;
  if (a.constant() && b.constant())
    return a.offset / b.offset;
  return Index::emit<arith::DivUIOp>(a, b);
}

Index operator%(Index a, Index b) {
  if (a.is(0) || b.is(1) || b.is(0))
    return 0;
  if (a.constant() && b.constant())
    return a.offset % b.offset;
  return Index::emit<arith::RemUIOp>(a, b);
}

Index floorDiv(Index a, Index b) {
  b = max(b, 1);
  if (b.is(1))
    return a;
  if (a.constant() && b.constant())
    return llvm::divideFloorSigned(a.offset, b.offset);
  return Index::emit<arith::FloorDivSIOp>(a, b);
}

Index min(Index a, Index b) {
  if (Condition less = a.base == b.base ? a < b : Condition::unknown(); !less.isUnknown())
    return less.isTrue() ? a : b;
  return Index::emit<arith::MinSIOp>(a, b);
}

Index max(Index a, Index b) {
  if (Condition less = a.base == b.base ? a < b : Condition::unknown(); !less.isUnknown())
    return less.isTrue() ? b : a;
  return Index::emit<arith::MaxSIOp>(a, b);
}

Index Index::choose(Condition condition, Index a, Index b) {
  if (condition.isTrue() || a.sameAs(b))
    return a;
  if (condition.isFalse())
    return b;
  if (condition.isUnknown() || a.opaque || b.opaque)
    return unknown();
  Builder &builder = *condition.builder;
  Value whenTrue = a.value(builder);
  return {builder, builder.pure<arith::SelectOp>(condition.dynamic, whenTrue, b.value(builder))};
}

Condition operator==(Index a, Index b) {
  if (!a.opaque && !b.opaque && a.base == b.base)
    return a.offset == b.offset;
  return Index::emit<arith::CmpIOp, Condition>(a, b, arith::CmpIPredicate::eq);
}

Condition operator<(Index a, Index b) {
  if (!a.opaque && !b.opaque && a.base == b.base)
    return a.offset < b.offset;
  return Index::emit<arith::CmpIOp, Condition>(a, b, arith::CmpIPredicate::slt);
}

Index powerOfTwo(Index a, int64_t most) {
  Index result = most;
  for (int64_t power = most / 2; power > 0; power /= 2)
    result = select(a <= power, power, result);
  return result;
}

Index product(ArrayRef<Index> factors) {
  Index result = 1;
  for (Index factor : factors)
    result = result * factor;
  return result;
}

Index dot(ArrayRef<Index> indices, ArrayRef<Index> strides) {
  Index sum = 0;
  for (auto [index, stride] : llvm::zip_equal(indices, strides))
    sum = sum + index * stride;
  return sum;
}

Indices delinearize(Index linear, ArrayRef<Index> sizes) {
  Indices indices(sizes.size());
  size_t outermost = 0;
  while (outermost < sizes.size() && sizes[outermost].is(1))
    ++outermost;
  for (size_t axis = sizes.size(); axis-- > outermost + 1;) {
    indices[axis] = linear % sizes[axis];
    linear = linear / sizes[axis];
  }
  if (outermost < sizes.size())
    indices[outermost] = linear;
  return indices;
}

Indices denseStrides(ArrayRef<Index> sizes, ArrayRef<int64_t> order) {
  Indices strides(sizes.size(), 1);
  for (size_t i = order.size(); i-- > 1;)
    strides[order[i - 1]] = strides[order[i]] * sizes[order[i]];
  return strides;
}

Indices rowMajorStrides(ArrayRef<Index> sizes) {
  return denseStrides(sizes, llvm::to_vector(llvm::seq(static_cast<int64_t>(sizes.size()))));
}

SmallVector<Value> valuesOf(Builder &builder, ArrayRef<Index> indices) {
  return llvm::map_to_vector(indices, [&](Index index) { return index.value(builder); });
}

Indices indicesOf(Builder &builder, ValueRange values) {
  return llvm::map_to_vector<5>(values, [&](Value value) { return Index(builder, value); });
}

Index productAlong(ArrayRef<Index> shape, ArrayRef<int64_t> axes) {
  return product(llvm::map_to_vector(axes, [&](int64_t axis) { return shape[axis]; }));
}

bool isSameShape(ArrayRef<Index> a, ArrayRef<Index> b) {
  return llvm::equal(a, b, [](Index x, Index y) { return x.sameAs(y); });
}

Type countingType(Builder &builder, Index limit) {
  return builder.getIntegerType(limit.constant().value_or(INT64_MAX) < INT32_MAX ? 32 : 64);
}

} // namespace weft::ir
