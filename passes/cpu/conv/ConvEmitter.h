// The CPU's schedule for a convolution.
#pragma once

#include "dialects/weft/DTypes.h"
#include "passes/cpu/conv/WinogradStages.h"
#include "passes/cpu/tiling/HaloTile.h"
#include "passes/graph/Orders.h"

namespace weft::ir {

class ConvEmitter {
public:
  /// Gives the direct algorithm's tiling, and may change its register tile.
  using Retile = llvm::function_ref<ConvTiling(const ConvGeometry &, RegisterTile &)>;
  /// Writes `box` of the input to `patch`.
  using Stager = llvm::function_ref<void(const Box &box, const Buffer &patch, mlir::Value scratch)>;

  ConvEmitter(PackedConvOp conv, KernelEmitter &emitter, const Orders &orders,
              const CpuTarget &target, Retile retile = nullptr);

  /// Emits the kernel as a launch of its own. For a depthwise conv, `stager` may take the place of
  /// the maps before it, with `stagerBytes` of scratch.
  void emit(Stager stager = nullptr, Index stagerBytes = 0);

  // The rest is for a schedule that runs a conv of one group within its own tasks.

  /// How the conv's result is cut into tasks.
  Tiles tiles() const;
  Index scratchBytes() const { return allBytes; }
  /// Computes and stores what follows from `box` of the conv's result. Its channels must start and
  /// end where a task's do.
  void emitBox(const Box &box, mlir::Value scratch);

private:
  /// One task's part of the output, and its scratch.
  struct Task {
    Indices image;
    Index group;
    Range blocks, channels;
    Box pixels;
    /// The tile's size in the register tile's pixels. Winograd's is always the whole tile.
    Indices steps;
    mlir::Value scratch, patch, table, sums;
  };

  std::optional<Buffer> inputAsPatch();
  void trimRegisterTile();
  void layOutScratch();
  /// `part` counts the tasks along a group's channels.
  Task describeTask(llvm::ArrayRef<Index> image, Index group, Index part, const Box &pixels,
                    mlir::Value scratch);
  void fillTable(const Task &task);
  Box patchBox(const Task &task) const;
  /// The zero pad that is the conv's input, if to clear the patch can take its place.
  PadOp clearedPad();
  void clearPatch(const Task &task, Condition isNeeded);
  void stagePatch(const Task &task, Index firstChannel, const Range &channels);
  llvm::SmallVector<SumLoop> sumLoops(const ConvWeights &weights, const Range &chunk,
                                      llvm::ArrayRef<Range> taps);
  void multiply(const Task &task, const Range &chunk, Condition isFirstChunk);
  Box resultBox(const Task &task) const;
  Condition isNeeded(const Task &task);
  /// As (channel, pixel...).
  Buffer sumsOf(const Task &task) const;
  void forEachChunk(const Task &task,
                    llvm::function_ref<void(const Range &, Condition isFirst)> body);
  void computeSums(const Task &task);
  void computeSumsByWinograd(const Task &task);
  Scalar sumOfTaps(const Task &task, llvm::ArrayRef<Index> at);
  void storeResult(const Task &task);
  void emitTask(const Task &task);

  Index taskChannels() const { return tiling.blocks * registers.block(); }
  bool isDepthwise() const { return registers.kind == ConvLanes::Groups; }
  /// Whether each sum is computed where the result reads it, with no micro-kernel.
  bool hasInlineSums() const {
    return isDepthwise() && geometry.panels.is(1) &&
           (product(geometry.kernel) <= maxInlineTaps).isTrue();
  }
  Index window(size_t axis, Index pixels) const {
    return (pixels - 1) * geometry.strides[axis] +
           (geometry.kernel[axis] - 1) * geometry.dilations[axis] + 1;
  }
  mlir::Value skip(mlir::Value pointer, Index elements) {
    return advance(builder, pointer, elements * bytesOf(dtype));
  }

  PackedConvOp conv;
  KernelEmitter &emitter;
  Builder &builder;
  mlir::Type dtype;
  ConvGeometry geometry;
  RegisterTile registers;
  std::unique_ptr<WinogradStages> winograd;
  ConvTiling tiling;
  /// The patch follows the input's order where it can, so that staging transposes nothing.
  bool isPlanar;
  Order neededOrder;
  /// Set where nothing is staged.
  std::optional<Buffer> input;
  Stager stager;

  /// In the patch, in elements: from one channel, pixel or tap to the next, and from one of the
  /// patch's own indices along each axis to the next.
  Index channelStep;
  Indices pixelSteps, tapSteps, patchSteps;
  /// In the sums, in elements.
  Index sumPixelStep, sumChannelStep;
  /// In bytes.
  Index patchBytes, tableStart, sumsStart, productsStart, allBytes;
};

} // namespace weft::ir
