// Which file goes with which of a graph's parameters.
#pragma once

#include "weft/Executable.h"

namespace weft::cli {

/// The parameter that a NAME=FILE argument names, or null. A name may itself hold '=' or '/', so
/// the longest that matches wins.
const Parameter *parameterNamedIn(const std::string &argument,
                                  const std::vector<Parameter> &parameters);

/// Leaves the arguments that are for a model's own inputs, and gives those for what --vjp adds.
std::vector<std::string> takeCotangents(std::vector<std::string> &arguments,
                                        const std::vector<Parameter> &inputs);

/// A path for each parameter. NAME=FILE arguments go by name, and the others take the remaining
/// parameters in order. If all go by name and `mayOmit` is set, those left out have empty paths.
/// `side` is "input" or "output".
std::vector<std::string> bindFiles(const std::vector<std::string> &arguments,
                                   const std::vector<Parameter> &parameters, std::string_view side,
                                   bool mayOmit = false);

} // namespace weft::cli
