// NumPy's own C API is used for its arrays, because neither DLPack nor the buffer protocol carries
// ml_dtypes.bfloat16, and both cost more than a small graph's whole call.
#include "Arrays.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>

namespace nb = nanobind;

namespace weft::python {
namespace {

using Code = nb::dlpack::dtype_code;

constexpr const char *maskedForms = "a numpy.ma.MaskedArray or a tuple (data, mask)";

struct Spelling {
  int numpyNumber;
  char numpyKind;
  Code dlpackCode;
};

/// In the order of DType. The number of bfloat16 is given out when ml_dtypes is imported.
constexpr Spelling spellings[] = {
    {NPY_BOOL, 'b', Code::Bool},          {NPY_INT8, 'i', Code::Int},
    {NPY_INT16, 'i', Code::Int},          {NPY_INT32, 'i', Code::Int},
    {NPY_INT64, 'i', Code::Int},          {NPY_UINT8, 'u', Code::UInt},
    {NPY_UINT16, 'u', Code::UInt},        {NPY_UINT32, 'u', Code::UInt},
    {NPY_UINT64, 'u', Code::UInt},        {NPY_FLOAT16, 'f', Code::Float},
    {NPY_NOTYPE, '\0', Code::Bfloat},     {NPY_FLOAT32, 'f', Code::Float},
    {NPY_FLOAT64, 'f', Code::Float},      {NPY_COMPLEX64, 'c', Code::Complex},
    {NPY_COMPLEX128, 'c', Code::Complex},
};

template <typename Matches>
std::optional<DType> findDType(int64_t bytes, Matches matches) {
  for (size_t i = 0; i < std::size(spellings); ++i)
    if (matches(spellings[i]) && bytesOf(static_cast<DType>(i)) == bytes)
      return static_cast<DType>(i);
  return std::nullopt;
}

nb::object checked(void *newReference) {
  if (!newReference)
    throw nb::python_error();
  return nb::steal(static_cast<PyObject *>(newReference));
}

/// A new reference.
PyArray_Descr *descriptorOf(DType dtype) {
  if (dtype != DType::BF16)
    return PyArray_DescrFromType(spellings[static_cast<int>(dtype)].numpyNumber);
  nb::object type = nb::module_::import_("ml_dtypes").attr("bfloat16");
  return reinterpret_cast<PyArray_Descr *>(
      checked(PyArray_DescrFromTypeObject(type.ptr())).release().ptr());
}

std::string textOf(nb::handle object) { return nb::str(object).c_str(); }

DType dtypeOf(PyArrayObject *array) {
  PyArray_Descr *descriptor = PyArray_DESCR(array);
  if (!PyDataType_ISUSERDEF(descriptor)) {
    auto sameKind = [&](const Spelling &spelling) {
      return spelling.numpyKind == descriptor->kind;
    };
    if (std::optional<DType> dtype = findDType(PyArray_ITEMSIZE(array), sameKind))
      return *dtype;
  } else if (std::string_view(descriptor->typeobj->tp_name) == "ml_dtypes.bfloat16") {
    return DType::BF16;
  }
  throw Error{"expected a dtype that Weft has, got " +
              textOf(reinterpret_cast<PyObject *>(descriptor))};
}

bool isReadableInPlace(PyArrayObject *array) {
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis)
    if (PyArray_DIM(array, axis) > 1 && PyArray_STRIDE(array, axis) % PyArray_ITEMSIZE(array) != 0)
      return false;
  return PyArray_ISNOTSWAPPED(array);
}

nb::object share(Array array) {
  int rank = static_cast<int>(array.shape().size());
  npy_intp strides[NPY_MAXDIMS];
  for (int axis = 0; axis < rank; ++axis)
    strides[axis] = array.strides()[axis] * bytesOf(array.dtype());
  nb::object result = checked(PyArray_NewFromDescr(&PyArray_Type, descriptorOf(array.dtype()), rank,
                                                   array.shape().data(), strides, array.data(),
                                                   NPY_ARRAY_WRITEABLE, nullptr));
  nb::capsule owner(new Array(std::move(array)),
                    [](void *pointer) noexcept { delete static_cast<Array *>(pointer); });
  if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject *>(result.ptr()),
                            owner.release().ptr()) < 0)
    throw nb::python_error();
  return result;
}

nb::object fromNumPy(const char *name) { return nb::module_::import_("numpy").attr(name); }
nb::object fromNumPyMa(const char *name) { return nb::module_::import_("numpy.ma").attr(name); }

bool isMaskedArray(nb::handle object) {
  return PyArray_Check(object.ptr()) && nb::isinstance(object, fromNumPyMa("MaskedArray"));
}

void checkCount(size_t given, const std::vector<Parameter> &parameters) {
  size_t masks = std::ranges::count(parameters, Parameter::Role::Mask, &Parameter::role);
  size_t expected = parameters.size() - masks;
  if (given != expected)
    throw Error{"expected " + std::to_string(expected) + (expected == 1 ? " input" : " inputs") +
                ", got " + std::to_string(given) +
                (masks ? std::string("; a masked input is one argument, ") + maskedForms : "")};
}

} // namespace

void importNumPy() {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
}

