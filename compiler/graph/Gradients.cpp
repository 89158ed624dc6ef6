// The gradients of a whole graph, and of tensors in a graph that is being built.
#include "weft/Gradients.h"

#include "compiler/graph/Call.h"
#include "compiler/graph/Snapshot.h"
#include "compiler/support/Reproducer.h"
#include "compiler/support/Workers.h"
#include "passes/autodiff/Backpropagate.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

static Result<Graph> differentiated(const Call &call, const Graph &graph, ir::GradientKind kind,
                                    ArrayRef<std::string> inputs) {
  Result<Graph> result = interruptibly({}, [&]() -> Result<Graph> {
    Result<Graph> copy = copyOf(graph);
    if (copy && failed(ir::differentiate(Access::state(*copy)->function(), kind, inputs)))
      return Access::state(*copy)->workspace.takeError();
    return copy;
  });
  if (result || result.error().kind == Error::Kind::OutOfMemory)
    return result;
  // This fails again for a mistake in the graph itself, which has its own place.
  Result<Graph> copy = copyOf(graph);
  if (!copy)
    return copy;
  const std::string &cause = result.error().message;
  if (result.error().kind == Error::Kind::BadInput)
    return call.caller.line() == 0 ? result.error()
                                   : errorAt(call.caller, call.function + ": " + cause);
  std::string flag =
      "--weft-differentiate=kind=" + llvm::convertToSnakeFromCamelCase(call.function);
  return internalError(cause, *Access::state(*copy)->module, flag);
}

Result<Graph> grad(const Graph &graph, const std::vector<std::string> &inputs, Caller caller) {
  return differentiated({"grad", caller}, graph, ir::GradientKind::Grad, inputs);
}

Result<Graph> valueAndGrad(const Graph &graph, const std::vector<std::string> &inputs,
                           Caller caller) {
  return differentiated({"valueAndGrad", caller}, graph, ir::GradientKind::ValueAndGrad, inputs);
}

Result<Graph> vjp(const Graph &graph, const std::vector<std::string> &inputs, Caller caller) {
  return differentiated({"vjp", caller}, graph, ir::GradientKind::Vjp, inputs);
}

/// `list` is the argument's name.
static SmallVector<Value> operandsOf(Site &site, ArrayRef<Tensor> tensors, StringRef list) {
  SmallVector<Value> values;
  for (auto [number, tensor] : llvm::enumerate(tensors)) {
    std::string role = (list + "[" + Twine(number) + "]").str();
    values.push_back(site.operand(tensor, role));
    if (tensor.dtype() < DType::F16)
      site.fail(role + " must be float or complex, got " + std::string(nameOf(tensor.dtype())));
  }
  return values;
}

/// `seed` gives the outputs, of which `first` is one, and their cotangents.
static Tensors
gradientsOf(const Call &call, const Tensor &first, ArrayRef<Tensor> xs,
            function_ref<std::pair<SmallVector<Value>, SmallVector<Value>>(Site &)> seed) {
  Tensors gradients;
  Tensor outcome = call.build(first, [&](Site &site) -> Operation * {
    auto [outputs, cotangents] = seed(site);
    SmallVector<Value> inputs = operandsOf(site, xs, "xs");
    if (site.failed())
      return nullptr;
    GraphState &state = *Access::node(first)->graph;
    auto results = ir::backpropagate(state.function(), outputs, cotangents, inputs);
    if (failed(results))
      site.fail(state.workspace.takeError().message);
    for (Value result : results.value_or(SmallVector<Value>()))
      gradients.push_back(Access::wrap(site.finish(result), Tensor()));
    return nullptr;
  });
  return outcome.status() ? gradients : Tensors(std::max<size_t>(xs.size(), 1), outcome);
}

Tensors grad(const Tensor &y, const std::vector<Tensor> &xs, Caller caller) {
  return gradientsOf({"grad", caller}, y, xs, [&](Site &site) {
    return std::pair(SmallVector<Value>{site.operand(y, "y")}, SmallVector<Value>(1));
  });
}

Tensors vjp(const std::vector<Tensor> &ys, const std::vector<Tensor> &xs,
            const std::vector<Tensor> &cotangents, Caller caller) {
  Call call{"vjp", caller};
  Tensor first = ys.empty() ? call.mistakeIn(ys).value_or(Tensor()) : ys[0];
  return gradientsOf(call, first, xs, [&](Site &site) {
    if (cotangents.size() != ys.size())
      site.fail("expected " + Twine(ys.size()) + " cotangents, one for each of ys, got " +
                Twine(cotangents.size()));
    return std::pair{operandsOf(site, ys, "ys"), operandsOf(site, cotangents, "cotangents")};
  });
}

} // namespace weft
