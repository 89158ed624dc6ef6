// NumPy's own C API is used for its arrays, because neither DLPack nor the buffer protocol carries
// ml_dtypes.bfloat16, and both cost more than a small graph's whole call.
#include "Arrays.h"

#include "Calls.h"
#include "DLPack.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

namespace nb = nanobind;

namespace weft::python {
namespace {

struct Spelling {
  int number;
  char kind;
};

/// In the order of DType. The number of bfloat16 is given out when ml_dtypes is imported.
constexpr Spelling spellings[] = {
    {NPY_BOOL, 'b'},    {NPY_INT8, 'i'},      {NPY_INT16, 'i'},      {NPY_INT32, 'i'},
    {NPY_INT64, 'i'},   {NPY_UINT8, 'u'},     {NPY_UINT16, 'u'},     {NPY_UINT32, 'u'},
    {NPY_UINT64, 'u'},  {NPY_FLOAT16, 'f'},   {NPY_NOTYPE, '\0'},    {NPY_FLOAT32, 'f'},
    {NPY_FLOAT64, 'f'}, {NPY_COMPLEX64, 'c'}, {NPY_COMPLEX128, 'c'},
};

/// A new reference.
PyArray_Descr *descriptorOf(DType dtype) {
  return reinterpret_cast<PyArray_Descr *>(numPyDType(dtype).release().ptr());
}

bool isReadableInPlace(PyArrayObject *array) {
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis)
    if (PyArray_DIM(array, axis) > 1 && PyArray_STRIDE(array, axis) % PyArray_ITEMSIZE(array) != 0)
      return false;
  return PyArray_ISNOTSWAPPED(array);
}

Buffer borrowNumPy(nb::object owner, bool isOriginal) {
  auto *array = reinterpret_cast<PyArrayObject *>(owner.ptr());
  DType dtype = dtypeOf(reinterpret_cast<PyObject *>(PyArray_DESCR(array)));
  if (!isReadableInPlace(array)) {
    owner = checked(PyArray_FromArray(array, descriptorOf(dtype), NPY_ARRAY_CARRAY_RO));
    array = reinterpret_cast<PyArrayObject *>(owner.ptr());
    isOriginal = false;
  }
  const npy_intp *sizes = PyArray_DIMS(array), *strides = PyArray_STRIDES(array);
  int rank = PyArray_NDIM(array);
  ArrayView view{PyArray_DATA(array), dtype, {sizes, sizes + rank}, {strides, strides + rank}};
  for (int64_t &stride : view.strides)
    stride /= PyArray_ITEMSIZE(array);
  return {std::move(view), std::move(owner), isOriginal && PyArray_ISWRITEABLE(array)};
}

} // namespace

void importNumPy() {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
}

nb::object numPyDType(DType dtype) {
  if (dtype != DType::BF16)
    return checked(PyArray_DescrFromType(spellings[static_cast<int>(dtype)].number));
  nb::object type = nb::module_::import_("ml_dtypes").attr("bfloat16");
  return checked(PyArray_DescrFromTypeObject(type.ptr()));
}

DType dtypeOf(nb::handle object) {
  if (PyArray_DescrCheck(object.ptr())) {
    auto *descriptor = reinterpret_cast<PyArray_Descr *>(object.ptr());
    if (std::string_view(descriptor->typeobj->tp_name) == "ml_dtypes.bfloat16")
      return DType::BF16;
    for (int i = 0; i < std::ssize(spellings) && !PyDataType_ISUSERDEF(descriptor); ++i)
      if (spellings[i].kind == descriptor->kind &&
          bytesOf(static_cast<DType>(i)) == PyDataType_ELSIZE(descriptor))
        return static_cast<DType>(i);
  }
  throw Error{"expected a dtype that Weft has, got " + textOf(object)};
}

MutableArrayView Buffer::writable() const {
  if (!isWritable)
    throw Error{"expected memory that can be written, got a read-only array"};
  return {const_cast<void *>(view.data), view.dtype, view.shape, view.strides, view.device};
}

bool isMaskedArray(nb::handle object) {
  return PyArray_Check(object.ptr()) &&
         nb::isinstance(object, nb::module_::import_("numpy.ma").attr("MaskedArray"));
}

Buffer borrow(nb::handle object, Loan loan) {
  if (PyArray_CheckExact(object.ptr()))
    return borrowNumPy(nb::borrow(object), /*isOriginal=*/true);
  if (nb::isinstance<Buffer>(object)) {
    const Buffer &buffer = *nb::inst_ptr<Buffer>(object);
    return {buffer.view, nb::borrow(object), buffer.isWritable};
  }
  if (isMaskedArray(object))
    throw Error{"expected a plain array, got a masked one; call its filled()"};
  if (PyArray_Check(object.ptr()))
    return borrowNumPy(nb::borrow(object), /*isOriginal=*/true);
  if (PyArray_IsScalar(object.ptr(), Generic))
    return borrowNumPy(checked(PyArray_FromScalar(object.ptr(), nullptr)), /*isOriginal=*/false);
  if (object.type().is(tensorType) && object.attr("_validity").is_none())
    return borrow(object.attr("_elements"), loan);
  static const nb::handle method = PyUnicode_InternFromString("__dlpack__");
  if (nb::hasattr(object.type(), method))
    return borrowByDLPack(object, loan);
  throw Error{"expected a NumPy array or a tensor, got " + textOf(nb::inst_name(object))};
}

nb::object toNumPy(nb::handle buffer) {
  const Buffer &own = nb::cast<const Buffer &>(buffer);
  const ArrayView &view = own.view;
  if (view.device != Device())
    throw Error{"expected a tensor on the cpu, got one on " + view.device.name + "; call cpu()"};
  std::vector<npy_intp> strides;
  strides.reserve(view.strides.size());
  for (int64_t stride : view.strides)
    strides.push_back(stride * bytesOf(view.dtype));
  nb::object result = checked(PyArray_NewFromDescr(
      &PyArray_Type, descriptorOf(view.dtype), static_cast<int>(view.shape.size()),
      view.shape.data(), strides.data(), const_cast<void *>(view.data),
      own.isWritable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject *>(result.ptr()),
                            buffer.inc_ref().ptr()) < 0)
    throw nb::python_error();
  return result;
}

} // namespace weft::python
