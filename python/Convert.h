// From Python's values to the builder's arguments. Throws TypeError or Error.
#pragma once

#include "Arrays.h"
#include "Calls.h"
#include "weft/Ops.h"

namespace weft::python {

template <typename T>
using As = std::type_identity<T>;

[[noreturn]] inline void wrongType(const std::string &expected, nanobind::handle got) {
  // What stands for a weft.Tensor here.
  std::string name =
      nanobind::isinstance<Tensor>(got) ? "Tensor" : textOf(nanobind::inst_name(got));
  throw nanobind::type_error(("expected " + expected + ", got " + name).c_str());
}

inline bool isList(nanobind::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

inline int64_t convert(nanobind::handle object, As<int64_t>) {
  if (!PyIndex_Check(object.ptr()))
    wrongType("an integer", object);
  int overflow = 0;
  int64_t number =
      PyLong_AsLongLongAndOverflow(checked(PyNumber_Index(object.ptr())).ptr(), &overflow);
  if (overflow)
    throw Error{"expected an integer of 64 bits, got " + textOf(object)};
  return number;
}

inline double convert(nanobind::handle object, As<double>) {
  double number = PyFloat_AsDouble(object.ptr());
  if (PyErr_Occurred()) {
    PyErr_Clear();
    wrongType("a real number", object);
  }
  return number;
}

inline bool convert(nanobind::handle object, As<bool>) {
  if (!PyLong_Check(object.ptr()))
    wrongType("a bool", object);
  return PyObject_IsTrue(object.ptr()) == 1;
}

inline std::string convert(nanobind::handle object, As<std::string>) {
  if (!PyUnicode_Check(object.ptr()))
    wrongType("a string", object);
  return textOf(object);
}

inline DType convert(nanobind::handle object, As<DType>) { return dtypeOf(object); }
inline Device convert(nanobind::handle object, As<Device>) { return Device(textOf(object)); }
inline Scale convert(nanobind::handle object, As<Scale>) { return convert(object, As<double>()); }

inline Tensor convert(nanobind::handle object, As<Tensor>) {
  if (!nanobind::isinstance<Tensor>(object))
    wrongType("a tensor", object);
  return nanobind::cast<Tensor>(object);
}

inline Size convert(nanobind::handle object, As<Size>) {
  return nanobind::isinstance<Size>(object) ? nanobind::cast<Size>(object)
                                            : Size(convert(object, As<int64_t>()));
}

inline SizeOperand convert(nanobind::handle object, As<SizeOperand>) {
  return convert(object, As<Size>());
}

/// A name, None for a size of its own, or a number.
inline Dim convert(nanobind::handle object, As<Dim>) {
  if (PyUnicode_Check(object.ptr()))
    return textOf(object);
  return object.is_none() ? dynamic : convert(object, As<int64_t>());
}

inline Operand convert(nanobind::handle object, As<Operand>) {
  PyObject *number = object.ptr();
  if (PyBool_Check(number))
    return number == Py_True;
  if (uint64_t large = 0; PyLong_Check(number))
    return nanobind::try_cast(object, large) && large > INT64_MAX
               ? Operand(large)
               : Operand(convert(object, As<int64_t>()));
  if (PyFloat_Check(number))
    return PyFloat_AsDouble(number);
  if (PyComplex_Check(number))
    return std::complex(PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number));
  if (!nanobind::isinstance<Tensor>(object))
    wrongType("a tensor or a number", object);
  return nanobind::cast<Tensor>(object);
}

template <typename T>
std::array<T, 2> convert(nanobind::handle object, As<std::array<T, 2>>) {
  if (!isList(object) || nanobind::len(object) != 2)
    wrongType("a pair", object);
  return {convert(object[0], As<T>()), convert(object[1], As<T>())};
}

template <typename T>
std::vector<T> convert(nanobind::handle object, As<std::vector<T>>) {
  if (!isList(object))
    wrongType("a list or a tuple", object);
  std::vector<T> items;
  for (nanobind::handle item : object)
    items.push_back(convert(item, As<T>()));
  return items;
}

template <typename T>
List<T> convert(nanobind::handle object, As<List<T>>) {
  return convert(object, As<std::vector<T>>());
}

template <typename T>
std::optional<T> convert(nanobind::handle object, As<std::optional<T>>) {
  return object.is_none() ? std::nullopt : std::optional<T>(convert(object, As<T>()));
}

inline Axes convert(nanobind::handle object, As<Axes>) {
  if (isList(object))
    return convert(object, As<std::vector<int64_t>>());
  return object.is_none() ? Axes() : Axes(convert(object, As<int64_t>()));
}

inline Cuts convert(nanobind::handle object, As<Cuts>) {
  return isList(object) ? Cuts(convert(object, As<std::vector<Size>>()))
                        : Cuts(convert(object, As<int64_t>()));
}

/// `words` name the enumerators, in their order.
template <typename Enum>
Enum choose(nanobind::handle object, std::initializer_list<std::string_view> words) {
  std::string given = textOf(object), all;
  for (const std::string_view &word : words) {
    if (word == given)
      return static_cast<Enum>(&word - words.begin());
    all += (all.empty() ? "'" : ", '") + std::string(word) + "'";
  }
  throw Error{"expected one of " + all + ", got '" + given + "'"};
}

} // namespace weft::python
