// A result that will not stay in the caches is written round them, which spares reading its lines.
#pragma once

#include "passes/cpu/Target.h"
#include "passes/lowering/Buffers.h"

namespace weft::ir {

/// While it lives, the unit's large results have a `nest.streamed` address.
class StreamedResults {
public:
  StreamedResults(llvm::ArrayRef<KernelOp> unit, Shapes &shapes, Buffers &buffers,
                  const CpuTarget &target);
  StreamedResults(const StreamedResults &) = delete;
  StreamedResults &operator=(const StreamedResults &) = delete;
  ~StreamedResults();

private:
  Buffers &buffers;
  llvm::SmallVector<std::pair<mlir::Value, Buffer>, 1> plain;
};

} // namespace weft::ir
