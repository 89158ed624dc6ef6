// Images and filters between an op's format and the one in which the formulas are written.
#pragma once

#include "compiler/reference/Interpreter.h"

namespace weft::reference {

/// Takes the last axis to place `to`, or back from there.
inline Tensor moveLastAxis(const Tensor &x, int64_t to, bool isBack = false) {
  Index axes = llvm::to_vector<12>(llvm::seq(x.rank()));
  std::rotate(axes.begin() + to, isBack ? axes.begin() + to + 1 : axes.end() - 1, axes.end());
  return permute(x, axes);
}

inline Tensor toNchw(ir::ConvFormat format, const Tensor &image) {
  return format == ir::ConvFormat::NCHW ? image : moveLastAxis(image, 1);
}
inline Tensor fromNchw(ir::ConvFormat format, const Tensor &image) {
  return format == ir::ConvFormat::NCHW ? image : moveLastAxis(image, 1, /*isBack=*/true);
}

inline Tensor toOihw(ir::ConvFormat format, const Tensor &filter) {
  return format == ir::ConvFormat::NCHW ? filter : moveLastAxis(moveLastAxis(filter, 0), 1);
}
inline Tensor fromOihw(ir::ConvFormat format, const Tensor &filter) {
  return format == ir::ConvFormat::NCHW
             ? filter
             : moveLastAxis(moveLastAxis(filter, 1, /*isBack=*/true), 0, /*isBack=*/true);
}

} // namespace weft::reference
