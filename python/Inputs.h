// The arguments and results of a Model's call. Needs the GIL, and throws Error.
#pragma once

#include "Arrays.h"
#include "weft/Executable.h"

namespace weft::python {

/// Views that are valid while this object lives: one for a plain argument, and two for a masked
/// one.
class Inputs {
public:
  Inputs(const nanobind::args &arguments, const std::vector<Parameter> &parameters);

  const std::vector<ArrayView> &views() const { return viewList; }

private:
  void add(nanobind::handle array);

  std::vector<ArrayView> viewList;
  std::vector<nanobind::object> owners;
};

/// NumPy arrays that take over the results' memory. Data and its mask become one MaskedArray.
nanobind::list toNumPy(std::vector<Array> results, const std::vector<Parameter> &parameters);

} // namespace weft::python
