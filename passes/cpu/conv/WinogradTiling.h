// The cost model that cuts a convolution by Winograd's algorithm into tasks.
#pragma once

#include "passes/cpu/conv/ConvSchedule.h"
#include "passes/cpu/conv/WinogradAlgorithm.h"

namespace weft::ir {

/// A convolution with strides and dilations of 1, with a guess for each size that is dynamic.
struct WinogradProblem {
  /// `images` counts the batch, and `inputs` and `outputs` the channels of one group.
  WinogradProblem(Index images, int64_t groups, int64_t inputs, int64_t outputs,
                  llvm::ArrayRef<Index> output, llvm::ArrayRef<Index> kernel);

  int64_t images, groups, inputs, outputs;
  llvm::SmallVector<int64_t, 3> output, kernel;
};

struct WinogradTiling {
  /// The one with the fewest `cycles`. A task's scratch is `share` of the L2 cache, at most.
  static WinogradTiling choose(const WinogradProblem &problem, const Winograd &algorithm,
                               const RegisterTile &registers, const CpuTarget &target,
                               double share);

  /// In a task: the algorithm's tiles along each axis, and the blocks of output channels.
  llvm::SmallVector<int64_t, 3> tiles;
  int64_t blocks = 1;
  /// The input channels that are transformed at a time.
  int64_t chunk = 1;
  /// Whether the input's transform has tiles in its lanes, rather than channels.
  bool isPlanar = false;
  /// An estimate, for all tasks on one core.
  double cycles = INFINITY;
};

/// The same estimate for the direct algorithm.
double directCycles(const WinogradProblem &problem, const RegisterTile &registers, int64_t l2Bytes);

} // namespace weft::ir
