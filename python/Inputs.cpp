#include "Inputs.h"

#include "Calls.h"

#include <algorithm>

namespace nb = nanobind;

namespace weft::python {

static constexpr const char *maskedForms = "a numpy.ma.MaskedArray or a tuple (data, mask)";

static nb::object fromNumPy(const char *name) { return nb::module_::import_("numpy").attr(name); }
static nb::object fromMa(const char *name) { return nb::module_::import_("numpy.ma").attr(name); }

static void checkCount(size_t given, const std::vector<Parameter> &parameters) {
  size_t masks = std::ranges::count(parameters, Parameter::Role::Mask, &Parameter::role);
  size_t expected = parameters.size() - masks;
  if (given != expected)
    throw Error{"expected " + std::to_string(expected) + (expected == 1 ? " input" : " inputs") +
                ", got " + std::to_string(given) +
                (masks ? std::string("; a masked input is one argument, ") + maskedForms : "")};
}

static nb::tuple dataAndMask(nb::handle argument) {
  if (nb::isinstance<nb::tuple>(argument)) {
    auto pair = nb::borrow<nb::tuple>(argument);
    if (pair.size() != 2)
      throw Error{"expected a tuple (data, mask), got one of " + std::to_string(pair.size())};
    return pair;
  }
  if (argument.type().is(tensorType) && !argument.attr("_validity").is_none())
    return nb::make_tuple(argument.attr("_elements"), argument.attr("_validity"));
  if (!isMaskedArray(argument))
    throw Error{std::string("expected ") + maskedForms + ", got " +
                textOf(nb::inst_name(argument))};
  dtypeOf(argument.attr("dtype")); // A record's mask has no negation.
  // In numpy.ma, true means masked.
  return nb::make_tuple(fromNumPy("asarray")(argument),
                        fromNumPy("logical_not")(fromMa("getmaskarray")(argument)));
}

Inputs::Inputs(const nb::args &arguments, const std::vector<Parameter> &parameters) {
  checkCount(arguments.size(), parameters);
  viewList.reserve(parameters.size());
  owners.reserve(parameters.size());
  try {
    for (nb::handle argument : arguments) {
      if (parameters[viewList.size()].role == Parameter::Role::Plain)
        add(argument);
      else
        for (nb::handle part : dataAndMask(argument))
          add(part);
    }
  } catch (const Error &error) {
    throw Error{"input '" + parameters[viewList.size()].name + "': " + error.message};
  }
}

void Inputs::add(nb::handle array) {
  Buffer buffer = borrow(array, Loan::ForOneCall);
  viewList.push_back(std::move(buffer.view));
  owners.push_back(std::move(buffer.owner));
}

nb::list toNumPy(std::vector<Array> results, const std::vector<Parameter> &parameters) {
  auto share = [](Array &array) {
    return toNumPy(nb::cast(Buffer(std::move(array)), nb::rv_policy::move));
  };
  nb::list list;
  for (size_t i = 0; i < results.size(); ++i) {
    nb::object result = share(results[i]);
    if (parameters[i].role == Parameter::Role::Data) {
      nb::object mask = share(results[++i]);
      fromNumPy("logical_not")(mask, /*out=*/mask);
      result = fromMa("MaskedArray")(result, mask);
    }
    list.append(result);
  }
  return list;
}

} // namespace weft::python
