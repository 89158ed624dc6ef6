#include "DLPack.h"

#include "Calls.h"

#include <nanobind/ndarray.h>

#include <array>

namespace nb = nanobind;

namespace weft::python {
namespace {

using Code = nb::dlpack::dtype_code;

/// In the order of DType.
constexpr Code codes[] = {Code::Bool,   Code::Int,   Code::Int,   Code::Int,     Code::Int,
                          Code::UInt,   Code::UInt,  Code::UInt,  Code::UInt,    Code::Float,
                          Code::Bfloat, Code::Float, Code::Float, Code::Complex, Code::Complex};

/// The start of DLPackExchangeAPI, in version 1 of dlpack.h.
struct ExchangeApi {
  uint32_t major, minor;
  void *older, *allocate, *managedFromObject, *managedToObject;
  int (*describe)(void *object, nb::dlpack::dltensor *out);
};

nb::dlpack::dtype spell(DType dtype) {
  return {static_cast<uint8_t>(codes[static_cast<int>(dtype)]),
          static_cast<uint8_t>(8 * bytesOf(dtype)), 1};
}

DType dtypeOf(nb::dlpack::dtype type) {
  for (int i = std::ssize(codes); i-- > 0;)
    if (static_cast<uint8_t>(codes[i]) == type.code && spell(static_cast<DType>(i)) == type)
      return static_cast<DType>(i);
  throw Error{"expected a dtype that Weft has, got DLPack type code " + std::to_string(type.code) +
              " with " + std::to_string(type.bits) + " bits"};
}

Device deviceOf(nb::dlpack::device device) {
  if (device.device_type == nb::device::cpu::value ||
      device.device_type == nb::device::cuda_host::value)
    return {};
  if (device.device_type == nb::device::cuda::value)
    return Device("cuda:" + std::to_string(device.device_id));
  throw Error{"expected a tensor on the CPU or a CUDA GPU, got one on DLPack device type " +
              std::to_string(device.device_type)};
}

ArrayView viewOf(const nb::dlpack::dltensor &tensor) {
  return {static_cast<char *>(tensor.data) + tensor.byte_offset,
          dtypeOf(tensor.dtype),
          {tensor.shape, tensor.shape + tensor.ndim},
          {tensor.strides, tensor.strides + tensor.ndim},
          deviceOf(tensor.device)};
}

/// Null but for PyTorch's own two classes: a subclass may keep its elements elsewhere.
const ExchangeApi *exchangeApiOf(nb::handle tensor) {
  static std::array<nb::handle, 2> types;
  static const ExchangeApi *api = nullptr;
  if (!types[0]) {
    nb::handle torch = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
    if (!torch || !nb::hasattr(torch, "nn"))
      return nullptr;
    types = {nb::object(torch.attr("Tensor")).release(),
             nb::object(torch.attr("nn").attr("Parameter")).release()};
    nb::object capsule = nb::getattr(types[0], "__dlpack_c_exchange_api__", nb::none());
    if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api"))
      api = static_cast<ExchangeApi *>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    if (api && (api->major != 1 || !api->describe))
      api = nullptr;
  }
  return tensor.type().is(types[0]) || tensor.type().is(types[1]) ? api : nullptr;
}

/// Nothing where `__dlpack__` must do it, or say why not.
std::optional<Buffer> describe(nb::handle tensor, const ExchangeApi &api) {
  static const nb::handle isNeg = PyUnicode_InternFromString("is_neg"),
                          isConj = PyUnicode_InternFromString("is_conj");
  auto says = [&](nb::handle method) {
    return checked(PyObject_CallMethodNoArgs(tensor.ptr(), method.ptr())).is(Py_True);
  };
  nb::dlpack::dltensor description;
  if (says(isNeg) || api.describe(tensor.ptr(), &description) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  if ((description.ndim > 0 && !description.strides) ||
      (description.dtype.code == static_cast<uint8_t>(Code::Complex) && says(isConj)))
    return std::nullopt;
  return Buffer(viewOf(description), nb::borrow(tensor), /*isWritable=*/true);
}

nb::object capsuleOf(nb::handle tensor, bool &isWritable) {
  try {
    nb::object own = nb::borrow(tensor);
    // PyTorch negates lazily, and DLPack would hand over the values without the sign.
    if (nb::hasattr(own, "resolve_neg"))
      own = own.attr("resolve_conj")().attr("resolve_neg")();
    isWritable = own.is(tensor);
    bool isOnGpu = nb::hasattr(own, "__dlpack_device__") &&
                   own.attr("__dlpack_device__")()[0].equal(nb::int_(nb::device::cuda::value));
    // The producer makes the legacy default stream, which DLPack numbers 1, wait for its work.
    return isOnGpu ? own.attr("__dlpack__")(nb::arg("stream") = 1) : own.attr("__dlpack__")();
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_Exception))
      throw;
    throw Error{"expected a tensor that can be shared, got one that says: " +
                textOf(error.value())};
  }
}

} // namespace

