// Calling the library from Python: the GIL, signals, text and errors.
#pragma once

#include "weft/Executable.h"

#include <nanobind/nanobind.h>

#include <unistd.h>

namespace weft::python {

/// Once Python is exiting, it ends a daemon thread that asks for the GIL by unwinding its stack.
/// Through nanobind's gil_scoped_release that aborts the process, so such a thread waits instead.
class WithoutGil {
public:
  WithoutGil() : state(PyEval_SaveThread()), outer(std::exchange(innermost, this)) {}
  WithoutGil(const WithoutGil &) = delete;
  ~WithoutGil() {
    innermost = outer;
    takeGil();
  }

  /// For CompileOptions::interrupted. Runs the signal handlers, and leaves their exception set.
  static bool isInterrupted() {
    if (!innermost)
      return false;
    innermost->takeGil();
    bool raised = PyErr_CheckSignals() < 0;
    PyEval_SaveThread();
    return raised;
  }

private:
  void takeGil() {
    try {
      PyEval_RestoreThread(state);
    } catch (...) {
      for (;;)
        pause();
    }
  }

  static inline thread_local WithoutGil *innermost = nullptr;
  PyThreadState *state;
  WithoutGil *outer;
};

/// Calls into the library without the GIL. Throws its Error, or what a signal handler raised.
template <typename Call>
auto released(Call call) {
  auto result = [&] {
    WithoutGil scope;
    return call();
  }();
  if (PyErr_Occurred())
    throw nanobind::python_error();
  if (!result)
    throw Error(result.error());
  if constexpr (!std::is_same_v<decltype(result), Status>)
    return *std::move(result);
}

inline nanobind::object checked(void *newReference) {
  if (!newReference)
    throw nanobind::python_error();
  return nanobind::steal(static_cast<PyObject *>(newReference));
}

/// File names and MLIR strings may hold any bytes.
inline nanobind::str decode(const std::string &text) {
  return nanobind::borrow<nanobind::str>(checked(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace")));
}

/// As `str` gives it. A lone surrogate is escaped.
inline std::string textOf(nanobind::handle object) {
  nanobind::object bytes =
      checked(PyUnicode_AsEncodedString(nanobind::str(object).ptr(), "utf-8", "backslashreplace"));
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

// Each adds its classes and functions to the module.
void defineBuffer(nanobind::module_ &module);
void defineGraph(nanobind::module_ &module);
void defineModel(nanobind::module_ &module);
void defineOps(nanobind::module_ &module);
void defineProgram(nanobind::module_ &module);

} // namespace weft::python
