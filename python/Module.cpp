// The module weft._native. Its types are in weft/_native.pyi.
#include "Arrays.h"
#include "Calls.h"

#include <nanobind/stl/string.h>

namespace nb = nanobind;

namespace weft::python {

static void defineError(nb::module_ &module) {
  nb::object type = checked(PyErr_NewExceptionWithDoc(
      "weft.Error",
      "A graph, a file or an argument is wrong, memory ran out, or a GPU is missing or has failed.",
      PyExc_RuntimeError, nullptr));
  module.attr("Error") = type;
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error &error) {
          PyErr_SetObject(static_cast<PyObject *>(type), decode(error.message).ptr());
        }
      },
      type.release().ptr());
}

static void defineOptions(nb::module_ &module) {
  auto make = [](CompileOptions *self, int threads, std::string target, bool fuse,
                 std::string device, bool tf32, bool precise, bool cache) {
    new (self) CompileOptions{.target = std::move(target),
                              .fuse = fuse,
                              .threads = threads,
                              .device = std::move(device),
                              .tf32 = tf32,
                              .precise = precise};
    self->cache = cache;
    self->interrupted = WithoutGil::isInterrupted;
  };
  nb::class_<CompileOptions>(module, "Options")
      .def("__init__", make, nb::kw_only(), nb::arg("threads") = 0, nb::arg("target") = "host",
           nb::arg("fuse") = true, nb::arg("device") = "", nb::arg("tf32") = false,
           nb::arg("precise") = false, nb::arg("cache") = true);
}

} // namespace weft::python

NB_MODULE(_native, module) {
  using namespace weft::python;
  // A daemon thread, or another library, may rightly hold a Model when Python exits.
  nb::set_leak_warnings(false);
  importNumPy();
  defineError(module);
  defineOptions(module);
  defineBuffer(module);
  defineGraph(module);
  defineOps(module);
  defineProgram(module);
  defineModel(module);
}