Buffer borrowByDLPack(nb::handle tensor, Loan loan) {
  static const nb::handle requiresGrad = PyUnicode_InternFromString("requires_grad");
  if (const ExchangeApi *api = loan == Loan::ForOneCall ? exchangeApiOf(tensor) : nullptr;
      api && nb::getattr(tensor, requiresGrad).is(Py_False))
    if (std::optional<Buffer> quick = describe(tensor, *api);
        quick && quick->view.device == Device())
      return *std::move(quick);

  if (nb::hasattr(tensor, "get_mask")) // PyTorch's MaskedTensor would share no data.
    throw Error{"expected a plain tensor, got a masked one; call its to_tensor()"};
  bool isWritable = false;
  auto held = std::make_unique<nb::ndarray<nb::ro>>();
  if (!nb::try_cast(capsuleOf(tensor, isWritable), *held, /*convert=*/false))
    throw Error{"expected a DLPack capsule from " + textOf(nb::inst_name(tensor))};
  ArrayView view{held->data(),
                 dtypeOf(held->dtype()),
                 {held->shape_ptr(), held->shape_ptr() + held->ndim()},
                 {held->stride_ptr(), held->stride_ptr() + held->ndim()},
                 deviceOf({held->device_type(), held->device_id()})};
  nb::capsule owner(held.release(),
                    [](void *array) noexcept { delete static_cast<nb::ndarray<nb::ro> *>(array); });
  return {std::move(view), std::move(owner), isWritable};
}

Buffer borrowTorch(nb::handle tensor) {
  if (const ExchangeApi *api = exchangeApiOf(tensor))
    if (std::optional<Buffer> quick = describe(tensor, *api))
      return *std::move(quick);
  return borrow(nb::hasattr(tensor, "detach") ? tensor.attr("detach")() : nb::borrow(tensor),
                Loan::Lasting);
}

nb::object toDLPack(nb::handle buffer) {
  const Buffer &own = nb::cast<const Buffer &>(buffer);
  const ArrayView &view = own.view;
  std::string_view name = view.device.name;
  if (name.starts_with("cuda-emulated"))
    throw nb::buffer_error("memory on an emulated GPU cannot be shared; call cpu() first");
  bool isOnGpu = name.starts_with("cuda:");
  std::vector<size_t> shape(view.shape.begin(), view.shape.end());
  auto share = [&]<typename... Traits> {
    return nb::cast(nb::ndarray<nb::array_api, Traits...>(
        const_cast<void *>(view.data), shape.size(), shape.data(), buffer, view.strides.data(),
        spell(view.dtype), isOnGpu ? nb::device::cuda::value : nb::device::cpu::value,
        isOnGpu ? std::stoi(view.device.name.substr(name.find(':') + 1)) : 0));
  };
  return own.isWritable ? share.operator()<>() : share.operator()<nb::ro>();
}

} // namespace weft::python
