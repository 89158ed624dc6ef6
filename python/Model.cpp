// The class Model, which weft.load gives.
#include "Calls.h"
#include "Inputs.h"
#include "Specializations.h"
#include "weft/Weft.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace weft::python {
namespace {

/// Takes the inputs to their devices, with their strides, and brings the results back.
Result<std::vector<Array>> runOnHostArrays(const Executable &executable,
                                           std::vector<ArrayView> inputs) {
  auto about = [](const char *side, const Parameter &parameter, const Error &error) {
    return Error{side + (" '" + parameter.name + "': ") + error.message, error.kind};
  };
  std::vector<Array> copies;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Parameter &parameter = executable.inputs()[i];
    if (inputs[i].device == parameter.device)
      continue;
    Result<Array> copy = Array::copyOf(inputs[i], parameter.device);
    if (!copy)
      return about("input", parameter, copy.error());
    inputs[i] = copies.emplace_back(*std::move(copy));
  }
  Result<std::vector<Array>> results = executable.run(inputs);
  for (size_t i = 0; results && i < results->size(); ++i) {
    Result<Array> onHost = (*results)[i].to(Device());
    if (!onHost)
      return about("output", executable.outputs()[i], onHost.error());
    (*results)[i] = *std::move(onHost);
  }
  return results;
}

class Model {
public:
  Model(const Graph &graph, CompileOptions compileOptions)
      : options(std::move(compileOptions)),
        only(released([&] { return Compiled::of(graph, options); })) {}

  /// Compiles now, unless the graph depends on the arguments.
  Model(const OnnxModel &model, const OnnxModel::Bindings &bindings, CompileOptions compileOptions)
      : options(std::move(compileOptions)) {
    only = released([&]() -> Result<CompiledPtr> {
      Result<Graph> graph = model.graph(bindings);
      if (graph)
        return Compiled::of(*graph, options);
      return model.needs(bindings) ? Result(CompiledPtr()) : graph.error();
    });
    if (!only)
      specializations = std::make_unique<Specializations>(model, bindings);
  }

  nb::object call(const nb::args &arguments) const {
    Call call(*this, arguments);
    nb::list results = toNumPy(call.run(), call.compiled->executable.outputs());
    if (results.size() == 1)
      return results[0];
    return nb::tuple(results);
  }

  std::vector<Comparison> verify(const nb::args &arguments) const {
    Call call(*this, arguments);
    std::vector<Array> results = call.run();
    return released([&] {
      return weft::verify(call.compiled->executable, call.views(),
                          {results.begin(), results.end()});
    });
  }

  template <auto Describe>
  nb::str describe(const nb::args &arguments) const {
    if (arguments.empty()) {
      Graph graph =
          only ? only->graph
               : released([&] { return specializations->model.graph(specializations->given); });
      return decode(released([&] { return Describe(graph, options, {}); }));
    }
    Call call(*this, arguments);
    return decode(released([&] { return Describe(call.compiled->graph, options, call.views()); }));
  }

private:
  /// Some arguments, and the graph that takes them.
  struct Call {
    Call(const Model &model, const nb::args &arguments)
        : compiled(model.only), inputs(arguments, compiled ? compiled->executable.inputs()
                                                           : model.specializations->parameters) {
      if (compiled)
        return;
      unbound = inputs.views();
      compiled = released([&] { return model.specializations->choose(*unbound, model.options); });
    }

    const std::vector<ArrayView> &views() const { return unbound ? *unbound : inputs.views(); }
    std::vector<Array> run() const {
      return released([&] { return runOnHostArrays(compiled->executable, views()); });
    }

    CompiledPtr compiled;
    Inputs inputs;
    std::optional<std::vector<ArrayView>> unbound;
  };

  CompileOptions options;
  // It has one of these two.
  CompiledPtr only;
  std::unique_ptr<Specializations> specializations;
};

/// With `onnx`, which holds a model's bytes, `name` only stands for the file in messages.
Model load(const nb::bytes &name, const std::optional<nb::bytes> &onnx,
           const std::map<std::string, int64_t> &sizes, const CompileOptions &options) {
  std::string path(name.c_str(), name.size());
  if (onnx) {
    std::string_view bytes(onnx->c_str(), onnx->size());
    return {released([&] { return OnnxModel::parse(bytes, path); }), {sizes}, options};
  }
  if (OnnxModel::hasExtension(path))
    return {released([&] { return OnnxModel::load(path); }), {sizes}, options};
  if (!sizes.empty())
    throw Error{path + ": only the sizes of an ONNX model can be fixed"};
  return {released([&] { return Graph::load(path); }), options};
}

void defineComparison(nb::module_ &module) {
  auto name = [](const Comparison &self) { return decode(self.name); };
  auto worstIndex = [](const Comparison &self) { return nb::tuple(nb::cast(self.worstIndex)); };
  nb::class_<Comparison>(module, "Comparison",
                         "How one output compares with the reference interpreter's. The error, "
                         "tolerance and values are those of the worst element.")
      .def_prop_ro("name", name)
      .def_ro("passed", &Comparison::passed)
      .def_ro("mismatches", &Comparison::mismatches)
      .def_ro("undecided", &Comparison::undecided)
      .def_ro("max_error", &Comparison::maxError)
      .def_ro("tolerance", &Comparison::tolerance)
      .def_prop_ro("worst_index", worstIndex)
      .def_ro("expected", &Comparison::expected)
      .def_ro("actual", &Comparison::actual)
      .def("__repr__", [](nb::handle self) {
        return nb::str("Comparison(name={0.name!r}, passed={0.passed}, mismatches={0.mismatches}, "
                       "undecided={0.undecided}, max_error={0.max_error}, "
                       "tolerance={0.tolerance}, worst_index={0.worst_index}, "
                       "expected={0.expected}, actual={0.actual})")
            .format(self);
      });
}

} // namespace

void defineModel(nb::module_ &module) {
  defineComparison(module);
  nb::class_<Model>(module, "Model",
                    "A compiled graph, from weft.load. Many threads may call it at once.")
      .def("__call__", &Model::call,
           "Runs the graph on NumPy arrays or tensors, which are read in place, or "
           "copied with their strides to the GPU that takes them. Gives a new NumPy array, or a "
           "tuple of them.\n\n"
           "A masked input is a numpy.ma.MaskedArray, or a tuple (data, mask) whose bool mask is "
           "true where the data is valid, and may broadcast. A masked output is a "
           "numpy.ma.MaskedArray with 0 under its mask.")
      .def("verify", &Model::verify,
           "Runs the graph, and compares each output with the reference interpreter's. A masked "
           "output x has two comparisons, x and x.mask.")
      .def("explain", &Model::describe<explain>,
           "Says which ops share a kernel, and what is stored and why. Arrays, if given, supply "
           "the dynamic sizes and the layouts.")
      .def("draw", &Model::describe<draw>, "As explain, but gives a picture in SVG.");
  module.def("load", load, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
}

} // namespace weft::python
