// Computes each element that a schedule asks for, once, by inlining the maps before it.
#pragma once

#include "passes/lowering/Buffers.h"

#include <functional>

namespace weft::ir {

class Elements : public ElementSource {
public:
  /// With `branches`, nothing is read under a false condition, so that tensors may be empty.
  Elements(Shapes &shapes, const Buffers &buffers, bool branches)
      : ElementSource(shapes), branches(branches), buffers(buffers) {}

  Scalar element(mlir::Value tensor, llvm::ArrayRef<Index> at) override;
  void expect(Scalar holds, mlir::Operation *check) override;
  Index fold(Index index, Index size, Edge edge) override;
  Condition inside(Index index, Index size) override;
  Scalar when(Condition condition, llvm::function_ref<Scalar()> compute, Scalar otherwise) override;

  const bool branches;
  /// The elements that the schedule has itself, such as its anchor's. It is asked first.
  std::function<std::optional<Scalar>(mlir::Value tensor, llvm::ArrayRef<Index> at)> given;
  /// Where this is false, the elements mean nothing, and fail no check.
  Condition isLive = true;

  /// Every tensor, stored or not, that has been indexed.
  llvm::SetVector<mlir::Value> touched;
  /// The sizes of whatever else the schedule indexes.
  Indices spans;

private:
  Scalar compute(mlir::Value tensor, llvm::ArrayRef<Index> at);

  using Key = std::vector<std::pair<const void *, int64_t>>;
  const Buffers &buffers;
  /// Each holds within the region in which it was computed.
  std::map<Key, std::pair<Scalar, mlir::Region *>> known;
};

} // namespace weft::ir
