// What compiled arithmetic may do that a CPU's direct algorithms may not.
#pragma once

namespace weft {

struct Leeway {
  bool gpu = false;
  /// Only with `gpu`.
  bool tf32 = false;
  bool winograd = false;
  /// bf16 dot products, which take subnormal numbers for 0.
  bool pairs = false;
};

} // namespace weft
