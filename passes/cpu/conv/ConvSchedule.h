// The sizes by which a convolution is cut up: first for registers, then for caches and threads.
#pragma once

#include "passes/cpu/Target.h"
#include "passes/cpu/tiling/HaloTile.h"

namespace weft::ir {

/// The sums that a convolution keeps in registers: `pixels` times `columns` vectors.
struct RegisterTile {
  ConvLanes kind;
  /// Elements in a vector.
  int64_t lanes;
  /// Single pixels, or for ConvLanes::Width, vectors of neighbouring pixels.
  int64_t pixels;
  /// Vectors of output channels, or for ConvLanes::Width, single channels.
  int64_t columns;
  /// Whether each input and each weight is two bf16 numbers, for neighbouring channels.
  bool hasPairs = false;

  /// The tile for `block` output channels.
  static RegisterTile forBlock(ConvLanes kind, int64_t block, mlir::Type dtype,
                               const CpuTarget &target);
  /// The best tile of a kind, for `outputs` channels in each group and rows of `width` pixels.
  static RegisterTile choose(ConvLanes kind, Index outputs, Index width, mlir::Type dtype,
                             const CpuTarget &target);

  /// The share of the FMA units' peak that it would turn into results.
  double efficiency(Index outputs, Index width) const;
  /// A few of its pixels may be a whole number of register tiles that are a pixel shorter.
  void trimFor(int64_t count);

  int64_t channelsPerColumn() const { return kind == ConvLanes::Width ? 1 : lanes; }
  int64_t block() const { return columns * channelsPerColumn(); }
  /// How many pixels of a row one of `pixels` stands for.
  int64_t pixelWidth() const { return kind == ConvLanes::Width ? lanes : 1; }
};

/// A depthwise conv with no more taps keeps all their weights in registers.
inline constexpr int64_t maxInlineTaps = 9;

/// With a guess for each dynamic size.
double tapsOf(llvm::ArrayRef<Index> kernel);

/// An odd number of cache lines between planes spreads them over all the cache's sets.
Index overAllSets(Index plane, int64_t elementBytes);

/// The sizes of a weft.packed_conv.
struct ConvGeometry {
  ConvGeometry(PackedConvOp conv, Shapes &shapes, int64_t cores);

  Indices batch;
  Index groups;
  /// In each group.
  Index inputChannels, outputChannels, panels;
  int64_t panelWidth;
  Indices output, kernel;
  llvm::ArrayRef<int64_t> strides, dilations;
  /// How many times the usual room in the caches a task may take.
  double tileScale;
  /// There should be tasks enough for these.
  int64_t cores;
};

/// How the kernel moves along each spatial axis, with a guess for each dynamic size.
llvm::SmallVector<Sliding> slidingOf(const ConvGeometry &geometry);

/// One task computes a tile of the output, for some blocks of channels. It takes the input under
/// the tile, its patch, `chunk` channels at a time. Dynamic sizes are cut as static ones would be.
struct ConvTiling {
  /// What a task does: one tile; all the tiles with the same pixels; or some other schedule's work.
  enum class Task { Tile, Pixels, Other };
  ConvTiling(const ConvGeometry &geometry, const RegisterTile &registers, int64_t elementBytes,
             Task task = Task::Tile);
  /// For a depthwise conv, with a patch of about `patchElements`.
  static ConvTiling withHalo(const ConvGeometry &geometry, const RegisterTile &registers,
                             int64_t blocks, int64_t patchElements);
  /// As given, with nothing unfolded.
  ConvTiling(const ConvGeometry &geometry, const RegisterTile &registers,
             llvm::ArrayRef<int64_t> tile, int64_t blocks, int64_t chunk);

  Indices tile;
  /// In each group, and in a task.
  Index allBlocks, blocks;
  /// The same where sizes are large.
  llvm::SmallVector<int64_t, 3> usualTile;
  int64_t usualBlocks;
  /// For each spatial axis: whether the patch holds a copy of the input for each tap, rather than
  /// one window that all taps share. That is smaller under a wide stride or dilation, and makes the
  /// lanes of ConvLanes::Width neighbours in memory under any stride.
  llvm::SmallVector<bool, 3> isUnfolded;
  int64_t chunk;

private:
  /// Gives the most pixels of a tile.
  int64_t fitCaches(const ConvGeometry &geometry, const RegisterTile &registers,
                    int64_t elementBytes);
  void cutIntoTasks(const ConvGeometry &geometry, const RegisterTile &registers, int64_t maxPixels,
                    Task task);
};

} // namespace weft::ir
