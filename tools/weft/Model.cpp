#include "Model.h"

#include "Bindings.h"
#include "Failure.h"
#include "Formats.h"
#include "LibraryFile.h"
#include "weft/Gradients.h"
#include "weft/Onnx.h"

namespace weft::cli {
namespace {

std::vector<Parameter> inputsOf(const OnnxModel &model) {
  std::vector<Parameter> parameters;
  for (const OnnxModel::Input &input : model.inputs()) {
    parameters.push_back({input.name, input.dtype});
    for (const Dim &dim : input.shape.value_or(std::vector<Dim>()))
      parameters.back().shape.push_back(dim.size);
  }
  return parameters;
}

OnnxModel::Bindings readBindings(const std::vector<Parameter> &inputs, const Options &options) {
  OnnxModel::Bindings bindings{options.sizes};
  for (const std::string &argument : options.values) {
    // An input that has an initializer is not among the model's.
    const Parameter *input = parameterNamedIn(argument, inputs);
    Parameter parameter = input ? *input : Parameter{argument.substr(0, argument.find('='))};
    Array value =
        readArray(argument.substr(parameter.name.size() + 1), parameter, options.channels);
    if (!bindings.values.emplace(parameter.name, value).second)
      fail("expected one --value for '", parameter.name, "', got two");
  }
  return bindings;
}

/// Binds what the model needs from the -i files.
Model specialize(const OnnxModel &model, const OnnxModel::Bindings &bindings,
                 const Options &options) {
  std::vector<Parameter> all = inputsOf(model), free = all;
  std::erase_if(free, [&](const Parameter &own) { return bindings.values.contains(own.name); });
  InputFiles files;
  std::vector<std::string> arguments = options.inputs;
  if (options.derivative == Derivative::Vjp)
    files.unread = takeCotangents(arguments, free);
  std::vector<std::string> paths =
      aboutFile(options.model, [&] { return bindFiles(arguments, free, "input"); });
  for (size_t i = 0; i < free.size(); ++i)
    files.read.emplace(free[i].name,
                       InputFiles::Read{paths[i], readArray(paths[i], free[i], options.channels)});

  std::vector<ArrayView> views;
  views.reserve(all.size());
  for (const Parameter &input : all)
    views.push_back(files.read.contains(input.name) ? files.read.at(input.name).array
                                                    : bindings.values.at(input.name));
  return {orFail(model.specialize(views, bindings)).graph, files};
}

Model loadOnnx(const Options &options) {
  OnnxModel model = orFail(OnnxModel::load(options.model));
  OnnxModel::Bindings bindings = readBindings(inputsOf(model), options);
  Result<Graph> graph = model.graph(bindings);
  if (graph)
    return {*graph, {.unread = options.inputs}};
  Result<OnnxModel::Needs> needs = model.needs(bindings);
  if (!needs || (needs->sizes.empty() && needs->values.empty()))
    fail(graph.error().message);
  if (!options.inputs.empty())
    return specialize(model, bindings, options);
  std::string flags;
  for (const std::string &size : needs->sizes)
    flags += " --size " + size + "=N";
  for (const std::string &value : needs->values)
    flags += " --value " + value + "=FILE";
  fail(graph.error().message, "; pass", flags);
}

/// With no Caller, an error starts with the place in the model, not with a line of this file.
Graph derive(const Graph &graph, const Options &options) {
  switch (options.derivative) {
  case Derivative::Grad:
    return orFail(grad(graph, options.withRespectTo, Caller{}));
  case Derivative::ValueAndGrad:
    return orFail(valueAndGrad(graph, options.withRespectTo, Caller{}));
  case Derivative::Vjp:
    return orFail(vjp(graph, options.withRespectTo, Caller{}));
  case Derivative::None:
    break;
  }
  return graph;
}

} // namespace

Model loadModel(const Options &options) {
  if (LibraryFile::isMeant(options.model))
    fail(options.model, ": expected a .onnx or .mlir file; only run and bench take a library");
  bool isOnnx = OnnxModel::hasExtension(options.model);
  if (!isOnnx && !(options.sizes.empty() && options.values.empty()))
    fail(options.model, ": --size and --value are for .onnx files");
  Model model = isOnnx ? loadOnnx(options)
                       : Model{orFail(Graph::load(options.model)), {.unread = options.inputs}};
  model.graph = derive(model.graph, options);
  return model;
}

} // namespace weft::cli
