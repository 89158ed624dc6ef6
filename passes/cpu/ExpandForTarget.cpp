#include "dialects/scalar/Scalar.h"
#include "passes/Passes.h"
#include "passes/cpu/Target.h"
#include "passes/cpu/Totals.h"
#include "passes/lowering/Edges.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/Memory.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace weft::ir {

#define GEN_PASS_DEF_EXPANDFORTARGET
#include "passes/Passes.h.inc"

/// `element`, or a vector of it where `shaped` is a vector.
static Type shapedLike(Value shaped, Type element) {
  auto vector = dyn_cast<VectorType>(shaped.getType());
  return vector ? vector.clone(element) : element;
}

/// Adding a number whose last place is 1 makes the hardware round to a whole number.
static Value roundEvenByAdding(Builder &builder, Value x) {
  Value shift = builder.real(x.getType(), getElementTypeOrSelf(x).isF64() ? 0x1p52 : 0x1p23);
  Value size = builder.pure<math::AbsFOp>(x);
  Value rounded = builder.pure<arith::SubFOp>(builder.pure<arith::AddFOp>(size, shift), shift);
  return builder.pure<arith::SelectOp>(builder.pure<arith::CmpFOp>(CmpFPredicate::OLT, size, shift),
                                       builder.pure<math::CopySignOp>(rounded, x), x);
}

/// `direction` is -1 for floor and 1 for ceil.
static Value roundTowardByAdding(Builder &builder, Value x, double direction) {
  Value nearest = roundEvenByAdding(builder, x);
  Value overshot = builder.pure<arith::CmpFOp>(
      direction < 0 ? CmpFPredicate::OGT : CmpFPredicate::OLT, nearest, x);
  Value next = builder.pure<arith::AddFOp>(nearest, builder.real(x.getType(), direction));
  return builder.pure<math::CopySignOp>(builder.pure<arith::SelectOp>(overshot, next, nearest), x);
}

static Value truncByAdding(Builder &builder, Value x) {
  Value size = roundTowardByAdding(builder, builder.pure<math::AbsFOp>(x), -1);
  return builder.pure<math::CopySignOp>(size, x);
}

/// An f64 as the sum of two with 26 digits each.
static std::pair<Value, Value> splitDigits(Builder &builder, Value x) {
  Type words = shapedLike(x, builder.getI64Type());
  Value rounded = builder.pure<arith::AddIOp>(builder.pure<arith::BitcastOp>(words, x),
                                              builder.integer(words, 1 << 26));
  Value high = builder.pure<arith::BitcastOp>(
      x.getType(), builder.pure<arith::AndIOp>(rounded, builder.integer(words, -(1 << 27))));
  return {high, builder.pure<arith::SubFOp>(x, high)};
}

static Value expandFma(Builder &builder, math::FmaOp fma) {
  auto unfused = [&](Value a, Value b, Value c) {
    return builder.pure<arith::AddFOp>(builder.pure<arith::MulFOp>(a, b), c);
  };
  Value a = fma.getA(), b = fma.getB(), c = fma.getC();
  if (!fma->hasAttr(mustFuse))
    return unfused(a, b, c);
  if (getElementTypeOrSelf(a).isF32()) {
    auto wide = [&](Value x) {
      return builder.pure<arith::ExtFOp>(shapedLike(x, builder.getF64Type()), x);
    };
    Value wideA = wide(a), wideB = wide(b);
    return builder.pure<arith::TruncFOp>(a.getType(), unfused(wideA, wideB, wide(c)));
  }
  // Dekker's product: each of the four partial products is exact, and so is each sum.
  auto [aHigh, aLow] = splitDigits(builder, a);
  auto [bHigh, bLow] = splitDigits(builder, b);
  Value lost = builder.pure<arith::NegFOp>(builder.pure<arith::MulFOp>(a, b));
  for (Value left : {aHigh, aLow})
    for (Value right : {bHigh, bLow})
      lost = unfused(left, right, lost);
  return builder.pure<arith::AddFOp>(unfused(a, b, c), lost);
}

