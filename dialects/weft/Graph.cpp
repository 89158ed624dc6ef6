#include "dialects/weft/Graph.h"

#include "dialects/weft/Constants.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace weft::ir {

std::string inputName(func::FuncOp graph, unsigned number) {
  auto name = graph.getArgAttrOfType<StringAttr>(number, nameAttribute);
  return name ? name.str() : "input" + std::to_string(number);
}

std::string outputName(func::FuncOp graph, unsigned number) {
  auto name = graph.getResultAttrOfType<StringAttr>(number, nameAttribute);
  return name ? name.str() : "output" + std::to_string(number);
}

StringRef sizeName(func::FuncOp graph, unsigned argument, int64_t axis) {
  auto names = graph.getArgAttrOfType<ArrayAttr>(argument, sizesAttribute);
  return names ? cast<StringAttr>(names[axis]).getValue() : "";
}

LayoutAttr layoutOf(Value stored) {
  if (auto kernel = stored.getDefiningOp<KernelOp>())
    return kernel.getLayout();
  if (auto argument = dyn_cast<BlockArgument>(stored)) {
    auto graph = cast<func::FuncOp>(argument.getOwner()->getParentOp());
    if (auto layout = graph.getArgAttrOfType<LayoutAttr>(argument.getArgNumber(), layoutAttribute))
      return layout;
  } else if (auto layout = stored.getDefiningOp()->getAttrOfType<LayoutAttr>(layoutAttribute)) {
    return layout;
  }
  int64_t rank = cast<ShapedType>(stored.getType()).getRank();
  return LayoutAttr::get(stored.getContext(), Order::rowMajor(rank).axes, Packing::Dense);
}

SmallVector<SmallVector<KernelOp>> unitsOf(func::FuncOp graph) {
  SmallVector<SmallVector<KernelOp>> units;
  for (KernelOp kernel : graph.getOps<KernelOp>()) {
    if (units.empty() || !kernel.getGroup() || units.back().back().getGroup() != kernel.getGroup())
      units.emplace_back();
    units.back().push_back(kernel);
  }
  return units;
}

static constexpr llvm::StringLiteral partMarker = "weft.part_of.";

Location partOf(StringRef name, Location whole) {
  return NameLoc::get(StringAttr::get(whole.getContext(), partMarker + name), whole);
}

StringRef wholeName(Location location) {
  auto named = dyn_cast<NameLoc>(location);
  StringRef name = named ? named.getName().getValue() : "";
  return name.consume_front(partMarker) ? name : "";
}

StringRef userName(Operation *op) {
  StringRef whole = wholeName(op->getLoc());
  return whole.empty() ? op->getName().stripDialect() : whole;
}

std::string prefixFor(Location location) {
  std::string prefix;
  if (auto place = location->findInstanceOf<FileLineColLoc>()) {
    prefix = place.getFilename().str();
    if (place.getLine() != 0)
      prefix += (":" + Twine(place.getLine()) + ":" + Twine(place.getColumn())).str();
    prefix += ": ";
  }
  location->walk([&](Location inner) {
    if (!isa<NameLoc>(inner) || !wholeName(inner).empty())
      return WalkResult::advance();
    prefix += cast<NameLoc>(inner).getName().str() + ": ";
    return WalkResult::interrupt();
  });
  return prefix;
}

LogicalResult verifyParameterAttribute(Operation *function, NamedAttribute attribute, Type type,
                                       bool isArgument) {
  StringRef key = attribute.getName();
  Attribute value = attribute.getValue();
  auto error = [&] { return emitError(function->getLoc()) << "'" << key << "' "; };
  auto tensor = dyn_cast<ShapedType>(type);
  if (!isTensor(type))
    return error() << "is for ranked tensors, got " << type;
  if (key == nameAttribute) {
    auto name = dyn_cast<StringAttr>(value);
    if (!name || name.empty() || name.getValue().contains('\0'))
      return error() << "must be a string that is not empty and has no NUL, got " << value;
  } else if (key == layoutAttribute) {
    auto layout = dyn_cast<LayoutAttr>(value);
    if (!layout || std::ssize(layout.getOrder()) != tensor.getRank())
      return error() << "must be a #weft.layout of " << tensor.getRank() << " axes, got " << value;
  } else if (key == deviceAttribute) {
    auto name = dyn_cast<StringAttr>(value);
    if (!name || !parseDevice(name))
      return error() << "must be " << deviceChoices << ", got " << value;
  } else if (key == sizesAttribute && isArgument) {
    auto names = dyn_cast<ArrayAttr>(value);
    if (!names || static_cast<int64_t>(names.size()) != tensor.getRank() ||
        !llvm::all_of(names, llvm::IsaPred<StringAttr>))
      return error() << "must be a list of " << tensor.getRank() << " strings, got " << value;
  } else if (key != maskAttribute) {
    return error() << "is not an attribute of " << (isArgument ? "an argument" : "a result");
  }
  return success();
}

