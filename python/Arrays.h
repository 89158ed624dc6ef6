// Between Python's arrays and Weft's. Everything here needs the GIL, and throws Error.
#pragma once

#include "weft/Array.h"

#include <nanobind/nanobind.h>

namespace weft::python {

/// Once, before anything else here.
void importNumPy();

/// Elements, and what keeps them alive: a Python object, or an Array.
struct Buffer {
  Buffer(ArrayView view, nanobind::object owner, bool isWritable)
      : view(std::move(view)), owner(std::move(owner)), isWritable(isWritable) {}
  explicit Buffer(Array own) : view(own), array(std::move(own)) {}

  MutableArrayView writable() const;

  /// Has a stride for each axis.
  ArrayView view;
  nanobind::object owner;
  std::optional<Array> array;
  bool isWritable = true;
};

enum class Loan {
  /// The owner will not be resized or given other memory meanwhile. This is faster.
  ForOneCall,
  Lasting,
};

/// The memory of a Buffer, a NumPy array or scalar, or anything with `__dlpack__`. It copies only a
/// NumPy array whose bytes are swapped, or whose strides are no multiples of its elements' size.
Buffer borrow(nanobind::handle object, Loan loan);
/// The same for a PyTorch tensor, whatever its place in autograd.
Buffer borrowTorch(nanobind::handle tensor);

/// weft.Tensor, once Python has defined it. Its `_data` and `_mask` are Buffers.
inline nanobind::handle tensorType;
bool isMaskedArray(nanobind::handle object);

/// A NumPy array over the memory of a Buffer object, which it keeps alive.
nanobind::object toNumPy(nanobind::handle buffer);
/// The same as an object with `__dlpack__`.
nanobind::object toDLPack(nanobind::handle buffer);

nanobind::object numPyDType(DType dtype);
/// Of a NumPy dtype.
DType dtypeOf(nanobind::handle descriptor);

} // namespace weft::python