namespace {
/// Conversion between f16 and f32 in 32-bit integer arithmetic.
struct HalfBits {
  HalfBits(Builder &builder, Value shaped)
      : builder(builder), words(shapedLike(shaped, builder.getI32Type())),
        singles(shapedLike(shaped, builder.getF32Type())),
        shorts(shapedLike(shaped, builder.getI16Type())) {}

  template <typename Op>
  Value with(Value a, int64_t constant) {
    return builder.pure<Op>(a, builder.integer(words, constant));
  }
  Value whenAtLeast(Value bits, int64_t bound, Value then, Value otherwise) {
    Value holds =
        builder.pure<arith::CmpIOp>(CmpIPredicate::sge, bits, builder.integer(words, bound));
    return builder.pure<arith::SelectOp>(holds, then, otherwise);
  }
  template <typename Op>
  Value asFloat(Value bits, double constant) {
    Value real = builder.pure<arith::BitcastOp>(singles, bits);
    return builder.pure<arith::BitcastOp>(words,
                                          builder.pure<Op>(real, builder.real(singles, constant)));
  }

  Value widen(Value half) {
    Value bits = builder.pure<arith::ExtUIOp>(words, builder.pure<arith::BitcastOp>(shorts, half));
    Value size = with<arith::AndIOp>(bits, 0x7fff);
    Value normal = with<arith::AddIOp>(with<arith::ShLIOp>(size, 13), (127 - 15) << 23);
    // The last place of 0.5 is that of a subnormal f16.
    Value subnormal = asFloat<arith::SubFOp>(with<arith::OrIOp>(size, 0x3f000000), 0.5);
    Value wide = whenAtLeast(size, 0x7c00, with<arith::OrIOp>(normal, 0x7f800000),
                             whenAtLeast(size, 0x400, normal, subnormal));
    Value sign = with<arith::ShLIOp>(with<arith::AndIOp>(bits, 0x8000), 16);
    return builder.pure<arith::BitcastOp>(singles, builder.pure<arith::OrIOp>(wide, sign));
  }

  Value narrow(Value single, Type halves) {
    Value bits = builder.pure<arith::BitcastOp>(words, single);
    Value size = with<arith::AndIOp>(bits, 0x7fffffff);
    Value isOdd = with<arith::AndIOp>(with<arith::ShRUIOp>(size, 13), 1);
    Value rebiased = with<arith::AddIOp>(size, 0xfff - ((127 - 15) << 23));
    Value normal = with<arith::ShRUIOp>(builder.pure<arith::AddIOp>(rebiased, isOdd), 13);
    Value subnormal = with<arith::SubIOp>(asFloat<arith::AddFOp>(size, 0.5), 0x3f000000);
    Value half = whenAtLeast(size, (127 - 14) << 23, normal, subnormal);
    half = whenAtLeast(size, (127 + 16) << 23, builder.integer(words, 0x7c00), half);
    half = whenAtLeast(size, 0x7f800001, builder.integer(words, 0x7e00), half);
    Value sign = with<arith::AndIOp>(with<arith::ShRUIOp>(bits, 16), 0x8000);
    Value both = builder.pure<arith::TruncIOp>(shorts, builder.pure<arith::OrIOp>(half, sign));
    return builder.pure<arith::BitcastOp>(halves, both);
  }

  Builder &builder;
  Type words, singles, shorts;
};
} // namespace

static Value expandPermute(Builder &builder, nest::PermuteOp permute, const CpuTarget &target) {
  VectorType type = permute.getSource().getType();
  int64_t count = type.getNumElements();
  if (count == target.permuteLanes) {
    Type singles = type.clone(builder.getF32Type());
    Value source = builder.pure<arith::BitcastOp>(singles, permute.getSource());
    StringRef name = count == 8 ? "llvm.x86.avx2.permps" : "llvm.x86.avx512.permvar.sf.512";
    auto call = LLVM::CallIntrinsicOp::create(builder, singles, builder.getStringAttr(name),
                                              ValueRange{source, permute.getPicks()});
    return builder.pure<arith::BitcastOp>(type, call.getResult(0));
  }
  auto lanes = llvm::map_to_vector(llvm::seq(count), [&](int64_t lane) -> Value {
    Value pick = builder.pure<vector::ExtractOp>(permute.getPicks(), lane);
    return LLVM::ExtractElementOp::create(builder, permute.getSource(), pick);
  });
  return vector::FromElementsOp::create(builder, type, lanes);
}

