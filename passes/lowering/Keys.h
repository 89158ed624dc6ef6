// Integers that sort as a tensor's elements do, by which `kth` selects and `argsort` sorts.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

/// Between elements and signed keys, which count up from -2^(bits - 1).
struct Keys {
  Keys(Builder &builder, mlir::Type dtype)
      : builder(builder), dtype(dtype), bits(dtype.getIntOrFloatBitWidth()),
        type(builder.getIntegerType(std::max(bits, 32U))) {}

  Scalar number(uint64_t value) const {
    return {builder, type, builder.integer(type, static_cast<int64_t>(value))};
  }
  Scalar half() const { return number(uint64_t{1} << (bits - 1)); }
  /// The bit that `done` others are above.
  Scalar bitAfter(Index done) const {
    mlir::Value shift = builder.pure<mlir::arith::IndexCastOp>(type, done.value(builder));
    return {builder, type, builder.pure<mlir::arith::ShRUIOp>(half().value(), shift)};
  }
  /// Negative floats count down as their bits count up.
  Scalar flipNegative(Scalar key) const { return select(key < 0, key ^ (half() - number(1)), key); }

  Scalar keyOf(Scalar element) const {
    if (mlir::isa<mlir::FloatType>(dtype))
      return flipNegative(
          {builder, type, builder.pure<mlir::arith::BitcastOp>(type, element.value())});
    return dtype.isUnsignedInteger() ? element.to(type) - half() : element.to(type);
  }
  Scalar elementOf(Scalar key) const {
    if (mlir::isa<mlir::FloatType>(dtype))
      return {builder, dtype,
              builder.pure<mlir::arith::BitcastOp>(dtype, flipNegative(key).value())};
    return (dtype.isUnsignedInteger() ? key + half() : key).to(dtype);
  }

  /// For the input's element at `at`. The result lists the keys in rising order.
  Scalar keyOf(ArgsortOp sort, ElementSource &source, llvm::ArrayRef<Index> at) const {
    Scalar element = source.element(sort.getInput(), at), key = keyOf(element);
    Scalar last = half() - number(1);
    if (element.isFloat())
      key = select(isNan(element), last - number(1), select(element == 0, number(0), key));
    if (sort.getDescending())
      key = ~key;
    if (!sort.getValid())
      return key;
    return select(source.broadcastElement(sort.getValid(), source.shapes.of(sort.getInput()), at),
                  key, last);
  }

  Builder &builder;
  mlir::Type dtype;
  unsigned bits;
  mlir::Type type;
};

} // namespace weft::ir
