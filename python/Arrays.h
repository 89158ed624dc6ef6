// Between Python's arrays and Weft's. Everything here needs the GIL.
#pragma once

#include "weft/Executable.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

namespace weft::python {

/// Once, before anything else here.
void importNumPy();

/// Views of a call's arguments, valid while this object lives: one for a plain argument, and two
/// for a masked one. Throws Error.
class Inputs {
public:
  Inputs(const nanobind::args &arguments, const std::vector<Parameter> &parameters);

  const std::vector<ArrayView> &views() const { return viewList; }

private:
  nanobind::tuple dataAndMask(nanobind::handle argument);
  ArrayView viewOf(nanobind::handle argument);
  ArrayView viewOfNumPy(nanobind::handle argument);
  ArrayView viewOfDLPack(nanobind::handle argument);

  std::vector<ArrayView> viewList;
  std::vector<nanobind::object> copies;
  std::vector<nanobind::ndarray<nanobind::ro>> borrowed;
};

/// NumPy arrays that take over the results' memory. Data and its mask become one MaskedArray.
nanobind::list toNumPy(std::vector<Array> results, const std::vector<Parameter> &parameters);

} // namespace weft::python
