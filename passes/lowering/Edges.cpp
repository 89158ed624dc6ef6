#include "passes/lowering/Edges.h"

using namespace mlir;

namespace weft::ir {

Value emitInside(Builder &builder, Value index, Value size) {
  return builder.pure<arith::CmpIOp>(arith::CmpIPredicate::ult, index, size);
}

Value emitFold(Builder &builder, nest::Edge edge, Value index, Value size) {
  auto number = [&](int64_t value) { return builder.integer(index.getType(), value); };
  auto minus = [&](Value a, Value b) { return builder.pure<arith::SubIOp>(a, b); };
  auto larger = [&](Value a, Value b) { return builder.pure<arith::MaxSIOp>(a, b); };
  auto smaller = [&](Value a, Value b) { return builder.pure<arith::MinSIOp>(a, b); };
  auto modulo = [&](Value a, Value period) {
    return builder.pure<arith::RemUIOp>(a, larger(period, number(1)));
  };
  Value last = minus(size, number(1));
  switch (edge) {
  case nest::Edge::Clamp:
    return larger(smaller(index, last), number(0));
  case nest::Edge::Reflect: {
    Value period = builder.pure<arith::AddIOp>(last, last);
    Value phase = modulo(larger(index, minus(number(0), index)), period);
    return smaller(phase, minus(period, phase));
  }
  case nest::Edge::Symmetric: {
    Value period = builder.pure<arith::AddIOp>(size, size);
    Value phase = modulo(larger(index, minus(number(-1), index)), period);
    return smaller(phase, minus(minus(period, number(1)), phase));
  }
  case nest::Edge::Wrap: {
    Value phase = modulo(larger(index, minus(number(-1), index)), size);
    Value isBefore = builder.pure<arith::CmpIOp>(arith::CmpIPredicate::slt, index, number(0));
    return builder.pure<arith::SelectOp>(isBefore, minus(last, phase), phase);
  }
  }
  llvm_unreachable("unknown edge");
}

} // namespace weft::ir
