#include "dialects/weft/Devices.h"

#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

IntegerAttr gpuAttribute(MLIRContext *context, Place place) {
  return place == host ? nullptr : IntegerAttr::get(IntegerType::get(context, 64), place);
}

std::string nameOf(Place place) { return place == host ? "cpu" : "cuda:" + std::to_string(place); }

Place Device::place(Place usual) const {
  if (kind == Cuda)
    return ordinal.value_or(std::max<Place>(usual, 0));
  return kind == Cpu ? host : usual;
}

std::optional<Device> parseDevice(StringRef name) {
  if (name == "cpu" || name == "cpu:0")
    return Device{Device::Cpu};
  if (name == "default" || name == "cuda")
    return Device{name == "cuda" ? Device::Cuda : Device::Default};
  uint16_t ordinal = 0;
  if (!name.consume_front("cuda:") || name.getAsInteger(10, ordinal) ||
      name != std::to_string(ordinal))
    return std::nullopt;
  return Device{Device::Cuda, ordinal};
}

Place assignedPlace(DictionaryAttr attributes) {
  auto name = attributes ? attributes.getAs<StringAttr>(deviceAttribute) : nullptr;
  return name ? parseDevice(name).value_or(Device()).place() : host;
}

/// An op is where the operand that ranks highest is: a scalar may be on the CPU.
static int precedence(StringRef name, bool isScalar) {
  if (name.empty())
    return 0;
  if (!isScalar || name.starts_with("cuda"))
    return 3;
  return name == "default" ? 2 : 1;
}

static StringRef nameOfArgument(BlockArgument argument, DictionaryAttr attributes) {
  if (auto name = attributes ? attributes.getAs<StringAttr>(deviceAttribute) : nullptr)
    return name;
  return llvm::any_of(argument.getUsers(), llvm::IsaPred<ItemOp>) ? "" : "default";
}

DeviceNames::Entry DeviceNames::entryOf(Operation *op) const {
  if (auto to = dyn_cast<ToOp>(op); to && to.getDevice())
    return {to.getDeviceAttr()};
  StringRef name;
  int highest = 0;
  for (Value operand : op->getOperands()) {
    auto type = dyn_cast<ShapedType>(operand.getType());
    Entry theirs = known.lookup(operand);
    int own = precedence(theirs.name, !type || type.getRank() == 0 || theirs.isFromScalars);
    if (own > highest) {
      highest = own;
      name = theirs.name;
    }
  }
  return {name, highest < precedence("cpu", /*isScalar=*/false)};
}

DeviceNames::DeviceNames(func::FuncOp graph) {
  for (BlockArgument argument : graph.getArguments())
    known[argument] = {nameOfArgument(argument, graph.getArgAttrDict(argument.getArgNumber()))};
  for (TensorOp op : graph.getOps<TensorOp>())
    known.try_emplace(op->getResult(0), entryOf(op));
}

void DeviceNames::learn(Value tensor, ArgumentAttributes attributes) {
  // Each op comes up twice: before its operands, and after them.
  SmallVector<std::pair<Value, bool>> pending = {{tensor, false}};
  while (!pending.empty()) {
    auto [value, isReady] = pending.pop_back_val();
    if (known.contains(value))
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      known[value] = {nameOfArgument(argument, attributes(argument.getArgNumber()))};
    } else if (isReady) {
      known.try_emplace(value, entryOf(value.getDefiningOp()));
    } else if (auto op = value.getDefiningOp<TensorOp>()) {
      pending.emplace_back(value, true);
      for (Value operand : op->getOperands())
        pending.emplace_back(operand, false);
    }
  }
}

void DeviceNames::noteItemOf(Value argument) {
  if (of(argument) == "default")
    known.clear();
}

} // namespace weft::ir
