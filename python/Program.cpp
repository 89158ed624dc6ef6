// The class Program: a traced graph, compiled. These are the paths of every cached call.
#include "Arrays.h"
#include "Calls.h"
#include "weft/Graph.h"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <dlfcn.h>

namespace nb = nanobind;

namespace weft::python {
namespace {

/// What keeps a call's views valid.
struct Views {
  explicit Views(size_t count) {
    views.reserve(count);
    owners.reserve(count);
  }
  void add(Buffer buffer) {
    views.push_back(std::move(buffer.view));
    owners.push_back(std::move(buffer.owner));
  }

  std::vector<ArrayView> views;
  std::vector<nb::object> owners;
};

bool isStatic(nb::handle argument) {
  PyObject *object = argument.ptr();
  return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
         object == Py_None || PyUnicode_CheckExact(object);
}

/// Gives `take` the data of an argument, and then its mask if it has one.
void forEachPart(nb::handle argument, auto take) {
  static const nb::handle data = PyUnicode_InternFromString("_elements"),
                          mask = PyUnicode_InternFromString("_validity");
  if (!argument.type().is(tensorType))
    return take(borrow(argument, Loan::ForOneCall));
  take(borrow(nb::getattr(argument, data), Loan::ForOneCall));
  if (nb::object own = nb::getattr(argument, mask); !own.is_none())
    take(borrow(own, Loan::ForOneCall));
}

void append(std::string &key, const auto *items, size_t count) {
  key.append(reinterpret_cast<const char *>(&count), sizeof count);
  key.append(reinterpret_cast<const char *>(items), count * sizeof *items);
}

/// Bytes that are equal for two calls only if one Program serves both. None unless every argument
/// is a number, a string, None, or a tensor that can be borrowed.
nb::object signature(const nb::tuple &arguments) {
  std::string key;
  key.reserve(128);
  for (nb::handle argument : arguments) {
    if (PyFloat_CheckExact(argument.ptr())) {
      double number = PyFloat_AS_DOUBLE(argument.ptr());
      append(key += 'f', &number, 1);
    } else if (isStatic(argument)) {
      std::string text = textOf(nb::repr(argument));
      append(key += 's', text.data(), text.size());
    } else {
      try {
        key += 't';
        forEachPart(argument, [&](const Buffer &part) {
          append(key += static_cast<char>(part.view.dtype), part.view.shape.data(),
                 part.view.shape.size());
          append(key, part.view.device.name.data(), part.view.device.name.size());
        });
      } catch (const Error &) {
        return nb::none();
      }
    }
  }
  return nb::bytes(key.data(), key.size());
}

/// The OpenMP runtime that PyTorch has loaded. Those of GCC, LLVM and Intel all have GOMP_parallel.
struct OpenMp {
  static void parallel(void *context, void (*work)(void *, int32_t), void *job, int32_t count) {
    struct Team {
      void (*work)(void *, int32_t);
      void *job;
      int32_t count;
      std::atomic<int32_t> next = 0;
    } team{work, job, count};
    auto member = [](void *argument) {
      Team &team = *static_cast<Team *>(argument);
      for (int32_t index = team.next++; index < team.count; index = team.next++)
        team.work(team.job, index);
    };
    // A team of another size than PyTorch's would make the runtime end and start threads.
    static_cast<OpenMp *>(context)->start(member, &team, /*threads=*/0, /*flags=*/0);
  }

  void (*start)(void (*)(void *), void *, unsigned threads, unsigned flags) = nullptr;
} openMp;

/// From the library at `path`, which is loaded already, or from no library for None.
bool lendThreads(nb::handle path) {
  void *library =
      path.is_none() ? nullptr : dlopen(nb::cast<nb::bytes>(path).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  openMp.start =
      library ? reinterpret_cast<decltype(openMp.start)>(dlsym(library, "GOMP_parallel")) : nullptr;
  return openMp.start != nullptr;
}

class Program {
public:
  Program(const Graph &graph, const CompileOptions &options)
      : executable(released([&] { return compile(graph, options); })) {
    for (const auto *side : {&executable.inputs(), &executable.outputs()})
      for (const Parameter &parameter : *side)
        if (parameter.device != Device() && std::ranges::count(gpus, parameter.device) == 0)
          gpus.push_back(parameter.device);
  }

  nb::list run(const nb::tuple &arguments) const {
    Views inputs(executable.inputs().size());
    for (nb::handle argument : arguments)
      if (!isStatic(argument))
        forEachPart(argument, [&](Buffer part) { inputs.add(std::move(part)); });
    std::vector<Array> results = released([&] { return executable.run(inputs.views); });
    wait();
    nb::list buffers;
    for (Array &result : results)
      buffers.append(nb::cast(Buffer(std::move(result)), nb::rv_policy::move));
    return buffers;
  }

  /// With `threads`, runs on that many of the lent ones. It does not wait for a GPU.
  void runInto(const nb::sequence &arguments, const nb::sequence &targets, int threads,
               uintptr_t stream) const {
    Views inputs(executable.inputs().size());
    for (nb::handle argument : arguments)
      inputs.add(borrowTorch(argument));
    std::vector<MutableArrayView> outputs;
    for (nb::handle target : targets) {
      Buffer buffer = borrowTorch(target);
      outputs.push_back(buffer.writable());
      inputs.owners.push_back(std::move(buffer.owner));
    }
    RunOptions options{.threads = threads,
                       .parallel = threads > 0 && openMp.start ? OpenMp::parallel : nullptr,
                       .parallelContext = &openMp,
                       .stream = Stream(std::bit_cast<void *>(stream))};
    released([&] { return executable.run(inputs.views, outputs, options); });
  }

  /// Until then, whoever lent memory on a GPU could use it again too soon.
  void wait() const {
    for (const Device &gpu : gpus)
      released([&] { return synchronize(gpu); });
  }

  std::vector<int32_t> order(size_t output) const { return executable.outputs().at(output).order; }

private:
  Executable executable;
  std::vector<Device> gpus;
};

} // namespace

void defineProgram(nb::module_ &module) {
  nb::class_<Program>(module, "Program")
      .def(nb::init<const Graph &, const CompileOptions &>())
      .def("run", &Program::run)
      .def("run_into", &Program::runInto)
      .def("wait", &Program::wait)
      .def("order", &Program::order);
  module.def("signature", signature);
  module.def("lend_threads", lendThreads, nb::arg().none());
}

} // namespace weft::python