static LogicalResult verifyParameters(func::FuncOp graph, ArrayRef<Type> types, StringRef kind,
                                      std::string (*nameOf)(func::FuncOp, unsigned)) {
  auto error = [&] { return emitError(graph.getLoc()); };
  if (types.size() > maxParameters)
    return error() << "a graph must have " << maxParameters << " " << kind << "s at most, got "
                   << types.size();
  llvm::StringSet<> names;
  for (auto [number, type] : llvm::enumerate(types)) {
    std::string name = nameOf(graph, number);
    if (failed(verifyTensorType(type, kind + " '" + name + "'", error)))
      return failure();
    if (!names.insert(name).second ||
        (isMasked(type) && !names.insert(name.append(".mask")).second))
      return error() << "two " << kind << "s are named '" << name << "'";
  }
  return success();
}

LogicalResult verifySignature(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc()) << "a graph must have a body of one block, got "
                                        << function.getBody().getBlocks().size();
  if (function.getNumResults() == 0)
    return emitError(function.getLoc(), "a graph must have at least one result");
  return success(
      succeeded(verifyParameters(function, function.getArgumentTypes(), "input", inputName)) &&
      succeeded(verifyParameters(function, function.getResultTypes(), "output", outputName)));
}

LogicalResult rewriteGraph(func::FuncOp graph, function_ref<void(Shapes &)> rewrite,
                           Shapes::Checks checks) {
  if (failed(verifySignature(graph)))
    return failure();
  Shapes shapes(graph, checks);
  if (succeeded(shapes.status()))
    rewrite(shapes);
  graph.setType(FunctionType::get(graph.getContext(), graph.getArgumentTypes(),
                                  graph.front().getTerminator()->getOperandTypes()));
  return shapes.status();
}

static bool isSizeArithmetic(Operation &op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return constant.getType().isIndex() || constant.getType().isF64();
  return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::FloorDivSIOp, arith::CeilDivSIOp,
             arith::MinSIOp, arith::MaxSIOp>(op) &&
         op.getResult(0).getType().isIndex();
}

/// A misspelt attribute in braces would otherwise be ignored, and its default used in silence.
/// Another dialect's would reach the generated code.
static LogicalResult verifyAttributesAreKnown(Operation &op) {
  DictionaryAttr unknown = op.getDiscardableAttrDictionary();
  if (unknown.empty())
    return success();
  return op.emitOpError() << "has no attribute '" << unknown.begin()->getName().getValue() << "'";
}

FailureOr<func::FuncOp> onlyFunction(ModuleOp module) {
  auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
  if (functions.size() != 1)
    return emitError(functions.empty() ? module.getLoc() : functions[1].getLoc())
           << "expected one func.func, got " << functions.size();
  return functions[0];
}

FailureOr<func::FuncOp> verifyGraph(ModuleOp module) {
  if (failed(verifyAttributesAreKnown(*module)))
    return failure();
  for (Operation &op : module)
    if (!isa<func::FuncOp>(op))
      return op.emitOpError("must be inside a func.func");
  FailureOr<func::FuncOp> graph = onlyFunction(module);
  if (failed(graph) || failed(verifySignature(*graph)))
    return failure();
  if ((*graph)->hasAttr(deviceAttribute))
    return emitError(graph->getLoc()) << "'" << deviceAttribute << "' is for arguments and results";
  for (ArrayAttr list : {graph->getAllArgAttrs(), graph->getAllResultAttrs()})
    for (Attribute own : list ? list.getValue() : ArrayRef<Attribute>())
      if (cast<DictionaryAttr>(own).contains(maskAttribute))
        return emitError(graph->getLoc()) << "'" << maskAttribute << "' is for passes alone";
  if (size_t count = graph->front().getOperations().size() - 1; count > maxOps)
    return emitError(graph->getLoc())
           << "a graph must have " << maxOps << " ops at most, got " << count;
  for (Operation &op : graph->front()) {
    bool isPublic = isa_and_nonnull<WeftDialect>(op.getDialect()) && !op.hasTrait<Internal>();
    if (!isPublic && !isa<func::ReturnOp>(op) && !isSizeArithmetic(op))
      return op.emitOpError("cannot be part of a graph, which holds weft ops and arithmetic on "
                            "`index` values");
    auto constant = dyn_cast<ConstantOp>(op);
    if (failed(verifyAttributesAreKnown(op)) || (constant && failed(verifyBlob(constant))))
      return failure();
  }
  return graph;
}

} // namespace weft::ir
