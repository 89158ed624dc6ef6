// The registers in which a run of vectors is combined before it goes to the totals in memory.
#pragma once

#include "passes/cpu/vectorize/VectorBody.h"

namespace weft::ir {

/// They are variables on the stack, so that no branch or loop needs to carry them. LLVM moves them
/// into registers.
class Accumulators {
public:
  /// `body` gives the totals' addresses.
  Accumulators(Builder &builder, const NestPlan &plan, VectorBody &body);

  /// Runs `body`, which adds, and then combines what it added into the totals.
  void run(llvm::function_ref<void()> body);
  void add(nest::AccumulateOp op, mlir::Value vector);

  /// If set, the lanes of the current vector that no earlier vector has had.
  mlir::Value freshLanes;

private:
  struct Register {
    nest::AccumulateOp op;
    mlir::Value address, identity;
  };
  mlir::Value read(const Register &own);
  mlir::Value withoutRepeats(const Register &own, mlir::Value vector);
  void flush(const Register &own);

  Builder &builder;
  const NestPlan &plan;
  VectorBody &body;
  llvm::SmallVector<Register> registers;
  llvm::DenseMap<mlir::Operation *, size_t> registerOf;
};

} // namespace weft::ir
