// Ops that compute each element by itself. Elementwise.def lists them.
//
// Each has an in-place form: `add_(x, y)` makes the handle `x` stand for the result, and leaves its
// copies and views as they were. As in PyTorch, the result must have the shape of `x`, and is
// converted to its dtype, which may not be of a lower category (bool, integer, float, complex).
#pragma once

#include "weft/ops/Operand.h"

namespace weft {

/// Where the result of several masked operands is valid. A plain operand takes the other's mask.
enum class Masks {
  Same,         ///< Where they are. Masks that differ are an error when the graph runs.
  Intersection, ///< Where all are.
  Union,        ///< Where either is. The masked side counts as the op's identity.
};

struct BinaryOptions {
  Masks masks = Masks::Same;
};

struct AddOptions {
  /// Multiplies the second operand.
  double alpha = 1;
  Masks masks = Masks::Same;
};

/// With `None`, integers are divided as f32.
enum class RoundingMode { None, Trunc, Floor };

struct DivOptions {
  RoundingMode roundingMode = RoundingMode::None;
  Masks masks = Masks::Same;
};

struct LogitOptions {
  /// Clamps the input to [eps, 1 - eps].
  std::optional<double> eps = {};
};

/// What takes the place of each. By default 0, and the dtype's largest and lowest finite numbers.
struct NanToNumOptions {
  std::optional<double> nan = {};
  std::optional<double> posinf = {};
  std::optional<double> neginf = {};
};

struct PolygammaOptions {
  /// Which derivative of digamma: from 1 to 8.
  int64_t order = 1;
};

struct RoundOptions {
  int64_t decimals = 0;
};

#define WEFT_UNARY(function, op)                                                                   \
  WEFT_EXPORT Tensor function(const Operand &x);                                                   \
  WEFT_EXPORT Tensor &function##_(Tensor &x, Caller caller = Caller::current());
#define WEFT_UNARY_WITH(function, op, Options)                                                     \
  WEFT_EXPORT Tensor function(const Operand &x, const Options &options = {});                      \
  WEFT_EXPORT Tensor &function##_(Tensor &x, const Options &options = {},                          \
                                  Caller caller = Caller::current());
#define WEFT_BINARY(function, op, Options)                                                         \
  WEFT_EXPORT Tensor function(const Operand &x, const Operand &y, const Options &options = {});    \
  WEFT_EXPORT Tensor &function##_(Tensor &x, const Operand &y, const Options &options = {});
#include "weft/ops/Elementwise.def"

/// Either bound may be left out: `clamp(x, 0)`, `clamp(x, {}, 6)`.
WEFT_EXPORT Tensor clamp(const Operand &x, const std::optional<Operand> &min,
                         const std::optional<Operand> &max = {}, const BinaryOptions &options = {});
WEFT_EXPORT Tensor &clamp_(Tensor &x, const std::optional<Operand> &min,
                           const std::optional<Operand> &max = {},
                           const BinaryOptions &options = {}, Caller caller = Caller::current());
WEFT_EXPORT Tensor clip(const Operand &x, const std::optional<Operand> &min,
                        const std::optional<Operand> &max = {}, const BinaryOptions &options = {});
WEFT_EXPORT Tensor &clip_(Tensor &x, const std::optional<Operand> &min,
                          const std::optional<Operand> &max = {}, const BinaryOptions &options = {},
                          Caller caller = Caller::current());

/// Valid where the condition is, and the operand that it chooses. It has no in-place form.
WEFT_EXPORT Tensor where(const Tensor &condition, const Operand &x, const Operand &y);

inline Tensor operator+(const Operand &x) { return positive(x); }
inline Tensor operator-(const Operand &x) { return neg(x); }
inline Tensor operator~(const Operand &x) { return bitwiseNot(x); }

inline Tensor operator+(const Operand &x, const Operand &y) { return add(x, y); }
inline Tensor operator-(const Operand &x, const Operand &y) { return sub(x, y); }
inline Tensor operator*(const Operand &x, const Operand &y) { return mul(x, y); }
/// Never truncates: integers give f32.
inline Tensor operator/(const Operand &x, const Operand &y) { return div(x, y); }
/// Has the divisor's sign, as in PyTorch. `fmod` has the dividend's.
inline Tensor operator%(const Operand &x, const Operand &y) { return remainder(x, y); }
inline Tensor operator&(const Operand &x, const Operand &y) { return bitwiseAnd(x, y); }
inline Tensor operator|(const Operand &x, const Operand &y) { return bitwiseOr(x, y); }
inline Tensor operator^(const Operand &x, const Operand &y) { return bitwiseXor(x, y); }
inline Tensor operator<<(const Operand &x, const Operand &y) { return bitwiseLeftShift(x, y); }
inline Tensor operator>>(const Operand &x, const Operand &y) { return bitwiseRightShift(x, y); }

inline Tensor operator==(const Operand &x, const Operand &y) { return eq(x, y); }
inline Tensor operator!=(const Operand &x, const Operand &y) { return ne(x, y); }
inline Tensor operator<(const Operand &x, const Operand &y) { return lt(x, y); }
inline Tensor operator<=(const Operand &x, const Operand &y) { return le(x, y); }
inline Tensor operator>(const Operand &x, const Operand &y) { return gt(x, y); }
inline Tensor operator>=(const Operand &x, const Operand &y) { return ge(x, y); }

inline Tensor &operator+=(Tensor &x, const Operand &y) { return add_(x, y); }
inline Tensor &operator-=(Tensor &x, const Operand &y) { return sub_(x, y); }
inline Tensor &operator*=(Tensor &x, const Operand &y) { return mul_(x, y); }
inline Tensor &operator/=(Tensor &x, const Operand &y) { return div_(x, y); }
inline Tensor &operator%=(Tensor &x, const Operand &y) { return remainder_(x, y); }
inline Tensor &operator&=(Tensor &x, const Operand &y) { return bitwiseAnd_(x, y); }
inline Tensor &operator|=(Tensor &x, const Operand &y) { return bitwiseOr_(x, y); }
inline Tensor &operator^=(Tensor &x, const Operand &y) { return bitwiseXor_(x, y); }
inline Tensor &operator<<=(Tensor &x, const Operand &y) { return bitwiseLeftShift_(x, y); }
inline Tensor &operator>>=(Tensor &x, const Operand &y) { return bitwiseRightShift_(x, y); }

} // namespace weft
