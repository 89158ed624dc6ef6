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

DeviceNames::DeviceNames(func::FuncOp graph) {
  for (BlockArgument argument : graph.getArguments()) {
    if (auto name = graph.getArgAttrOfType<StringAttr>(argument.getArgNumber(), deviceAttribute))
      names[argument] = name;
    else if (llvm::none_of(argument.getUsers(), llvm::IsaPred<ItemOp>))
      names[argument] = "default";
  }
  // What is made of scalars and constants alone counts as a scalar.
  DenseSet<Value> fromScalars;
  auto precedenceOf = [&](Value value) {
    auto type = dyn_cast<ShapedType>(value.getType());
    return precedence(of(value), !type || type.getRank() == 0 || fromScalars.contains(value));
  };
  for (TensorOp op : graph.getOps<TensorOp>()) {
    StringRef name;
    int highest = 0;
    for (Value operand : op->getOperands()) {
      if (int own = precedenceOf(operand); own > highest) {
        highest = own;
        name = of(operand);
      }
    }
    if (auto to = dyn_cast<ToOp>(*op); to && to.getDevice())
      name = *to.getDevice();
    else if (highest < precedence("cpu", /*isScalar=*/false))
      fromScalars.insert(op->getResult(0));
    names[op->getResult(0)] = name;
  }
}

} // namespace weft::ir
