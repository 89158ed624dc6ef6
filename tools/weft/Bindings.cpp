#include "Bindings.h"

#include "Failure.h"

#include <algorithm>

namespace weft::cli {
namespace {

std::string listNames(const std::vector<Parameter> &parameters) {
  std::string names;
  for (const Parameter &parameter : parameters)
    names += (names.empty() ? "'" : ", '") + parameter.name + "'";
  return names.empty() ? "none" : names;
}

std::string hintForMasked(const std::vector<Parameter> &parameters, std::string_view side) {
  auto data = std::ranges::find(parameters, Parameter::Role::Data, &Parameter::role);
  return data == parameters.end() ? ""
                                  : "; the masked " + std::string(side) + " '" + data->name +
                                        "' is two files, its data and then its mask";
}

} // namespace

const Parameter *parameterNamedIn(const std::string &argument,
                                  const std::vector<Parameter> &parameters) {
  const Parameter *best = nullptr;
  for (const Parameter &parameter : parameters)
    if (argument.starts_with(parameter.name + "=") &&
        (!best || parameter.name.size() > best->name.size()))
      best = &parameter;
  return best;
}

std::vector<std::string> takeCotangents(std::vector<std::string> &arguments,
                                        const std::vector<Parameter> &inputs) {
  auto isNamed = [&](const std::string &argument) { return parameterNamedIn(argument, inputs); };
  int64_t unnamed = std::ssize(inputs) - std::ranges::count_if(arguments, isNamed);
  std::vector<std::string> own, cotangents;
  for (const std::string &argument : arguments) {
    bool isOwn =
        isNamed(argument) || (argument.find(".grad=") == std::string::npos && unnamed-- > 0);
    (isOwn ? own : cotangents).push_back(argument);
  }
  arguments = own;
  return cotangents;
}

std::vector<std::string> bindFiles(const std::vector<std::string> &arguments,
                                   const std::vector<Parameter> &parameters, std::string_view side,
                                   bool mayOmit) {
  std::vector<std::string> paths(parameters.size()), unnamed;
  for (const std::string &argument : arguments) {
    const Parameter *parameter = parameterNamedIn(argument, parameters);
    std::string path = argument.substr(parameter ? parameter->name.size() + 1 : 0);
    size_t equals = argument.find('=');
    if (path.empty())
      fail("expected a file for an ", side, ", got '", argument, "'");
    if (parameter) {
      std::string &slot = paths[parameter - parameters.data()];
      if (!slot.empty())
        fail("expected one file for ", side, " '", parameter->name, "', got ", slot, " and ", path);
      slot = path;
    } else if (equals < argument.find('/')) {
      fail("expected the name of an ", side, " (", listNames(parameters), "), got '",
           argument.substr(0, equals), "'; for a file of that name, write ./", argument);
    } else {
      unnamed.push_back(path);
    }
  }
  if (arguments.size() != parameters.size() && !(mayOmit && unnamed.empty()))
    fail("expected ", parameters.size(), " ", side, parameters.size() == 1 ? " file (" : " files (",
         listNames(parameters), "), got ", arguments.size(), hintForMasked(parameters, side));
  for (const std::string &path : unnamed)
    *std::ranges::find(paths, "") = path;
  return paths;
}

} // namespace weft::cli
