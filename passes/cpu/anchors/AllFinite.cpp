#include "passes/cpu/anchors/Schedules.h"
#include "passes/lowering/Loops.h"

using namespace mlir;

namespace weft::ir {

// One task, since several would need scratch to combine what they find.
void emitAllFinite(AllFiniteOp test, KernelEmitter &emitter) {
  Indices shape = emitter.shapes.of(test.getInput());
  Buffer result = *emitter.buffers.find(test->getParentOp()->getResult(0));
  result.dtype = emitter.builder.getI8Type();
  emitTasks(emitter.builder, {}, [&](ArrayRef<Index>, Value) {
    result.store(Scalar::constant(emitter.builder, result.dtype, 1), {});
    emitter.forEach(wholeOf(shape), Order::rowMajor(std::ssize(shape)).axes,
                    [&](ElementSource &source, ArrayRef<Index> at) {
                      Scalar value = source.element(test.getInput(), at);
                      Scalar holds = isFinite(value.to(arithmeticType(value.dtype())));
                      result.accumulate(Combiner::Min, holds.to(result.dtype), {});
                    });
  });
}

} // namespace weft::ir
