// The order in which the passes run. All state between stages is in the IR.
#pragma once

#include "mlir/Pass/PassManager.h"

#include <string>

namespace weft::ir {

struct PipelineOptions {
  std::string target = "host";
  bool fuse = true;
};

/// From a graph to kernels with a memory plan.
void addFusionStage(mlir::OpPassManager &passes, const PipelineOptions &options);
/// From kernels to tasks with vector loops.
void addCpuStage(mlir::OpPassManager &passes, const PipelineOptions &options);
/// From tasks to the ABI's functions in the LLVM dialect.
void addLlvmStage(mlir::OpPassManager &passes, const PipelineOptions &options);

/// Makes every pass and pipeline known by name.
void registerPassesAndPipelines();

} // namespace weft::ir
