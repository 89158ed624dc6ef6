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
  state->function = func::FuncOp::create(builder, nowhere, "main", builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(state->function.addEntryBlock());
  func::ReturnOp::create(builder, nowhere);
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

/// `types` and `nameOf` give the inputs or the outputs so far. A masked one takes two names.
static void checkNameIsFree(Site &site, const std::string &name, bool isMasked, StringRef kind,
                            TypeRange types, function_ref<std::string(unsigned)> nameOf) {
  for (auto [number, type] : llvm::enumerate(types)) {
    std::string other = nameOf(number);
    if (other == name)
      site.fail("another " + kind + " has that name");
    else if (isa<ir::MaskedType>(type) && other + ".mask" == name)
      site.fail("the mask of " + kind + " '" + other + "' has that name");
    else if (isMasked && other == name + ".mask")
      site.fail("another " + kind + " has its mask's name, '" + other + "'");
  }
}

static Tensor addInput(const std::shared_ptr<detail::GraphState> &state, const std::string &name,
                       bool isMasked, DType dtype, const List<Dim> &shape,
                       const ParameterOptions &options, const Caller &caller) {
  Site site(state, "input '" + name + "'", caller);
  func::FuncOp function = state->function;
  Type element = site.element(dtype);
  unsigned index = function.getNumArguments();
  checkNameIsFree(site, name, isMasked, "input", function.getArgumentTypes(),
                  [&](unsigned number) { return ir::inputName(function, number); });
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

  (void)function.insertArgument(index, type, attributes.getDictionary(function.getContext()),
                                site.location);
  return Access::wrap(site.finish(function.getArgument(index)), Tensor());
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
static ElementsAttr toAttribute(Site &site, const Array &array) {
  constexpr size_t leastResource = 1024;
  auto type = RankedTensorType::get(array.shape(), site.element(array.dtype()));
  size_t step = bytesOf(array.dtype());
  ArrayRef<char> bytes(static_cast<const char *>(array.data()), array.elementCount() * step);
  if (bytes.size() < leastResource || bytes.drop_front(step) == bytes.drop_back(step))
    return ir::denseAttribute(type, bytes);
  size_t number = site.builder.getBlock()->getOperations().size();
  DenseResourceElementsAttr resource = ir::resourceAttribute(type, "constant" + Twine(number));
  ir::setBlob(resource, {bytes, std::make_shared<Array>(array)});
  return resource;
}

Tensor Graph::constant(const ArrayView &value, Caller caller) {
  Result<Array> array = denseCopy(value);
  Site site(state, "constant", caller);
  Value result;
  if (array) {
    ElementsAttr elements = toAttribute(site, *array);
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
  func::FuncOp function = state->function;
  Value result = site.operand(value, "the value");
  NamedAttrList attributes = parameterAttributes(site, name, value.shape().size(), options);
  unsigned index = function.getNumResults();
  checkNameIsFree(site, name, value.isMasked(), "output", function.getResultTypes(),
                  [&](unsigned number) { return ir::outputName(function, number); });
  if (site.failed())
    return;
  (void)function.insertResult(index, result.getType(),
                              attributes.getDictionary(function.getContext()));
  function.front().back().insertOperands(index, result);
}

} // namespace weft
