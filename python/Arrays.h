// Between Python's arrays and Weft's. Everything here needs the GIL.
#pragma once

#include "weft/Executable.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

namespace weft::python {

/// Once, before anything else here.
void importNumPy();

/// Views of a call's arguments, valid while this object lives. Throws Error.
class Inputs {
public:
  Inputs(const nanobind::args &arguments, const std::vector<Parameter> &parameters);

  const std::vector<ArrayView> &views() const { return viewList; }

private:
  ArrayView viewOf(nanobind::handle argument);
  ArrayView viewOfNumPy(nanobind::handle argument);
  ArrayView viewOfDLPack(nanobind::handle argument);

  std::vector<ArrayView> viewList;
  std::vector<nanobind::object> copies;
  std::vector<nanobind::ndarray<nanobind::ro>> borrowed;
};

/// A NumPy array that shares the memory.
nanobind::object toNumPy(Array array);

} // namespace weft::python
