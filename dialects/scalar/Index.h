// Arithmetic on sizes and indices that is done at compile time where it can be.
#pragma once

#include "dialects/scalar/Builder.h"

#include <optional>

namespace weft::ir {

/// True, false, an `i1` value, or unknown.
class Condition {
public:
  Condition(bool value) : known(value) {}
  Condition(Builder &builder, mlir::Value value);
  static Condition unknown() { return {}; }

  bool isTrue() const { return known.value_or(false); }
  bool isFalse() const { return !known.value_or(true); }
  bool isUnknown() const { return !known && !dynamic; }
  mlir::Value value(Builder &builder) const;

  friend Condition operator&(Condition a, Condition b);
  friend Condition operator|(Condition a, Condition b);
  friend Condition operator!(Condition a);

private:
  friend class Index;
  Condition() = default;
  Builder *builder = nullptr;
  mlir::Value dynamic;
  std::optional<bool> known;
};

/// A 64-bit integer: a constant, an `index` value plus a constant, or unknown. Verifiers, which
/// emit nothing, see each dynamic size as unknown. Arithmetic wraps around, and emits at the
/// builder's insertion point.
class Index {
public:
  Index(int64_t value = 0) : offset(value) {}
  Index(Builder &builder, mlir::Value value);
  static Index unknown();

  std::optional<int64_t> constant() const;
  bool is(int64_t value) const { return constant() == value; }
  bool isUnknown() const { return opaque; }
  /// Whether the two are equal whatever the run-time values.
  bool sameAs(Index other) const;
  mlir::Value value(Builder &builder) const;
  /// Equal for two indices exactly when `sameAs` holds.
  std::pair<const void *, int64_t> key() const { return {base.getAsOpaquePointer(), offset}; }

  friend Index operator+(Index a, Index b);
  friend Index operator-(Index a, Index b);
  friend Index operator*(Index a, Index b);
  /// For a >= 0 and b > 0.
  friend Index operator/(Index a, Index b);
  friend Index operator%(Index a, Index b);
  /// For any a. A divisor below 1 counts as 1, so that no check needs to come first.
  friend Index floorDiv(Index a, Index b);
  friend Index min(Index a, Index b);
  friend Index max(Index a, Index b);
  friend Index select(Condition condition, Index a, Index b) { return choose(condition, a, b); }

  friend Condition operator==(Index a, Index b);
  friend Condition operator<(Index a, Index b);
  friend Condition operator!=(Index a, Index b) { return !(a == b); }
  friend Condition operator>(Index a, Index b) { return b < a; }
  friend Condition operator<=(Index a, Index b) { return !(b < a); }
  friend Condition operator>=(Index a, Index b) { return !(a < b); }

private:
  template <typename Op, typename Result = Index, typename... Attributes>
  static Result emit(Index a, Index b, Attributes... attributes);
  static Index choose(Condition condition, Index a, Index b);
  Index shifted(int64_t amount) const;

  Builder *builder = nullptr;
  mlir::Value base;
  int64_t offset = 0;
  bool opaque = false;
};

Index select(Condition condition, Index a, Index b);

using Indices = llvm::SmallVector<Index, 5>;

/// For a >= 0 and b > 0.
inline Index ceilDiv(Index a, Index b) { return (a + b - 1) / b; }
inline Index roundUp(Index a, Index multiple) { return ceilDiv(a, multiple) * multiple; }
inline Index clamp(Index a, Index low, Index high) { return min(max(a, low), high); }
inline Condition within(Index a, Index low, Index high) { return (a >= low) & (a <= high); }
/// The least power of two that is `a` or more, but no more than `most`, which is one.
Index powerOfTwo(Index a, int64_t most);
Index product(llvm::ArrayRef<Index> factors);
/// The product of the sizes of `axes`.
Index productAlong(llvm::ArrayRef<Index> shape, llvm::ArrayRef<int64_t> axes);
bool isSameShape(llvm::ArrayRef<Index> a, llvm::ArrayRef<Index> b);
/// `i32` if it is sure to hold `limit`, and `i64` otherwise.
mlir::Type countingType(Builder &builder, Index limit);
/// The sum of each index times its stride.
Index dot(llvm::ArrayRef<Index> indices, llvm::ArrayRef<Index> strides);
/// The row-major position `linear` as one index for each of `sizes`.
Indices delinearize(Index linear, llvm::ArrayRef<Index> sizes);
/// The strides of a tensor with no gaps whose axes lie in `order`, outermost first.
Indices denseStrides(llvm::ArrayRef<Index> sizes, llvm::ArrayRef<int64_t> order);
Indices rowMajorStrides(llvm::ArrayRef<Index> sizes);
llvm::SmallVector<mlir::Value> valuesOf(Builder &builder, llvm::ArrayRef<Index> indices);
Indices indicesOf(Builder &builder, mlir::ValueRange values);

} // namespace weft::ir
