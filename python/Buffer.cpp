// The class Buffer, which holds the elements of a weft.Tensor.
#include "Arrays.h"
#include "Calls.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace weft::python {

void defineBuffer(nb::module_ &module) {
  auto tuple = [](const std::vector<int64_t> &numbers) { return nb::tuple(nb::cast(numbers)); };
  nb::class_<Buffer>(module, "Buffer")
      .def_static("borrow", [](nb::handle object) { return borrow(object, Loan::Lasting); })
      .def_prop_ro("dtype", [](const Buffer &self) { return numPyDType(self.view.dtype); })
      .def_prop_ro("shape", [=](const Buffer &self) { return tuple(self.view.shape); })
      .def_prop_ro("strides", [=](const Buffer &self) { return tuple(self.view.strides); })
      .def_prop_ro("device", [](const Buffer &self) { return self.view.device.name; })
      .def_prop_ro("address",
                   [](const Buffer &self) { return reinterpret_cast<uintptr_t>(self.view.data); })
      .def_ro("writable", &Buffer::isWritable)
      .def("numpy", toNumPy)
      .def("dlpack", toDLPack)
      .def("copy_to", [](const Buffer &self, const std::string &device) {
        return Buffer(released([&] { return Array::copyOf(self.view, Device(device)); }));
      });
  module.def("set_tensor_type", [](nb::handle type) { tensorType = type.inc_ref(); });
}

} // namespace weft::python
