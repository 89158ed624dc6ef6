// Every `to` that changes the device becomes a `transfer` and casts. A value that depends on
// constants alone has no device yet: weft-place-kernels gives it its readers'.

#include "dialects/weft/DTypes.h"
#include "dialects/weft/ParameterEdits.h"
#include "passes/Passes.h"
#include "passes/graph/Places.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_ASSIGNDEVICES
#include "passes/Passes.h.inc"

static int64_t elementBytes(Value tensor) { return bytesOf(getElementTypeOrSelf(tensor)); }
static bool isScalar(Value tensor) { return cast<ShapedType>(tensor.getType()).getRank() == 0; }

namespace {
class Assignment {
public:
  Assignment(func::FuncOp graph, Place usual) : graph(graph), usual(usual), edits(graph) {}
  LogicalResult run();

private:
  std::optional<Place> find(Value tensor) const {
    auto found = places.find(tensor);
    return found == places.end() ? std::nullopt : std::optional(found->second);
  }
  std::optional<Place> named(StringAttr name) const {
    return name ? std::optional(parseDevice(name).value().place(usual)) : std::nullopt;
  }
  void move(OpOperand &use, Place to, bool isNonBlocking = false);
  LogicalResult assignArgument(BlockArgument argument);
  LogicalResult assignOp(Operation *op);

  func::FuncOp graph;
  Place usual;
  ParameterEdits edits;
  DenseMap<Value, Place> places;
  /// What is made of host scalars and constants alone. It goes with any device, as they do.
  DenseSet<Value> fromScalars;
};
} // namespace

/// Makes `use` read its value on `to`. Of the casts and copies that led to it, one that is there
/// already needs no copy, and else the narrowest is copied.
void Assignment::move(OpOperand &use, Place to, bool isNonBlocking) {
  if (find(use.get()).value_or(to) == to)
    return;
  SmallVector<Value> chain = {use.get()};
  size_t best = 0;
  while (find(chain[best]) != to &&
         isa_and_nonnull<ToOp, TransferOp>(chain.back().getDefiningOp())) {
    chain.push_back(chain.back().getDefiningOp()->getOperand(0));
    if (find(chain.back()).value_or(to) == to) {
      best = chain.size() - 1;
      break;
    }
    if (elementBytes(chain.back()) <= elementBytes(chain[best]))
      best = chain.size() - 1;
  }

  OpBuilder builder(use.getOwner());
  Value value = chain[best];
  if (find(value).value_or(to) != to) {
    value = TransferOp::create(builder, partOf("to", use.getOwner()->getLoc()), value.getType(),
                               value, gpuAttribute(builder.getContext(), to), isNonBlocking);
    places[value] = to;
  }
  for (Value step : llvm::reverse(ArrayRef(chain).take_front(best))) {
    if (auto cast = step.getDefiningOp<ToOp>()) {
      Operation *copy = builder.clone(*cast);
      copy->setOperand(0, value);
      value = copy->getResult(0);
      places[value] = to;
    }
  }
  use.set(value);
}

static void setPlace(NamedAttrList &attributes, Place place, MLIRContext *context) {
  attributes.erase(deviceAttribute);
  if (place != host)
    attributes.set(deviceAttribute, StringAttr::get(context, nameOf(place)));
}

LogicalResult Assignment::assignArgument(BlockArgument argument) {
  unsigned number = argument.getArgNumber();
  std::optional<Place> place = named(graph.getArgAttrOfType<StringAttr>(number, deviceAttribute));
  auto item = llvm::find_if(argument.getUsers(), llvm::IsaPred<ItemOp>);
  if (item == argument.user_end())
    place = place.value_or(usual);
  else if (place.value_or(host) != host)
    return item->emitOpError() << "reads input '" << inputName(graph, number)
                               << "' before the graph runs, so it must be on the CPU, got "
                               << nameOf(*place);
  if (place)
    places[argument] = *place;
  setPlace(edits.inputs[number], place.value_or(host), graph.getContext());
  return success();
}

LogicalResult Assignment::assignOp(Operation *op) {
  if (auto to = dyn_cast<ToOp>(op); to && to.getDevice()) {
    Place place = places[to] = named(to.getDeviceAttr()).value();
    to.removeDeviceAttr();
    move(to.getInputMutable(), place, to.getNonBlocking());
    return success();
  }
  std::optional<Place> common;
  bool hasHostScalar = false;
  for (Value operand : op->getOperands()) {
    std::optional<Place> own = find(operand);
    if (own == host && (isScalar(operand) || fromScalars.contains(operand)))
      hasHostScalar = true;
    else if (own && common && own != common)
      return op->emitOpError() << "needs its operands on one device, got " << nameOf(*common)
                               << " and " << nameOf(*own);
    else if (own)
      common = own;
  }
  if (!common && !hasHostScalar)
    return success();
  places[op->getResult(0)] = common.value_or(host);
  if (!common)
    fromScalars.insert(op->getResult(0));
  // Anything larger fuses into its reader, and then only the scalars in it cross.
  for (OpOperand &operand : op->getOpOperands())
    if (find(operand.get()) && isScalar(operand.get()))
      move(operand, common.value_or(host));
  return success();
}

/// Moves in front of the copy the casts after it, as far as the narrowest.
static void narrowFirst(TransferOp transfer) {
  Value narrowest = transfer;
  for (Value value = transfer; value.hasOneUse() && isa<ToOp>(*value.user_begin());) {
    value = value.user_begin()->getResult(0);
    if (elementBytes(value) < elementBytes(narrowest))
      narrowest = value;
  }
  if (narrowest == transfer)
    return;
  transfer.replaceAllUsesWith(transfer.getInput());
  transfer->moveAfter(narrowest.getDefiningOp());
  transfer.getResult().setType(cast<ShapedType>(narrowest.getType()));
  narrowest.replaceAllUsesWith(transfer);
  transfer.getInputMutable().assign(narrowest);
}

LogicalResult Assignment::run() {
  for (BlockArgument argument : graph.getArguments())
    if (failed(assignArgument(argument)))
      return failure();
  for (TensorOp op : llvm::to_vector(graph.getOps<TensorOp>()))
    if (failed(assignOp(op)))
      return failure();
  for (OpOperand &output : graph.front().getTerminator()->getOpOperands()) {
    unsigned number = output.getOperandNumber();
    Place place = named(graph.getResultAttrOfType<StringAttr>(number, deviceAttribute))
                      .value_or(find(output.get()).value_or(usual));
    move(output, place);
    setPlace(edits.outputs[number], place, graph.getContext());
  }
  edits.apply();
  if (usual != host)
    graph->setAttr(deviceAttribute, StringAttr::get(graph.getContext(), nameOf(usual)));

  eraseDeadOps(graph);
  for (TransferOp transfer : llvm::to_vector(graph.getOps<TransferOp>()))
    narrowFirst(transfer);
  if (size_t count = gpusOf(graph).size(); count > WEFT_MAX_GPUS)
    return emitError(graph.getLoc())
           << "a graph may use " << WEFT_MAX_GPUS << " GPUs at most, got " << count;
  return success();
}

namespace {
struct AssignDevices : impl::AssignDevicesBase<AssignDevices> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Device> usual = parseDevice(device);
    if (!usual)
      emitError(getOperation().getLoc())
          << "device must be " << deviceChoices << ", got '" << StringRef(device) << "'";
    if (!usual || failed(verifySignature(getOperation())) ||
        failed(Assignment(getOperation(), usual->place()).run()))
      signalPassFailure();
  }
};
} // namespace

} // namespace weft::ir