Inputs::Inputs(const nb::args &arguments, const std::vector<Parameter> &parameters) {
  checkCount(arguments.size(), parameters);
  viewList.reserve(parameters.size());
  try {
    for (nb::handle argument : arguments) {
      if (parameters[viewList.size()].role == Parameter::Role::Plain)
        viewList.push_back(viewOf(argument));
      else
        for (nb::handle part : dataAndMask(argument))
          viewList.push_back(viewOf(part));
    }
  } catch (const Error &error) {
    throw Error{"input '" + parameters[viewList.size()].name + "': " + error.message};
  }
}

nb::tuple Inputs::dataAndMask(nb::handle argument) {
  if (nb::isinstance<nb::tuple>(argument)) {
    auto pair = nb::borrow<nb::tuple>(argument);
    if (pair.size() != 2)
      throw Error{"expected a tuple (data, mask), got one of " + std::to_string(pair.size())};
    return pair;
  }
  if (!isMaskedArray(argument))
    throw Error{std::string("expected ") + maskedForms + ", got " +
                textOf(nb::inst_name(argument))};
  dtypeOf(reinterpret_cast<PyArrayObject *>(argument.ptr())); // A record's mask has no negation.
  // In numpy.ma, true means masked.
  nb::object valid = fromNumPy("logical_not")(fromNumPyMa("getmaskarray")(argument));
  return nb::borrow<nb::tuple>(
      copies.emplace_back(nb::make_tuple(fromNumPy("asarray")(argument), valid)));
}

ArrayView Inputs::viewOf(nb::handle argument) {
  if (PyArray_CheckExact(argument.ptr()))
    return viewOfNumPy(argument);
  if (PyArray_Check(argument.ptr())) {
    if (isMaskedArray(argument))
      throw Error{"expected a plain array, got a masked one; call its filled()"};
    return viewOfNumPy(argument);
  }
  if (PyArray_IsScalar(argument.ptr(), Generic))
    return viewOfNumPy(copies.emplace_back(checked(PyArray_FromScalar(argument.ptr(), nullptr))));
  if (nb::hasattr(argument, "get_mask")) // PyTorch's MaskedTensor would share no data.
    throw Error{"expected a plain tensor, got a masked one; call its to_tensor()"};
  if (nb::hasattr(argument, "__dlpack__"))
    return viewOfDLPack(argument);
  throw Error{"expected a NumPy array or a CPU tensor, got " + textOf(nb::inst_name(argument))};
}

ArrayView Inputs::viewOfNumPy(nb::handle argument) {
  auto *array = reinterpret_cast<PyArrayObject *>(argument.ptr());
  DType dtype = dtypeOf(array);
  if (!isReadableInPlace(array)) {
    copies.push_back(checked(PyArray_FromArray(array, descriptorOf(dtype), NPY_ARRAY_CARRAY_RO)));
    array = reinterpret_cast<PyArrayObject *>(copies.back().ptr());
  }
  const npy_intp *sizes = PyArray_DIMS(array), *strides = PyArray_STRIDES(array);
  int rank = PyArray_NDIM(array);
  ArrayView view{PyArray_DATA(array), dtype, {sizes, sizes + rank}, {strides, strides + rank}};
  for (int64_t &stride : view.strides)
    stride /= PyArray_ITEMSIZE(array);
  return view;
}

ArrayView Inputs::viewOfDLPack(nb::handle argument) {
  nb::object capsule;
  try {
    // PyTorch negates lazily, and DLPack would hand over the values without the sign.
    if (nb::hasattr(argument, "resolve_neg"))
      argument = copies.emplace_back(argument.attr("resolve_conj")().attr("resolve_neg")());
    capsule = argument.attr("__dlpack__")();
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_Exception))
      throw;
    throw Error{"expected a tensor that can be shared, got one that says: " +
                textOf(error.value())};
  }
  nb::ndarray<nb::ro> &tensor = borrowed.emplace_back();
  if (!nb::try_cast(capsule, tensor, /*convert=*/false))
    throw Error{"expected a DLPack capsule from " + textOf(nb::inst_name(argument))};
  if (tensor.device_type() != nb::device::cpu::value)
    throw Error{"expected a tensor on the CPU, got one on DLPack device type " +
                std::to_string(tensor.device_type())};
  nb::dlpack::dtype type = tensor.dtype();
  std::optional<DType> dtype = findDType(type.bits / 8, [&](const Spelling &spelling) {
    return static_cast<uint8_t>(spelling.dlpackCode) == type.code && type.lanes == 1;
  });
  if (!dtype)
    throw Error{"expected a dtype that Weft has, got DLPack type code " +
                std::to_string(type.code) + " with " + std::to_string(type.bits) + " bits"};
  return {tensor.data(),
          *dtype,
          {tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()},
          {tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim()}};
}

nb::list toNumPy(std::vector<Array> results, const std::vector<Parameter> &parameters) {
  nb::list list;
  for (size_t i = 0; i < results.size(); ++i) {
    nb::object result = share(std::move(results[i]));
    if (parameters[i].role == Parameter::Role::Data) {
      nb::object mask = share(std::move(results[++i]));
      fromNumPy("logical_not")(mask, /*out=*/mask);
      result = fromNumPyMa("MaskedArray")(result, mask);
    }
    list.append(result);
  }
  return list;
}

} // namespace weft::python
