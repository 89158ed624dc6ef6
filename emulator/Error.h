// Why a call is refused, or how a kernel went wrong.
#pragma once

// The library exports what cuda.h declares, and little else.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <sstream>
#include <string>

namespace weft::emulator {

/// Thrown inside the driver, and turned into a result where a call returns.
struct Error {
  CUresult code;
  std::string detail;
};

inline Error hostIsFull() { return {CUDA_ERROR_OUT_OF_MEMORY, "the host has too little"}; }

struct Address {
  uint64_t value;
  friend std::ostream &operator<<(std::ostream &out, Address address) {
    return out << "0x" << std::hex << address.value << std::dec;
  }
};

template <typename... Parts>
std::string join(const Parts &...parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

template <typename... Parts>
[[noreturn]] void refuse(CUresult code, const Parts &...parts) {
  throw Error{code, join(parts...)};
}

} // namespace weft::emulator
