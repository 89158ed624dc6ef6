// The order in which the passes run. All state between stages is in the IR.
#pragma once

#include "mlir/Pass/PassManager.h"

#include <string>

namespace weft::ir {

/// Which of its numbered schedules each conv and matrix product on the CPU takes. 0 is the usual
/// one.
struct Schedules {
  /// Each is "SIGNATURE@NUMBER".
  llvm::SmallVector<std::string> tuned = {};
  /// The number for all other convs, or -1. If set, each conv's launch comes after a mark: a launch
  /// of 0 tasks with no function, whose closure is its signature.
  int64_t trial = -1;
};

struct PipelineOptions {
  std::string target = "host";
  bool fuse = true;
  std::string device = "cpu";
  bool tf32 = false;
  bool precise = false;
  Schedules schedules = {};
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
