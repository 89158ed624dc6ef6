#include "weft/Verify.h"

#include "compiler/graph/DenseCopy.h"
#include "compiler/graph/ListText.h"
#include "compiler/jit/Compiled.h"
#include "compiler/reference/Interpreter.h"
#include "compiler/support/Workspace.h"

namespace weft {

using detail::Compiled;
using reference::distance;
using reference::Element;

static Comparison compare(const std::string &name, const reference::Tensor &expected,
                          const reference::Tensor &actual) {
  Comparison result{.name = name};
  int64_t offset = 0;
  reference::forEachIndex(expected.shape(), [&](const reference::Index &index) {
    Element wanted = expected[offset], got = actual[offset++];
    if (wanted.bound == reference::undecided) {
      ++result.undecided;
      return;
    }
    double error = distance(wanted, got);
    bool fails = error > wanted.bound;
    bool isFirst = offset - result.undecided == 1;
    result.mismatches += fails;
    if (!isFirst && std::pair(fails, error) <= std::pair(!result.passed, result.maxError))
      return;
    bool inImag = distance(wanted.imag, got.imag) > distance(wanted.real, got.real);
    result.passed = !fails;
    result.maxError = error;
    result.tolerance = wanted.bound;
    result.worstIndex.assign(index.begin(), index.end());
    result.expected = inImag ? wanted.imag : wanted.real;
    result.actual = inImag ? got.imag : got.real;
  });
  return result;
}

static Status checkOutputs(const Executable &executable, const Compiled::Tensors &planned,
                           const std::vector<ArrayView> &outputs) {
  if (outputs.size() != planned.size())
    return Error{llvm::formatv("expected {0} outputs, got {1}", planned.size(), outputs.size())};
  for (auto [parameter, tensor, view] : llvm::zip(executable.outputs(), planned, outputs))
    if (Shape shape(tensor.sizes, tensor.sizes + tensor.rank);
        view.dtype != parameter.dtype || view.shape != shape)
      return Error{llvm::formatv("output '{0}': expected {1} {2}, got {3} {4}", parameter.name,
                                 nameOf(parameter.dtype), listText(shape), nameOf(view.dtype),
                                 listText(view.shape))};
  return {};
}

static Error about(llvm::StringRef role, const Parameter &parameter, const Error &error) {
  return {llvm::formatv("{0} '{1}': {2}", role, parameter.name, error.message), error.kind};
}

/// The executable checks only inputs that are where it expects them.
static Result<Compiled::Call> plan(const Executable &executable, std::vector<ArrayView> inputs) {
  std::vector<Array> copies;
  for (auto [parameter, view] : llvm::zip(executable.inputs(), inputs)) {
    if (view.device == parameter.device)
      continue;
    Result<Array> copy = Array::copyOf(view, parameter.device);
    if (!copy)
      return about("input", parameter, copy.error());
    view = copies.emplace_back(*std::move(copy));
  }
  return Compiled::of(executable).plan(inputs);
}

static Result<std::vector<reference::Tensor>> read(llvm::StringRef role,
                                                   const std::vector<Parameter> &parameters,
                                                   const std::vector<ArrayView> &views) {
  std::vector<reference::Tensor> tensors;
  for (auto [parameter, view] : llvm::zip(parameters, views)) {
    Result<Array> array = denseCopy(view);
    if (!array)
      return about(role, parameter, array.error());
    tensors.emplace_back(*array);
  }
  return tensors;
}

Result<std::vector<Comparison>> verify(const Executable &executable,
                                       const std::vector<ArrayView> &inputs,
                                       const std::vector<ArrayView> &outputs) try {
  Result<Compiled::Call> call = plan(executable, inputs);
  if (!call)
    return call.error();
  if (Status fit = checkOutputs(executable, call->outputs, outputs); !fit)
    return fit.error();
  auto actual = read("output", executable.outputs(), outputs);
  if (!actual)
    return actual.error();
  auto arguments = read("input", executable.inputs(), inputs);
  if (!arguments)
    return arguments.error();

  const Recipe &recipe = Compiled::of(executable).recipe;
  Leeway leeway = call->variant->leeway;
  leeway.tf32 = leeway.gpu && recipe.options.tf32 && !recipe.options.precise;
  Workspace workspace;
  auto module = recipe.snapshot.restore(workspace);
  if (!module)
    return module.error();
  auto expected = reference::interpret(*(*module)->getOps<mlir::func::FuncOp>().begin(),
                                       *std::move(arguments), leeway);
  if (!expected)
    return expected.error();

  std::vector<Comparison> comparisons;
  for (auto [parameter, wanted, got] : llvm::zip(executable.outputs(), *expected, *actual)) {
    if (wanted.shape() != got.shape())
      return Error{llvm::formatv("output '{0}': the compiled graph gives the shape {1}, and the "
                                 "reference interpreter {2}",
                                 parameter.name, listText(got.shape()), listText(wanted.shape())),
                   Error::Kind::Internal};
    comparisons.push_back(compare(parameter.name, wanted, got));
  }
  return comparisons;
} catch (const std::bad_alloc &) {
  return Error{"out of memory in the reference interpreter", Error::Kind::OutOfMemory};
}

} // namespace weft
