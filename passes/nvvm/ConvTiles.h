// The sizes by which a convolution is cut up for a GPU.
#pragma once

#include "passes/lowering/BareConv.h"

namespace weft::ir {

/// As a weft.tiled_conv with the best tiles. A depthwise one, which uses no input twice across its
/// channels, becomes a sum over windows.
Expr packForGpu(const BareConv &conv, Place gpu, bool allowsTf32);

namespace nvvm {

/// A block of four warps computes a tile of pixels, its rows, for some output channels, its
/// columns. It goes through the input channels in stages. For each it copies to shared memory the
/// patch of the input under the tile, and the filter's steps. The taps along the folded axes all
/// read that patch. Each tap along the other axes has stages of its own.
struct ConvTiles {
  static constexpr int64_t warps = 4;

  /// A batch axis or a spatial one.
  struct Axis {
    int64_t tile = 1, stride = 1, dilation = 1;
    /// 1 unless it is folded.
    int64_t taps = 1;

    /// In the patch, from one pixel of the tile to the next.
    int64_t step() const { return taps > 1 ? stride : 1; }
    int64_t extent() const { return (tile - 1) * step() + (taps - 1) * dilation + 1; }
  };

  static ConvTiles of(TiledConvOp conv, Shapes &shapes);

  Indices tile() const;
  Indices patch() const;
  int64_t rows() const;
  int64_t steps() const;
  /// A unit's place in the patch is its pixel's, plus this for each unit of channels before it.
  int64_t pitch() const;
  /// In units: a stage's patch, and then its filter.
  int64_t filterStart() const { return units * pitch(); }
  int64_t stageSize() const { return filterStart() + steps() * columns; }

  /// One warp's part of the tile.
  int64_t warpColumns() const { return std::min<int64_t>(columns, usesTensorCores ? 64 : 32); }
  int64_t warpRows() const { return rows() * columns / warpColumns() / warps; }

  mlir::Type dtype;
  bool usesTensorCores;
  llvm::SmallVector<Axis> axes;
  int64_t columns = 1, units = 1;
};

} // namespace nvvm
} // namespace weft::ir
