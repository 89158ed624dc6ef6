// VectorBody's arithmetic.

#include "dialects/scalar/Rare.h"
#include "passes/cpu/vectorize/Shuffles.h"
#include "passes/cpu/vectorize/VectorBody.h"
#include "passes/lowering/Edges.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace weft::ir {

static DenseSet<Operation *> flatten(ArrayRef<SmallVector<Operation *>> stages) {
  DenseSet<Operation *> all;
  for (const auto &stage : stages)
    all.insert_range(stage);
  return all;
}

VectorBody::VectorBody(Builder &builder, const NestPlan &plan, Scopes &scopes,
                       ArrayRef<SmallVector<Operation *>> stages)
    : builder(builder), plan(plan), scopes(scopes), analysis(plan.nest, flatten(stages)),
      indexType(builder.getIntegerType(nest::ForEachOp(plan.nest).getNarrow() ? 32 : 64)),
      hasInterior(!stages.empty()) {
  formGroups(stages);
}

VectorType VectorBody::vectorOf(Type element) const {
  return VectorType::get({plan.lanes}, element.isIndex() ? indexType : element);
}

Value VectorBody::get(Value value) {
  if (value.getParentBlock() != nest::ForEachOp(plan.nest).getBody())
    return value;
  if (Value known = scopes.find(value))
    return known;
  Axes axes = analysis.axesOf(value);
  OpBuilder::InsertionGuard guard(builder);
  scopes.moveTo(axes);
  Operation *op = value.getDefiningOp();
  Value emitted = varies(axes) ? emitVector(op) : emitScalar(op);
  scopes.remember(value, axes, emitted);
  return emitted;
}

Value VectorBody::splat(Value scalar, Axes axes) {
  VectorType type = vectorOf(scalar.getType());
  if (Attribute constant; matchPattern(scalar, m_Constant(&constant)))
    return builder.constant(DenseElementsAttr::get(type, constant));
  OpBuilder::InsertionGuard guard(builder);
  scopes.moveTo(axes);
  return builder.pure<vector::BroadcastOp>(type, scalar);
}

Value VectorBody::getVector(Value value) {
  if (value.getType().isIndex())
    return indexVector(analysis.polynomial(value), indexType);
  Axes axes = analysis.axesOf(value);
  return varies(axes) ? get(value) : splat(get(value), axes);
}

Index VectorBody::firstLane(const Polynomial &polynomial) {
  // The terms of outer loops come first, so that their sum is computed out there.
  auto depth = [&](const std::pair<Monomial, int64_t> &term) {
    Axes axes = analysis.axesOf(term.first);
    return std::tuple(plan.reuseAxis && (axes & only(*plan.reuseAxis)), varies(axes), axes,
                      term.first);
  };
  SmallVector<std::pair<Monomial, int64_t>> terms(polynomial.terms.begin(), polynomial.terms.end());
  llvm::sort(terms, [&](const auto &a, const auto &b) { return depth(a) < depth(b); });

  Index sum = 0;
  Axes sumAxes = 0;
  for (const auto &[monomial, coefficient] : terms) {
    OpBuilder::InsertionGuard guard(builder);
    sumAxes |= analysis.axesOf(monomial);
    scopes.moveTo(sumAxes);
    Index term = coefficient;
    for (unsigned number : llvm::reverse(monomial)) {
      auto axis = dyn_cast<BlockArgument>(analysis.atom(number));
      bool isAxis = axis && analysis.axesOf(axis);
      term = term * (isAxis ? scopes.position(number) : Index(builder, get(analysis.atom(number))));
    }
    sum = sum + term;
  }
  return sum;
}

Value VectorBody::resized(Value integers, Type integer) {
  unsigned from = getElementTypeOrSelf(integers).getIntOrFloatBitWidth();
  if (from == integer.getIntOrFloatBitWidth())
    return integers;
  if (from < integer.getIntOrFloatBitWidth())
    return builder.pure<arith::ExtSIOp>(vectorOf(integer), integers);
  return builder.pure<arith::TruncIOp>(vectorOf(integer), integers);
}

Value VectorBody::indexVector(const Polynomial &polynomial, Type integer) {
  auto uniform = [&](const Polynomial &part) {
    OpBuilder::InsertionGuard guard(builder);
    Axes axes = analysis.axesOf(part);
    scopes.moveTo(axes);
    return splat(builder.pure<arith::IndexCastOp>(integer, firstLane(part).value(builder)), axes);
  };

  OpBuilder::InsertionGuard guard(builder);
  scopes.moveTo(analysis.axesOf(polynomial));
  // Each product of varying atoms has one coefficient that is the same in all lanes.
  std::map<Monomial, Polynomial> byVarying;
  for (const auto &[monomial, coefficient] : polynomial.terms) {
    Monomial varying, rest;
    for (unsigned number : monomial)
      (varies(analysis.axesOf(analysis.atom(number))) ? varying : rest).push_back(number);
    byVarying[varying].add(rest, coefficient);
  }
  Value sum = builder.integer(vectorOf(integer), 0);
  for (const auto &[varying, coefficient] : llvm::reverse(byVarying)) {
    Value term = uniform(coefficient);
    for (unsigned number : varying) {
      Value factor = number == plan.vectorAxis
                         ? builder.pure<arith::AddIOp>(uniform(Polynomial::ofAtom(number)),
                                                       laneNumbers(builder, vectorOf(integer)))
                         : resized(get(analysis.atom(number)), integer);
      term = builder.pure<arith::MulIOp>(factor, term);
    }
    sum = builder.pure<arith::AddIOp>(term, sum);
  }
  return sum;
}

