// The reference interpreter: each op's contract as plain loops.
//
// It reads attributes and result dtypes from the dialect, and shares none of its rules for shapes,
// promotion or elements, so that one mistake cannot be made on both sides. It checks only the
// constraints on data, which nothing else can have checked unless the compiled graph has run.
#pragma once

#include "compiler/reference/Tensor.h"
#include "compiler/support/Leeway.h"
#include "dialects/weft/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <memory>

namespace weft::reference {

/// The inputs must have passed the compiled graph's checks of sizes. As at a call, a masked input
/// or output is its data and then its mask. Devices change no value, and `leeway` only the bounds.
/// Throws std::bad_alloc.
Result<std::vector<Tensor>> interpret(mlir::func::FuncOp function, std::vector<Tensor> inputs,
                                      Leeway leeway);

/// The values that have been computed and are still needed.
struct Frame {
  const Tensor &operator[](mlir::Value value) const { return *tensors.at(value); }
  /// An operand of a conv or a matrix product, whose bounds allow for TF32 and bf16 dot products.
  Tensor factor(const Tensor &exact) const;
  Tensor factor(mlir::Value value) const { return factor((*this)[value]); }
  /// The numbers, with the next of `values` in place of each marker.
  Index list(llvm::ArrayRef<int64_t> numbers, mlir::ValueRange values) const;

  llvm::DenseMap<mlir::Value, std::unique_ptr<Tensor>> tensors;
  llvm::DenseMap<mlir::Value, int64_t> sizes;
  llvm::DenseMap<mlir::Value, double> scales;
  Leeway leeway;
};

/// Adds the op's result to `frame`. False for an op that the interpreter does not know.
bool step(mlir::Operation *op, Frame &frame);

DType resultDType(mlir::Operation *op);

/// The text of a Tensor's `fault`.
std::string faultOf(mlir::Operation *op, llvm::StringRef what,
                    llvm::ArrayRef<const Tensor *> tensors);

inline double numberOr(const std::optional<llvm::APFloat> &given, double otherwise) {
  return given ? given->convertToDouble() : otherwise;
}

inline int64_t entryOf(std::optional<llvm::ArrayRef<int64_t>> list, size_t i, int64_t otherwise) {
  return list ? (*list)[i] : otherwise;
}

inline int64_t fromFront(int64_t axis, int64_t rank) { return axis < 0 ? axis + rank : axis; }

/// Where index `i` lies in an axis of size `n` that `mode` extends. `Constant` leaves it as it is.
int64_t extend(ir::PadMode mode, int64_t i, int64_t n);

Tensor permute(const Tensor &x, llvm::ArrayRef<int64_t> axes);
Tensor softmax(const Tensor &x, int64_t axis, bool isLog);

Tensor run(ir::ConstantOp op, const Frame &frame);
Tensor run(ir::ToOp op, const Frame &frame);
Tensor run(ir::IotaOp op, const Frame &frame);
Tensor run(ir::BroadcastToOp op, const Frame &frame);
Tensor run(ir::ReshapeOp op, const Frame &frame);
Tensor run(ir::TransposeOp op, const Frame &frame);
Tensor run(ir::SliceOp op, const Frame &frame);
Tensor run(ir::ConcatOp op, const Frame &frame);
Tensor run(ir::PadOp op, const Frame &frame);
Tensor run(ir::GridSampleOp op, const Frame &frame);
Tensor run(ir::AffineGridOp op, const Frame &frame);
Tensor run(ir::ResizeOp op, const Frame &frame);
Tensor run(ir::ConvOp op, const Frame &frame);
Tensor run(ir::MaskedTensorOp op, const Frame &frame);
Tensor run(ir::FromNansOp op, const Frame &frame);
Tensor run(ir::FromLengthsOp op, const Frame &frame);
Tensor run(ir::FromCooOp op, const Frame &frame);
Tensor run(ir::FromCsrOp op, const Frame &frame);
Tensor run(ir::GetDataOp op, const Frame &frame);
Tensor run(ir::GetMaskOp op, const Frame &frame);
Tensor run(ir::ToTensorOp op, const Frame &frame);
Tensor run(ir::CumsumOp op, const Frame &frame);
Tensor run(ir::EqualOp op, const Frame &frame);
Tensor run(ir::SoftmaxOp op, const Frame &frame);
Tensor run(ir::LogSoftmaxOp op, const Frame &frame);
Tensor run(ir::LayerNormOp op, const Frame &frame);
Tensor run(ir::InstanceNormOp op, const Frame &frame);
Tensor run(ir::GroupNormOp op, const Frame &frame);
Tensor run(ir::RmsNormOp op, const Frame &frame);
Tensor run(ir::BatchNormOp op, const Frame &frame);
Tensor run(ir::MatmulOp op, const Frame &frame);
Tensor run(ir::EinsumOp op, const Frame &frame);
Tensor run(ir::AttentionOp op, const Frame &frame);
Tensor run(ir::MaxPoolOp op, const Frame &frame);
Tensor run(ir::MaxPoolIndicesOp op, const Frame &frame);
Tensor run(ir::MaxPoolTakeOp op, const Frame &frame);
Tensor run(ir::MaxpoolGradOp op, const Frame &frame);
Tensor run(ir::AvgPoolOp op, const Frame &frame);
Tensor run(ir::AvgpoolGradOp op, const Frame &frame);
Tensor run(ir::SumToOp op, const Frame &frame);
Tensor run(ir::IndexSelectOp op, const Frame &frame);
Tensor run(ir::IndexSumOp op, const Frame &frame);
Tensor run(ir::GatherOp op, const Frame &frame);
Tensor run(ir::ScatterOp op, const Frame &frame);
Tensor run(ir::TopkIndicesOp op, const Frame &frame);
Tensor run(ir::FromSizeOp op, const Frame &frame);
Tensor run(ir::ConvTransposeOp op, const Frame &frame);
Tensor run(ir::ConvFilterGradOp op, const Frame &frame);
Tensor run(ir::GridSampleGradOp op, const Frame &frame);
Tensor run(ir::ResizeGradOp op, const Frame &frame);
/// Empty if the op is not one of the reductions.
std::optional<Tensor> runReduction(mlir::Operation *op, const Frame &frame);
/// Empty if the op is not one of the elementwise ops.
std::optional<Tensor> runElementwise(mlir::Operation *op, const Frame &frame);
/// The same, for an op with a masked operand.
std::optional<Tensor> runMaskedElementwise(mlir::Operation *op, const Frame &frame);

} // namespace weft::reference
