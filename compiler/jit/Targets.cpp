#include "compiler/jit/Targets.h"

#include "compiler/graph/Driver.h"
#include "dialects/weft/Devices.h"

namespace weft {

Result<Targets> Targets::choose(const CompileOptions &options) {
  Targets targets{.pipeline = {options.target, options.fuse, options.device,
                               options.tf32 && !options.precise, options.precise}};
  bool isGpu = options.target.starts_with("sm_");
  if (isGpu) {
    llvm::Expected<GpuTarget> named = GpuTarget::named(options.target);
    if (!named)
      return Error{llvm::toString(named.takeError())};
    targets.gpu = *named;
    targets.pipeline.target = "generic";
  }
  llvm::Expected<ir::CpuTarget> named = ir::CpuTarget::named(targets.pipeline.target);
  if (!named)
    return Error{llvm::toString(named.takeError())};
  targets.cpu = *named;

  Result<DeviceId> device = DeviceId::of(Device(!options.device.empty() ? options.device
                                                : isGpu                 ? "cuda"
                                                                        : "cpu"));
  if (!device)
    return device.error();
  targets.pipeline.device = ir::nameOf(device->ordinal);
  targets.emulated = device->isEmulated;
  return targets;
}

} // namespace weft
