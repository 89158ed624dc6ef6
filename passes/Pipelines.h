// The order in which the passes run. All state between stages is in the IR.
#pragma once

#include "mlir/Pass/PassManager.h"

#include <string>

namespace weft::ir {

struct PipelineOptions {
  std::string target = "host";
  bool fuse = true;
  std::string device = "cpu";
  bool tf32 = false;
  bool precise = false;
  /// For each conv and matrix product on the CPU, the number of its schedule. 0 is the usual one.
  llvm::SmallVector<int64_t> choices = {};
};

/// From a graph to kernels with a memory plan.
void addFusionStage(mlir::OpPassManager &passes, const PipelineOptions &options);
/// From kernels to a CPU's tasks with vector loops, and a GPU's grids.
void addScheduleStage(mlir::OpPassManager &passes, const PipelineOptions &options);
/// From those to the ABI's functions in the LLVM dialect, and kernels in the NVVM dialect.
void addLlvmStage(mlir::OpPassManager &passes, const PipelineOptions &options);

/// Makes every pass and pipeline known by name.
void registerPassesAndPipelines();

} // namespace weft::ir
