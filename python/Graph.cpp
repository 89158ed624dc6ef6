// The classes Graph, Value and SizeValue, and what is made of a whole graph but for a Program.
#include "Convert.h"
#include "weft/Library.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace weft::python {
namespace {

template <typename T>
T orThrow(Result<T> result) {
  if (!result)
    throw Error(result.error());
  return *std::move(result);
}

/// Builds with no location, and throws any mistake.
template <typename Build>
Tensor built(Build build) {
  Origin nowhere("");
  Tensor tensor = build();
  if (Status status = tensor.status(); !status)
    throw Error(status.error());
  return tensor;
}

/// `like`, unless it is None, is an array that has the layout to declare.
ParameterOptions placed(const std::string &device, nb::handle like) {
  ParameterOptions options;
  if (!like.is_none())
    options = orThrow(ParameterOptions::like(borrowTorch(like).view));
  options.device = Device(device);
  return options;
}

Tensor input(Graph &graph, nb::handle name, nb::handle dtype, nb::handle shape, bool isMasked,
             const std::string &device, nb::handle like) {
  return built([&] {
    return (graph.*(isMasked ? &Graph::maskedInput : &Graph::input))(
        textOf(name), dtypeOf(dtype), convert(shape, As<List<Dim>>()), placed(device, like),
        Caller());
  });
}

void output(Graph &graph, nb::handle name, const Tensor &value, const std::string &device,
            std::vector<int32_t> order) {
  Origin nowhere("");
  graph.output(textOf(name), value, {.order = std::move(order), .device = Device(device)});
}

nb::str describe(const Graph &graph, const CompileOptions &options,
                 const std::vector<const Buffer *> &buffers, bool asPicture) {
  std::vector<ArrayView> views;
  views.reserve(buffers.size());
  for (const Buffer *buffer : buffers)
    views.push_back(buffer->view);
  return decode(released([&] { return (asPicture ? draw : explain)(graph, options, views); }));
}

/// Gives `write` each piece of the library, and returns the header.
nb::bytes library(const Graph &graph, nb::handle name, nb::handle kind, nb::handle soname,
                  const CompileOptions &compile, const nb::callable &write) {
  LibraryOptions options{.name = textOf(name),
                         .kind = choose<LibraryOptions::Kind>(kind, {".so", ".a", ".o"}),
                         .target = compile.target,
                         .fuse = compile.fuse,
                         .device = compile.device,
                         .tf32 = compile.tf32,
                         .precise = compile.precise,
                         .soname = textOf(soname)};
  options.interrupted = compile.interrupted;
  Library made = released([&] { return compileLibrary(graph, options); });
  for (std::string_view piece : made.pieces)
    write(nb::bytes(piece.data(), piece.size()));
  return nb::bytes(made.header.data(), made.header.size());
}

} // namespace

void defineGraph(nb::module_ &module) {
  nb::class_<Size> size(module, "SizeValue");
  nb::class_<Tensor>(module, "Value")
      .def_prop_ro("dtype", [](const Tensor &self) { return numPyDType(self.dtype()); })
      .def_prop_ro("shape", [](const Tensor &self) { return nb::tuple(nb::cast(self.shape())); })
      .def_prop_ro("is_masked", &Tensor::isMasked);
  nb::class_<Graph>(module, "Graph")
      .def(nb::init())
      .def("input", input, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("constant",
           [](Graph &self, const Buffer &buffer) {
             return built([&] { return self.constant(buffer.view); });
           })
      .def("from_size",
           [](Graph &self, nb::handle size) {
             return built([&] { return self.fromSize(convert(size, As<Size>())); });
           })
      .def("iota",
           [](Graph &self, nb::handle shape, int64_t axis) {
             return built([&] { return self.iota(convert(shape, As<List<Size>>()), axis); });
           })
      .def("output", output)
      .def("text", [](const Graph &self) { return decode(released([&] { return self.text(); })); })
      .def("describe", describe)
      .def("library", library);
}

} // namespace weft::python
