// Ops that cut one tensor into several, 65536 at most.
#pragma once

#include "weft/Graph.h"

#include <variant>

namespace weft {

/// A number, or a list. Braces always make a list: `{2}` is not `2`.
struct Cuts {
  template <std::integral T>
  Cuts(T number) : value(detail::saturate(number)) {}
  Cuts(std::initializer_list<Size> list) : value(List<Size>(list)) {}
  template <std::convertible_to<Size> T>
  Cuts(const std::vector<T> &list) : value(List<Size>(list)) {}

  std::variant<int64_t, List<Size>> value;
};

/// A list gives each part's size, and must add up to the axis's. A number gives the size of all
/// parts but the last, which may be shorter: the axis's size must then be static.
WEFT_EXPORT Tensors split(const Tensor &x, const Cuts &sizes, int64_t axis = 0,
                          Caller caller = Caller::current());

/// Parts of size ceil(size / chunks), so there may be fewer than `chunks`. For more than one chunk,
/// the axis's size must be static.
WEFT_EXPORT Tensors chunk(const Tensor &x, int64_t chunks, int64_t axis = 0,
                          Caller caller = Caller::current());

// In these three, a number asks for that many equal parts. A list gives the indices at which to
// cut, read as the ends of slices.

/// Along axis 1, or a vector's only one.
WEFT_EXPORT Tensors hsplit(const Tensor &x, const Cuts &cuts, Caller caller = Caller::current());
/// Along axis 0, for rank 2 or more.
WEFT_EXPORT Tensors vsplit(const Tensor &x, const Cuts &cuts, Caller caller = Caller::current());
/// Along axis 2.
WEFT_EXPORT Tensors dsplit(const Tensor &x, const Cuts &cuts, Caller caller = Caller::current());

} // namespace weft
