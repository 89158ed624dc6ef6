// Changing a dtype, device or memory format.
#include "compiler/graph/Site.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

static Tensor convert(const Tensor &x, const Device *device, DType dtype, const ToOptions &options,
                      const Caller &caller) {
  Tensor result = build("to", x, caller, [&](Site &site) {
    return site.create<ir::ToOp>(
        site.pending(site.element(dtype)), site.operand(x, "the input"),
        site.choice<ir::MemoryFormat>(options.memoryFormat, "memoryFormat"),
        device ? site.builder.getStringAttr(device->name) : nullptr, options.copy,
        options.nonBlocking);
  });
  bool changes =
      dtype != x.dtype() || options.copy || options.memoryFormat != MemoryFormat::Preserve;
  return changes || !result.status() ? result : x;
}

Tensor to(const Tensor &x, DType dtype, const ToOptions &options, Caller caller) {
  return convert(x, nullptr, dtype, options, caller);
}

Tensor to(const Tensor &x, const Device &device, std::optional<DType> dtype,
          const ToOptions &options, Caller caller) {
  return convert(x, &device, dtype.value_or(x.dtype()), options, caller);
}

Tensor to(const Tensor &x, const Tensor &other, const ToOptions &options, Caller caller) {
  if (other.status())
    return convert(x, nullptr, other.dtype(), options, caller);
  return build("to", x, caller, [&](Site &site) {
    site.operand(other, "`other`");
    return nullptr;
  });
}

} // namespace weft
