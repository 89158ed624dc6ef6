// What ops do with the validity of their elements.
#pragma once

#include "compiler/reference/Interpreter.h"

namespace weft::reference {

inline bool isMasked(mlir::Value tensor) { return mlir::isa<ir::MaskedType>(tensor.getType()); }

inline Element under(Validity validity, Element x) {
  x.validity = validity;
  return x;
}

/// The validity that a bool stands for, and back.
inline Validity validityOf(const Element &flag) {
  return flag.bound != 0 ? Validity::Either : flag.integer ? Validity::Valid : Validity::Masked;
}
inline Element flagOf(Validity validity) {
  Element flag = fromNumber(DType::Bool, Integer(validity != Validity::Masked));
  flag.bound = validity == Validity::Either;
  return flag;
}

/// A plain element: x where `validity` holds, and `otherwise` elsewhere.
inline Element choose(Validity validity, const Element &x, const Element &otherwise) {
  Element taken = under(Validity::Valid, validity == Validity::Masked ? otherwise : x);
  if (validity == Validity::Either)
    taken.bound = std::max(taken.bound, distance(x, otherwise) + otherwise.bound);
  return taken;
}

inline Element orZero(const Element &x) { return choose(x.validity, x, {}); }

/// Any value at all, valid or not.
inline constexpr Element anything = {.bound = undecided, .validity = Validity::Either};

/// `mask` broadcasts to the data's shape.
Tensor joinMask(const Tensor &data, const Tensor &mask);
Tensor dataOf(const Tensor &x);
Tensor maskOf(const Tensor &x);

} // namespace weft::reference
