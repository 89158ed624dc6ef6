// How a masked tensor crosses a call.

#include "dialects/weft/Graph.h"

using namespace mlir;

namespace weft::ir {

static Type plainType(Value masked, Type dtype) {
  return RankedTensorType::get(cast<ShapedType>(masked.getType()).getShape(), dtype);
}

static DictionaryAttr maskAttributes(DictionaryAttr data) {
  mlir::Builder builder(data.getContext());
  NamedAttrList own(data);
  own.set(nameAttribute,
          builder.getStringAttr(data.getAs<StringAttr>(nameAttribute).str() + ".mask"));
  own.set(maskAttribute, builder.getUnitAttr());
  return own.getDictionary(data.getContext());
}

/// A name for each dynamic size, which the mask's then has too.
static ArrayAttr namesOfSizes(func::FuncOp graph, BlockArgument argument) {
  mlir::Builder builder(graph);
  unsigned number = argument.getArgNumber();
  auto type = cast<ShapedType>(argument.getType());
  SmallVector<Attribute> names;
  for (int64_t axis : llvm::seq(type.getRank())) {
    std::string name = sizeName(graph, number, axis).str();
    if (name.empty() && type.isDynamicDim(axis))
      name = "axis " + std::to_string(axis) + " of " + inputName(graph, number);
    names.push_back(builder.getStringAttr(name));
  }
  return builder.getArrayAttr(names);
}

static void splitArguments(func::FuncOp graph) {
  OpBuilder builder = OpBuilder::atBlockBegin(&graph.front());
  SmallVector<DictionaryAttr> attributes;
  SmallVector<BlockArgument> arguments(graph.getArguments());
  for (BlockArgument argument : arguments) {
    unsigned number = argument.getArgNumber();
    NamedAttrList own(graph.getArgAttrDict(number));
    own.set(nameAttribute, builder.getStringAttr(inputName(graph, number)));
    if (isMasked(argument.getType()))
      own.set(sizesAttribute, namesOfSizes(graph, argument));
    attributes.push_back(own.getDictionary(graph.getContext()));
    if (isMasked(argument.getType()))
      attributes.push_back(maskAttributes(attributes.back()));
  }
  for (BlockArgument data : arguments) {
    if (!isMasked(data.getType()))
      continue;
    Value mask = graph.front().insertArgument(data.getArgNumber() + 1,
                                              plainType(data, builder.getI1Type()), data.getLoc());
    auto joined = MaskedTensorOp::create(builder, data.getLoc(), data.getType(), data, mask);
    data.replaceAllUsesExcept(joined, joined);
    data.setType(plainType(data, getElementTypeOrSelf(data)));
  }
  graph.setFunctionType(
      builder.getFunctionType(graph.front().getArgumentTypes(), graph.getResultTypes()));
  graph.setAllArgAttrs(attributes);
}

static void splitResults(func::FuncOp graph) {
  Operation *end = graph.front().getTerminator();
  OpBuilder builder(end);
  SmallVector<DictionaryAttr> attributes;
  SmallVector<Value> results;
  for (auto [number, value] : llvm::enumerate(end->getOperands())) {
    NamedAttrList own(graph.getResultAttrDict(number));
    own.set(nameAttribute, builder.getStringAttr(outputName(graph, number)));
    attributes.push_back(own.getDictionary(graph.getContext()));
    if (!isMasked(value.getType())) {
      results.push_back(value);
      continue;
    }
    attributes.push_back(maskAttributes(attributes.back()));
    results.push_back(GetDataOp::create(builder, end->getLoc(),
                                        plainType(value, getElementTypeOrSelf(value)), value));
    results.push_back(
        GetMaskOp::create(builder, end->getLoc(), plainType(value, builder.getI1Type()), value));
  }
  end->setOperands(results);
  graph.setFunctionType(builder.getFunctionType(graph.getArgumentTypes(), end->getOperandTypes()));
  graph.setAllResultAttrs(attributes);
}

// Default names count the parameters, so every name is written down before they move.
void splitMaskedParameters(func::FuncOp graph) {
  if (llvm::any_of(graph.getArgumentTypes(), isMasked))
    splitArguments(graph);
  if (llvm::any_of(graph.getResultTypes(), isMasked))
    splitResults(graph);
}

} // namespace weft::ir
