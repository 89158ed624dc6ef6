// The compiled graphs of an ONNX model whose graph depends on its arguments. Needs no GIL.
#pragma once

#include "weft/Executable.h"
#include "weft/Onnx.h"

#include <algorithm>
#include <list>
#include <mutex>

namespace weft::python {

struct Compiled {
  static Result<std::shared_ptr<const Compiled>>
  of(const Graph &graph, const CompileOptions &options, OnnxModel::Bindings bindings = {}) {
    Result<Executable> executable = compile(graph, options);
    if (!executable)
      return executable.error();
    return std::make_shared<const Compiled>(graph, *std::move(executable), std::move(bindings));
  }

  Graph graph;
  Executable executable;
  OnnxModel::Bindings bindings;
};
using CompiledPtr = std::shared_ptr<const Compiled>;

/// Keeps those that were used last. Any number of threads may use it at once.
class Specializations {
public:
  Specializations(OnnxModel model, OnnxModel::Bindings given)
      : model(std::move(model)), given(std::move(given)) {
    for (const OnnxModel::Input &input : this->model.inputs())
      parameters.push_back({input.name, input.dtype});
  }

  /// The graph for `arguments`, from which it then removes those that are bound.
  Result<CompiledPtr> choose(std::vector<ArrayView> &arguments, const CompileOptions &options) {
    Result<CompiledPtr> chosen = findOrCompile(arguments, options);
    for (size_t i = parameters.size(); chosen && i-- > 0;)
      if ((*chosen)->bindings.values.contains(parameters[i].name))
        arguments.erase(arguments.begin() + i);
    return chosen;
  }

  const OnnxModel model;
  const OnnxModel::Bindings given;
  /// One for each argument.
  std::vector<Parameter> parameters;

private:
  static constexpr size_t capacity = 16;

  CompiledPtr find(const std::vector<ArrayView> &arguments) {
    std::lock_guard lock(listMutex);
    auto found = std::ranges::find_if(
        recent, [&](const CompiledPtr &one) { return model.fits(arguments, one->bindings); });
    if (found == recent.end())
      return nullptr;
    recent.splice(recent.begin(), recent, found);
    return recent.front();
  }

  Result<CompiledPtr> findOrCompile(const std::vector<ArrayView> &arguments,
                                    const CompileOptions &options) {
    if (CompiledPtr known = find(arguments))
      return known;
    // Under no lock, which a fork could leave taken.
    Result<OnnxModel::Specialization> made = model.specialize(arguments, given);
    if (!made)
      return made.error();
    Result<CompiledPtr> compiled = Compiled::of(made->graph, options, made->bindings);
    if (compiled) {
      std::lock_guard lock(listMutex);
      recent.push_front(*compiled);
      recent.resize(std::min(recent.size(), capacity));
    }
    return compiled;
  }

  std::mutex listMutex;
  std::list<CompiledPtr> recent;
};

} // namespace weft::python
