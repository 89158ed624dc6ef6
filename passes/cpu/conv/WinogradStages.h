// What a task of a convolution does between its patch and its sums, by Winograd's algorithm.
#pragma once

#include "passes/cpu/conv/ConvWeights.h"
#include "passes/cpu/conv/WinogradTiling.h"

namespace weft::ir {

class WinogradStages {
public:
  /// One task's part of the result, and its memory.
  struct Task {
    Index group;
    Range blocks;
    /// The extent of its pixels along each axis.
    Indices pixels;
    /// Both as (channel, pixel...). The sums have room for whole tiles.
    Buffer patch, sums;
    /// Of `tableBytes`, `inputBytes` and `productBytes`.
    mlir::Value table, inputs, products;
  };

  WinogradStages(PackedConvOp conv, KernelEmitter &emitter, const ConvGeometry &geometry,
                 const RegisterTile &registers, const CpuTarget &target);

  /// In pixels, which are static even if the image is not.
  ConvTiling convTiling() const;
  bool isPlanar() const { return tiling.isPlanar; }
  /// How far the transforms read along an axis of the patch.
  int64_t patchExtent(size_t axis) const;
  /// Whether they read pixels that are not staged, which must then be zeros.
  Condition readsPastPatch(const Task &task) const;

  int64_t tableBytes() const;
  int64_t inputBytes() const;
  int64_t productBytes() const;

  void fillTable(const Task &task);
  /// Transforms the patch, and adds its share to the products.
  void addChunk(const Task &task, const Range &chunk, Condition isFirstChunk);
  /// Transforms the products into the sums. Gives whether those are all finite.
  Condition finish(const Task &task);

private:
  /// The tiles that hold a pixel of the task. Lanes along a row take the whole row.
  Indices tilesOf(const Task &task, bool takesWholeRows) const;
  /// The same in the register tile's pixels, which is how the table and the products count.
  Indices entriesOf(const Task &task) const;
  Box boxOf(Range channels, llvm::ArrayRef<Index> tiles, llvm::ArrayRef<int64_t> usual) const;
  void transformInput(const Task &task, const Range &chunk);

  PackedConvOp conv;
  KernelEmitter &emitter;
  Builder &builder;
  const ConvGeometry &geometry;
  RegisterTile registers;
  Winograd algorithm;
  WinogradTiling tiling;
  /// For each axis: the pieces of the kernel, and the tiles that are transformed.
  llvm::SmallVector<int64_t, 3> pieces, grid;
  int64_t entries = 1;
  /// In elements. The transformed input is (point, channel, tile...), and the products are (point,
  /// channel, entry), in any order in memory.
  Indices inputSteps;
  int64_t productPointStep, productChannelStep, productEntryStep;
};

} // namespace weft::ir
