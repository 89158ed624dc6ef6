// What gradient rules are written with. They build public ops alone, on plain or masked tensors.
//
// A masked gradient is valid where some gradient arrived. Elementwise ops intersect masks here, so
// a rule written for plain tensors is right for masked ones.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

/// With 0 where it is masked.
Expr dataOf(Expr tensor);
Expr maskOf(Expr tensor);
/// Masked also where `mask` is false or masked.
Expr under(Expr tensor, Expr mask);
/// `tensor` under the mask of `other`, if that has one.
Expr maskedLike(Expr tensor, Expr other);
/// The sum of two gradients of one shape. Either may be nothing.
Expr unite(Expr a, Expr b);
/// 0 where the condition is false, even for a NaN, and under the mask of `g` alone.
Expr keptWhere(Expr condition, Expr g);
Expr zerosLike(Expr tensor);
/// The complex conjugate, or a real tensor itself.
Expr conjugated(Expr tensor);

/// The reduction `name`, with keepdim.
Expr reduceAlong(llvm::StringRef name, Expr tensor, llvm::ArrayRef<int64_t> axes);
Expr sumTo(Expr tensor, llvm::ArrayRef<Index> sizes);
/// How many valid elements each slice has, in the tensor's real dtype, as a plain tensor.
Expr countAlong(Expr tensor, llvm::ArrayRef<int64_t> axes);
/// The reduction `name`, of `term` of the elements in each element's group.
using GroupTotal =
    llvm::function_ref<Expr(llvm::StringRef name, llvm::function_ref<Expr(Expr)> term)>;
/// For each element of `x`, the product of the others in its group.
Expr productOfOthers(Expr x, GroupTotal total);

Expr flip(Expr tensor, int64_t axis);
Expr indexSelect(Expr tensor, Expr indices, int64_t axis);
Expr indexSum(Expr tensor, Expr indices, int64_t axis, Index size);
/// `tensor` from `start` on along an axis of `size`. No gradient arrives around it.
Expr placed(Expr tensor, int64_t axis, Index start, Index size);

/// `map(gradient)`, for a linear map that takes only plain tensors. For a masked gradient, the
/// result is valid wherever a valid element reaches.
Expr throughLinear(Expr gradient, llvm::function_ref<Expr(Expr)> map);

} // namespace weft::ir
