// How the slices of a tensor, its rows, are shared out among teams of threads.
#pragma once

#include "passes/lowering/RowAxes.h"
#include "passes/nvvm/Team.h"

namespace weft::ir::nvvm {

/// A team has a row. Where the rows are few and long, they are cut, and a team has one chunk. The
/// threads of a warp lie as memory does: along a row, or else across neighbouring rows. All of this
/// depends on the sizes alone, and not on the GPU.
class RowTeams : RowAxes {
public:
  struct Options {
    /// How many neighbours along a row a thread takes at once.
    int64_t run = 1;
    /// Whether the rows' length is sure to be a multiple of that.
    bool hasWholeRuns = true;
    /// The most elements that a thread takes in one step.
    int64_t unrolled = 1;
    /// Whether to take a row in one step if it can, so that several passes share its loads.
    bool holdsRow = false;
    bool mayCut = true;
  };
  RowTeams(RowAxes axes, Options options);

  /// One thread's share. Teams beyond the last row repeat it.
  struct Share {
    Team team;
    Index row, chunk;
    Condition isReal;
    /// The row's first element.
    Indices at;
  };
  /// In a grid of `blocks` times `launchedChunks` blocks.
  Share shareOf(Thread &thread, Index launchedChunks) const;

  /// Points beyond the row's end repeat some of its last.
  struct Point {
    Indices at;
    Condition isReal;
  };
  /// In order along the row.
  llvm::SmallVector<Point, 0> pointsOf(const Share &share, Index step) const;

  /// For a total of each chunk of each row, where they are cut.
  Buffer addTotals(Workspace &workspace, mlir::Type dtype) const {
    return workspace.add(dtype, select(chunks > 1, rows * chunks, 0), {chunks, 1});
  }
  /// Combines into `own` this thread's share of the totals of the row's first `count` chunks.
  Scalar addChunks(const Share &share, const Buffer &totals, Index count, Combiner combiner,
                   Scalar own) const;

  Options options;
  Index length, blocks, chunks = 1;
  /// In which a team goes through its chunk.
  Index steps;

private:
  Indices sizesOf(llvm::ArrayRef<int64_t> axes) const;
  bool isAcross() const { return neighbourAxes > 0; }
  Index teamSize() const;

  Index rows, runs, size;
  int64_t runsInStep = 1;
};

} // namespace weft::ir::nvvm
