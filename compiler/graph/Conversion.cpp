// Changing a dtype, device or memory format.
#include "compiler/graph/Site.h"
#include "dialects/weft/Devices.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

/// Whether `tensor` is on that device, whatever the graph is compiled for.
static bool isOn(Site &site, Value tensor, StringRef device) {
  std::optional<ir::Device> own = ir::parseDevice(site.deviceOf(tensor));
  std::optional<ir::Device> wanted = ir::parseDevice(device);
  return own && wanted && own->kind == wanted->kind && own->ordinal == wanted->ordinal;
}

/// `deviceOf` gives the name of the device to go to, if there is one.
static Tensor convert(const Tensor &x, DType dtype, const ToOptions &options, const Caller &caller,
                      function_ref<std::optional<std::string>(Site &)> deviceOf) {
  bool moves = false;
  Tensor result = build("to", x, caller, [&](Site &site) {
    Value input = site.operand(x, "the input");
    std::optional<std::string> device = deviceOf(site);
    moves = device && !site.failed() && !isOn(site, input, *device);
    return site.create<ir::ToOp>(
        site.pending(site.element(dtype)), input,
        site.choice<ir::MemoryFormat>(options.memoryFormat, "memoryFormat"),
        moves ? site.builder.getStringAttr(device.value_or("")) : nullptr, options.copy,
        options.nonBlocking);
  });
  bool changes =
      moves || dtype != x.dtype() || options.copy || options.memoryFormat != MemoryFormat::Preserve;
  return changes || !result.status() ? result : x;
}

Tensor to(const Tensor &x, DType dtype, const ToOptions &options, Caller caller) {
  return convert(x, dtype, options, caller, [](Site &) { return std::nullopt; });
}

Tensor to(const Tensor &x, const Device &device, std::optional<DType> dtype,
          const ToOptions &options, Caller caller) {
  return convert(x, dtype.value_or(x.dtype()), options, caller,
                 [&](Site &) { return device.name; });
}

Tensor to(const Tensor &x, const Tensor &other, const ToOptions &options, Caller caller) {
  return convert(x, other.dtype(), options, caller, [&](Site &site) {
    Value like = site.operand(other, "`other`");
    std::string name = like ? site.deviceOf(like) : "";
    return name.empty() ? std::nullopt : std::optional(name);
  });
}

} // namespace weft