Type VectorBody::typeToHold(const Polynomial &index) {
  constexpr int64_t near = int64_t{1} << 20;
  int64_t offset = index.constantTerm();
  bool isNearAtom = (index - offset).isAtom() && offset > -near && offset < near;
  return isNearAtom ? indexType : builder.getI64Type();
}

Value VectorBody::emitScalar(Operation *op) {
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return operand.getType().isIndex() ? firstLane(analysis.polynomial(operand)).value(builder)
                                       : get(operand);
  });
  // An equal load in an earlier nest may have read what has changed since.
  if (isa<nest::LoadOp>(op))
    return nest::LoadOp::create(builder, op->getResult(0).getType(), operands[0], operands[1]);
  return builder.copy(op, operands, op->getResult(0).getType());
}

Value VectorBody::emitVector(Operation *op) {
  Value result = op->getResult(0);
  VectorType type = vectorOf(result.getType());
  if (isa<nest::LoadOp>(op)) {
    emitLoads(groups[groupOf.lookup(op)]);
    return scopes.find(result);
  }
  if (isRareChoice(op)) {
    emitRareChoices(cast<arith::SelectOp>(op));
    return scopes.find(result);
  }
  if (analysis.isInterior(op))
    return builder.integer(type, 1);
  if (isa<nest::FoldOp, nest::InsideOp>(op)) {
    Polynomial index = analysis.polynomial(op->getOperand(0));
    Value indices = indexVector(index, typeToHold(index));
    Value sizes = indexVector(analysis.polynomial(op->getOperand(1)), typeToHold(index));
    if (auto fold = dyn_cast<nest::FoldOp>(op))
      return resized(emitFold(builder, fold.getEdge(), indices, sizes), indexType);
    return emitInside(builder, indices, sizes);
  }
  auto operands =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) { return getVector(operand); });
  if (isa<arith::IndexCastOp>(op))
    return resized(operands[0], type.getElementType());
  return builder.copy(op, operands, type);
}

Condition VectorBody::emitIsInterior(ArrayRef<Operation *> stage) {
  // Of the indices that differ by a constant, only the first and the last need a look.
  std::map<std::pair<Polynomial, Polynomial>, std::pair<int64_t, int64_t>> spans;
  for (Operation *op : stage) {
    Polynomial index = analysis.polynomial(op->getOperand(0));
    int64_t offset = index.constantTerm();
    auto &[first, last] =
        spans.try_emplace({index - offset, analysis.polynomial(op->getOperand(1))}, offset, offset)
            .first->second;
    first = std::min(first, offset);
    last = std::max(last, offset);
  }

  Condition all = true;
  Value lanesInside = builder.integer(vectorOf(builder.getI1Type()), 1);
  for (const auto &[key, span] : spans) {
    Polynomial first = key.first + span.first;
    // How many places there are for the first index to be.
    auto room = [&](Index reach) {
      OpBuilder::InsertionGuard guard(builder);
      scopes.moveTo(0);
      return max(firstLane(key.second) - (span.second - span.first) - reach, 0).value(builder);
    };
    if (std::optional<Polynomial> stride = analysis.strideOf(first, plan.vectorAxis);
        stride && stride->constant()) {
      int64_t reach = *stride->constant() * (plan.lanes - 1);
      Index lowest = firstLane(first) + std::min<int64_t>(reach, 0);
      all = all &
            Condition(builder, emitInside(builder, lowest.value(builder), room(std::abs(reach))));
      continue;
    }
    Type integer = typeToHold(first);
    Value limit = builder.pure<arith::IndexCastOp>(integer, room(0));
    limit = builder.pure<vector::BroadcastOp>(vectorOf(integer), limit);
    lanesInside = builder.pure<arith::AndIOp>(
        emitInside(builder, indexVector(first, integer), limit), lanesInside);
  }
  if (matchPattern(lanesInside, m_One()))
    return all;
  return all & Condition(builder, vector::ReductionOp::create(builder, vector::CombiningKind::AND,
                                                              lanesInside));
}

SmallVector<SmallVector<Operation *>> findInteriorStages(const NestPlan &plan) {
  NestAnalysis analysis(plan.nest);
  SmallVector<SmallVector<Operation *>> stages;
  DenseMap<Operation *, size_t> stagesBefore;
  for (Operation *op : analysis.neededOps()) {
    size_t count = 0;
    for (Value input : analysis.inputsOf(op))
      count = std::max(count, stagesBefore.lookup(input.getDefiningOp()));
    Axes axes = isa<nest::FoldOp, nest::InsideOp>(op) ? analysis.axesOf(op->getResult(0)) : 0;
    // The test comes before the loop over the reuse axis.
    if ((axes & only(plan.vectorAxis)) && !(plan.reuseAxis && (axes & only(*plan.reuseAxis)))) {
      stages.resize(std::max(stages.size(), ++count));
      stages[count - 1].push_back(op);
    }
    stagesBefore[op] = count;
  }
  return stages;
}

} // namespace weft::ir
