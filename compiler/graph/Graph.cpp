// A graph's inputs, constants and outputs.
#include "dialects/weft/Graph.h"
#include "compiler/graph/DenseCopy.h"
#include "compiler/graph/ListText.h"
#include "compiler/graph/Site.h"
#include "dialects/weft/Constants.h"
#include "dialects/weft/Devices.h"
#include "dialects/weft/ShapeRule.h"

using namespace mlir;
using weft::detail::Access;
using weft::detail::Site;

namespace weft {

Graph::Graph() : state(std::make_shared<detail::GraphState>()) {
  OpBuilder builder(&state->workspace.context());
  Location nowhere = builder.getUnknownLoc();
  state->module = ModuleOp::create(nowhere);
  builder.setInsertionPointToEnd(state->module->getBody());
  auto function = func::FuncOp::create(builder, nowhere, "main", builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  func::ReturnOp::create(builder, nowhere);
}

func::FuncOp detail::GraphState::function() {
  auto own = cast<func::FuncOp>(body().getParentOp());
  if (inputs.waiting.empty() && outputs.waiting.empty())
    return own;
  SmallVector<DictionaryAttr> arguments, results;
  own.getAllArgAttrs(arguments);
  own.getAllResultAttrs(results);
  arguments.append(std::exchange(inputs.waiting, {}));
  results.append(std::exchange(outputs.waiting, {}));
  own.setFunctionType(FunctionType::get(own.getContext(), body().getArgumentTypes(),
                                        body().back().getOperandTypes()));
  own.setAllArgAttrs(arguments);
  own.setAllResultAttrs(results);
  return own;
}

DictionaryAttr detail::GraphState::inputAttributes(unsigned number) {
  auto own = cast<func::FuncOp>(body().getParentOp());
  unsigned declared = own.getFunctionType().getNumInputs();
  return number < declared ? own.getArgAttrDict(number) : inputs.waiting[number - declared];
}

/// The name, device and layout of an input or output.
static NamedAttrList parameterAttributes(Site &site, const std::string &name, size_t rank,
                                         const ParameterOptions &options) {
  NamedAttrList attributes;
  attributes.set(ir::nameAttribute, site.builder.getStringAttr(name));
  if (name.empty() || StringRef(name).contains('\0'))
    site.fail("a name may not be empty or hold a null character");
  if (options.device) {
    if (!ir::parseDevice(options.device->name))
      site.fail("the device must be " + ir::deviceChoices + ", got \"" + options.device->name +
                "\"");
    attributes.set(ir::deviceAttribute, site.builder.getStringAttr(options.device->name));
  }

  auto packing = site.choice<ir::Packing>(options.packing, "the packing");
  if (options.order.empty() && packing == ir::Packing::Dense)
    return attributes;
  auto order = llvm::to_vector(llvm::seq<int64_t>(rank));
  if (!options.order.empty()) {
    if (!std::ranges::is_permutation(options.order, order))
      site.fail("the order must name each of " + Twine(rank) + " axes once, got " +
                listText(options.order));
    order.assign(options.order.begin(), options.order.end());
  }
  if (!site.failed())
    attributes.set(ir::layoutAttribute,
                   ir::LayoutAttr::get(site.builder.getContext(), order, packing));
  return attributes;
}

/// `values` and `nameOf` give the inputs or the outputs so far. A masked one takes two names.
static void checkNameIsFree(Site &site, llvm::StringMap<bool> &names, const std::string &name,
                            bool isMasked, StringRef kind, ValueRange values,
                            function_ref<std::string(unsigned)> nameOf) {
  if (names.empty())
    for (auto [number, type] : llvm::enumerate(values.getTypes()))
      names[nameOf(number)] = ir::isMasked(type);
  if (StringRef owner = name; owner.consume_back(".mask") && names.lookup(owner))
    site.fail("the mask of " + kind + " '" + owner + "' has that name");
  else if (isMasked && names.contains(name + ".mask"))
    site.fail("another " + kind + " has its mask's name, '" + name + ".mask'");
  else if (names.contains(name))
    site.fail("another " + kind + " has that name");
}

static Tensor addInput(const std::shared_ptr<detail::GraphState> &state, const std::string &name,
                       bool isMasked, DType dtype, const List<Dim> &shape,
                       const ParameterOptions &options, const Caller &caller) {
  Site site(state, "input '" + name + "'", caller);
  Type element = site.element(dtype);
  checkNameIsFree(site, state->inputs.names, name, isMasked, "input", state->body().getArguments(),
                  [&](unsigned number) { return ir::inputName(state->function(), number); });
  SmallVector<int64_t> sizes;
  SmallVector<StringRef> sizeNames;
  for (const Dim &dim : shape) {
    if (dim.size < dynamic)
      site.fail("a size must be 0 or more, a name or `dynamic`, got " + Twine(dim.size));
    sizes.push_back(dim.size == dynamic ? ShapedType::kDynamic : dim.size);
    sizeNames.push_back(dim.name);
  }
  NamedAttrList attributes = parameterAttributes(site, name, shape.size(), options);
  if (!llvm::all_of(sizeNames, std::mem_fn(&StringRef::empty)))
    attributes.set(ir::sizesAttribute, site.builder.getStrArrayAttr(sizeNames));
  Type type;
  if (!site.failed())
    type = isMasked ? Type(ir::MaskedType::get(element.getContext(), sizes, element))
                    : RankedTensorType::get(sizes, element);
  if (type && failed(ir::verifyTensorType(type, "input '" + name + "'",
                                          [&] { return emitError(site.location); })))
    site.fail(state->workspace.takeError());
  if (site.failed())
    return Access::wrap(site.finish(Value()), Tensor());

  state->inputs.names[name] = isMasked;
  state->inputs.waiting.push_back(attributes.getDictionary(type.getContext()));
  return Access::wrap(site.finish(state->body().addArgument(type, site.location)), Tensor());
}

Tensor Graph::input(const std::string &name, DType dtype, const List<Dim> &shape,
                    const ParameterOptions &options, Caller caller) {
  return addInput(state, name, /*isMasked=*/false, dtype, shape, options, caller);
}

Tensor Graph::maskedInput(const std::string &name, DType dtype, const List<Dim> &shape,
                          const ParameterOptions &options, Caller caller) {
  return addInput(state, name, /*isMasked=*/true, dtype, shape, options, caller);
}

/// A large array becomes a resource, which no later step copies or hashes.
static ElementsAttr toAttribute(Site &site, const Array &array, int64_t &resources) {
  constexpr size_t leastResource = 1024;
  auto type = RankedTensorType::get(array.shape(), site.element(array.dtype()));
  size_t step = bytesOf(array.dtype());
  ArrayRef<char> bytes(static_cast<const char *>(array.data()), array.elementCount() * step);
  if (bytes.size() < leastResource || bytes.drop_front(step) == bytes.drop_back(step))
    return ir::denseAttribute(type, bytes);
  DenseResourceElementsAttr resource = ir::resourceAttribute(type, "constant" + Twine(resources++));
  ir::setBlob(resource, {bytes, std::make_shared<Array>(array)});
  return resource;
}

Tensor Graph::constant(const ArrayView &value, Caller caller) {
  Result<Array> array = denseCopy(value);
  Site site(state, "constant", caller);
  Value result;
  if (array) {
    ElementsAttr elements = toAttribute(site, *array, state->resources);
    result = ir::ConstantOp::create(site.builder, site.location, elements.getType(), elements);
  } else {
    site.fail(Error{detail::errorAt(caller, "constant: " + array.error().message).message,
                    array.error().kind});
  }
  return Access::wrap(site.finish(result), Tensor());
}

void Graph::output(const std::string &name, const Tensor &value, const ParameterOptions &options,
                   Caller caller) {
  Site site(state, "output '" + name + "'", caller);
  Operation &end = state->body().back();
  Value result = site.operand(value, "the value");
  NamedAttrList attributes = parameterAttributes(site, name, value.shape().size(), options);
  checkNameIsFree(site, state->outputs.names, name, value.isMasked(), "output", end.getOperands(),
                  [&](unsigned number) { return ir::outputName(state->function(), number); });
  if (site.failed())
    return;
  state->outputs.names[name] = value.isMasked();
  state->outputs.waiting.push_back(attributes.getDictionary(end.getContext()));
  end.insertOperands(end.getNumOperands(), result);
}

} // namespace weft
