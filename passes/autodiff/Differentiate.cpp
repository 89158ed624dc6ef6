// From a graph to the graph of its gradients.

#include "passes/Passes.h"
#include "passes/autodiff/Backpropagate.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_DIFFERENTIATE
#include "passes/Passes.h.inc"

static FailureOr<SmallVector<Value>> argumentsNamed(func::FuncOp graph,
                                                    ArrayRef<std::string> names) {
  SmallVector<Value> chosen;
  for (BlockArgument argument : graph.getArguments())
    if (names.empty() && isInexact(argument))
      chosen.push_back(argument);
  for (const std::string &name : names) {
    auto *found = llvm::find_if(graph.getArguments(), [&](BlockArgument argument) {
      return inputName(graph, argument.getArgNumber()) == name;
    });
    if (found == graph.getArguments().end())
      return emitError(graph.getLoc())
             << "cannot differentiate for '" << name << "': no input has that name";
    if (!isInexact(*found))
      return emitError(graph.getLoc())
             << "cannot differentiate for '" << name
             << "': a gradient needs a float or complex input, got " << found->getType();
    if (llvm::is_contained(chosen, *found))
      return emitError(graph.getLoc()) << "cannot differentiate for '" << name << "' twice";
    chosen.push_back(*found);
  }
  if (chosen.empty())
    return emitError(graph.getLoc(), "cannot differentiate a graph with no float or complex input");
  return chosen;
}

/// The attributes for the gradient of the parameter that has these, which keeps only its layout.
/// It is on `device`. Its name is none of those `taken`.
static DictionaryAttr gradientAttributes(std::string name, DictionaryAttr own, StringRef device,
                                         llvm::StringSet<> &taken, MLIRContext *context) {
  do
    name += ".grad";
  while (!taken.insert(name).second);
  NamedAttrList list;
  list.set(nameAttribute, StringAttr::get(context, name));
  if (auto layout = own ? own.getAs<LayoutAttr>(layoutAttribute) : nullptr)
    list.set(layoutAttribute, LayoutAttr::get(context, layout.getOrder(), Packing::Dense));
  if (!device.empty())
    list.set(deviceAttribute, StringAttr::get(context, device));
  return list.getDictionary(context);
}

LogicalResult differentiate(func::FuncOp graph, GradientKind kind, ArrayRef<std::string> names) {
  FailureOr<SmallVector<Value>> inputs = argumentsNamed(graph, names);
  if (failed(inputs))
    return failure();
  MLIRContext *context = graph.getContext();
  Operation *end = graph.front().getTerminator();
  SmallVector<Value> outputs, cotangents, results;
  SmallVector<DictionaryAttr> arguments, attributes;
  graph.getAllArgAttrs(arguments);
  llvm::StringSet<> inputNames, outputNames;
  DeviceNames devices(graph);
  auto declared = [](DictionaryAttr own, StringRef otherwise) {
    auto name = own ? own.getAs<StringAttr>(deviceAttribute) : nullptr;
    return name ? name.getValue() : otherwise == "default" ? "" : otherwise;
  };
  for (unsigned number : llvm::seq(graph.getNumArguments()))
    inputNames.insert(inputName(graph, number));
  for (auto [number, output] : llvm::enumerate(end->getOperands())) {
    DictionaryAttr own = graph.getResultAttrDict(number);
    if (kind == GradientKind::ValueAndGrad) {
      results.push_back(output);
      outputNames.insert(outputName(graph, number));
      attributes.push_back(own ? own : DictionaryAttr::get(context));
    }
    if (kind == GradientKind::Vjp ? !isInexact(output) : number > 0)
      continue;
    outputs.push_back(output);
    cotangents.emplace_back();
    if (kind != GradientKind::Vjp)
      continue;
    arguments.push_back(gradientAttributes(outputName(graph, number), own,
                                           declared(own, devices.of(output)), inputNames, context));
    cotangents.back() = graph.front().addArgument(output.getType(), output.getLoc());
  }
  graph.setFunctionType(
      FunctionType::get(context, graph.front().getArgumentTypes(), graph.getResultTypes()));
  graph.setAllArgAttrs(arguments);
  if (outputs.empty())
    return emitError(graph.getLoc(),
                     "cannot differentiate a graph with no float or complex output");

  FailureOr<SmallVector<Value>> gradients = backpropagate(graph, outputs, cotangents, *inputs);
  if (failed(gradients))
    return failure();
  results.append(*gradients);
  for (Value input : *inputs) {
    unsigned number = cast<BlockArgument>(input).getArgNumber();
    DictionaryAttr own = graph.getArgAttrDict(number);
    attributes.push_back(
        gradientAttributes(inputName(graph, number), own, declared(own, ""), outputNames, context));
  }
  end->setOperands(results);
  graph.setFunctionType(
      FunctionType::get(context, graph.getArgumentTypes(), end->getOperandTypes()));
  graph.setAllResultAttrs(attributes);
  eraseDeadOps(graph);
  return verifySignature(graph);
}

namespace {
struct Differentiate : impl::DifferentiateBase<Differentiate> {
  using Base::Base;

  void runOnOperation() override {
    auto chosen = llvm::StringSwitch<std::optional<GradientKind>>(kind)
                      .Case("grad", GradientKind::Grad)
                      .Case("value_and_grad", GradientKind::ValueAndGrad)
                      .Case("vjp", GradientKind::Vjp)
                      .Default(std::nullopt);
    if (!chosen)
      emitError(getOperation().getLoc())
          << "kind must be grad, value_and_grad or vjp, got '" << StringRef(kind) << "'";
    if (!chosen || failed(verifySignature(getOperation())) ||
        failed(differentiate(getOperation(), *chosen, llvm::to_vector_of<std::string>(inputs))))
      signalPassFailure();
  }
};
} // namespace

} // namespace weft::ir