/// What replaces the op's result, or null to keep the op.
static Value expand(Builder &builder, Operation *op, const CpuTarget &target) {
  auto lacksHalf = [&](Type type) {
    return !target.hasHalfConversion && getElementTypeOrSelf(type).isF16();
  };
  if (!target.hasRounding && isa<math::RoundEvenOp>(op))
    return roundEvenByAdding(builder, op->getOperand(0));
  if (!target.hasRounding && isa<math::FloorOp, math::CeilOp>(op))
    return roundTowardByAdding(builder, op->getOperand(0), isa<math::FloorOp>(op) ? -1 : 1);
  if (!target.hasRounding && isa<math::TruncOp>(op))
    return truncByAdding(builder, op->getOperand(0));
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](nest::FoldOp fold) {
        return emitFold(builder, fold.getEdge(), fold.getIndex(), fold.getSize());
      })
      .Case(
          [&](nest::InsideOp test) { return emitInside(builder, test.getIndex(), test.getSize()); })
      .Case([&](nest::LoadOp load) {
        return loadAt(builder, load.getType(), load.getBase(), {builder, load.getOffset()});
      })
      .Case([&](nest::StreamedOp address) { return address.getBase(); })
      .Case([&](nest::PermuteOp permute) { return expandPermute(builder, permute, target); })
      .Case([&](math::FmaOp fma) { return target.hasFma ? nullptr : expandFma(builder, fma); })
      .Case([&](arith::ExtFOp widen) {
        Value half = widen.getIn();
        return lacksHalf(half.getType()) ? HalfBits(builder, half).widen(half) : nullptr;
      })
      .Case([&](arith::TruncFOp narrow) {
        Value single = narrow.getIn();
        return lacksHalf(narrow.getType())
                   ? HalfBits(builder, single).narrow(single, narrow.getType())
                   : nullptr;
      })
      .Default(nullptr);
}

namespace {
struct ExpandForTarget : impl::ExpandForTargetBase<ExpandForTarget> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    FailureOr<CpuTarget> cpu = scheduleTarget(target, function.getLoc());
    if (failed(cpu))
      return signalPassFailure();
    if (function.isExternal())
      return;
    SmallVector<Operation *> ops;
    function.walk([&](Operation *op) { ops.push_back(op); });
    Builder builder(function.getLoc(), function.front());
    for (Operation *op : ops) {
      builder.setInsertionPoint(op);
      builder.setLoc(op->getLoc());
      if (auto store = dyn_cast<nest::StoreOp>(op)) {
        storeAt(builder, store.getValue(), store.getBase(), {builder, store.getOffset()});
        op->erase();
      } else if (auto total = dyn_cast<nest::AccumulateOp>(op)) {
        accumulateAt(builder, total, total.getValue(), {builder, total.getOffset()});
        op->erase();
      } else if (auto check = dyn_cast<nest::ExpectOp>(op)) {
        emitIf(builder, !Condition(builder, check.getHolds()), [&] {
          // Several tasks may set it at once.
          LLVM::StoreOp::create(builder, builder.integer(builder.getI8Type(), 1), check.getFlag(),
                                /*alignment=*/1)
              .setOrdering(LLVM::AtomicOrdering::monotonic);
        });
        op->erase();
      } else if (Value replacement = expand(builder, op, *cpu)) {
        op->getResult(0).replaceAllUsesWith(replacement);
        op->erase();
      }
    }
  }
};
} // namespace

} // namespace weft::ir
