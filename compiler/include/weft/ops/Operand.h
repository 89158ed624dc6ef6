// An argument that may be a tensor or a number.
#pragma once

#include "weft/Graph.h"

#include <complex>
#include <variant>

namespace weft {

/// A Tensor or a number. It notes the caller, which an operator cannot do by itself.
///
/// As in PyTorch, a number changes the result's dtype only if it is of a higher category (bool,
/// integer, float, complex) than the tensors beside it.
struct Operand {
  Operand(Tensor tensor, Caller caller = Caller::current())
      : value(std::move(tensor)), caller(caller) {}
  template <std::same_as<bool> T>
  Operand(T number, Caller caller = Caller::current()) : value(number), caller(caller) {}
  template <std::signed_integral T>
  Operand(T number, Caller caller = Caller::current()) : value(int64_t{number}), caller(caller) {}
  template <std::unsigned_integral T>
    requires(!std::same_as<T, bool>)
  Operand(T number, Caller caller = Caller::current()) : value(uint64_t{number}), caller(caller) {}
  template <std::floating_point T>
  Operand(T number, Caller caller = Caller::current())
      : value(static_cast<double>(number)), caller(caller) {}
  template <std::floating_point T>
  Operand(std::complex<T> number, Caller caller = Caller::current())
      : value(std::complex<double>(number)), caller(caller) {}

  std::variant<Tensor, bool, int64_t, uint64_t, double, std::complex<double>> value;
  Caller caller;
};

} // namespace weft
