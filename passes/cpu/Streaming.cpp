#include "passes/cpu/Streaming.h"

#include "dialects/nest/Ops.h"
#include "dialects/weft/DTypes.h"

using namespace mlir;

namespace weft::ir {

static bool isOnlyWritten(KernelOp kernel, ArrayRef<KernelOp> unit, Shapes &shapes) {
  AnchorOp anchor = kernel.anchor(shapes);
  return kernel.place() == host && !kernel.getConstant() && (!anchor || anchor.takesEpilogue()) &&
         llvm::none_of(unit, [&](KernelOp other) { return other.inputs().contains(kernel); });
}

StreamedResults::StreamedResults(ArrayRef<KernelOp> unit, Shapes &shapes, Buffers &buffers,
                                 const CpuTarget &target)
    : buffers(buffers) {
  // Arm's cores notice whole lines being written by themselves.
  if (!target.triple.isX86())
    return;
  Builder &builder = *shapes.builder();
  auto bytesIn = [&](Value tensor) {
    return product(shapes.of(tensor)) * bytesOf(getElementTypeOrSelf(tensor));
  };
  for (KernelOp kernel : unit) {
    if (!buffers.find(kernel) || !isOnlyWritten(kernel, unit, shapes))
      continue;
    Index written = bytesIn(kernel), traffic = written;
    for (Value input : KernelOp(unit.front()).inputs())
      traffic = traffic + bytesIn(input);
    Condition isLarge = (written > target.l3Bytes / 4) & (traffic > target.l3Bytes);
    if (isLarge.isFalse())
      continue;
    Buffer buffer = plain.emplace_back(kernel, *buffers.find(kernel)).second;
    buffer.base =
        builder.pure<nest::StreamedOp>(buffer.base.getType(), buffer.base, isLarge.value(builder));
    buffers.bind(kernel, buffer);
  }
}

StreamedResults::~StreamedResults() {
  for (const auto &[tensor, buffer] : plain)
    buffers.bind(tensor, buffer);
}

} // namespace weft::ir
