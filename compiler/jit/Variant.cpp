#include "compiler/jit/Variant.h"

#include "compiler/jit/Compilation.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

namespace weft {

Variant::Variant() = default;
Variant::~Variant() { weft_module_destroy(prepared); }

Device Variant::deviceOf(const weft_parameter &parameter) const {
  return parameter.device_kind == WEFT_CPU ? Device()
                                           : DeviceId{parameter.device_index, isEmulated}.device();
}

Status Variant::createModule() {
  if (descriptor->gpu_count == 0)
    return toStatus(weft_module_create(descriptor, &prepared));
  Result<weft_cuda *> driver = DeviceId{descriptor->gpus[0].device_index, isEmulated}.driver();
  return driver ? toStatus(weft_cuda_module_create(*driver, descriptor, &prepared))
                : driver.error();
}

static Result<llvm::SmallString<0>>
compileObject(const std::string &snapshot, const CompileOptions &options, const Layouts &layouts) {
  auto compilation = Compilation::run(snapshot, options, layouts, Compilation::Stage::Llvm);
  if (!compilation)
    return compilation.error();
  const ir::CpuTarget &target = (*compilation)->target();
  if (std::string missing = target.missingOnHost(); !missing.empty())
    return Error{"target '" + options.target + "' cannot run on this machine, which lacks " +
                 missing};
  return (*compilation)->generateCode(llvm::CodeGenFileType::ObjectFile);
}

static Error loadError(llvm::Error error) {
  return {"cannot load the compiled code: " + llvm::toString(std::move(error)),
          Error::Kind::Internal};
}

Result<std::shared_ptr<const Variant>> Variant::compile(const std::string &snapshot,
                                                        const CompileOptions &options,
                                                        const Layouts &layouts) {
  auto object = compileObject(snapshot, options, layouts);
  if (!object)
    return object.error();

  auto jit = llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create();
  if (!jit)
    return loadError(jit.takeError());
  auto variant = std::make_shared<Variant>();
  variant->jit = std::move(*jit);
  if (llvm::Error error =
          variant->jit->addObjectFile(std::make_unique<llvm::SmallVectorMemoryBuffer>(
              std::move(*object), /*RequiresNullTerminator=*/false)))
    return loadError(std::move(error));
  auto address = variant->jit->lookup(programSymbol);
  if (!address)
    return loadError(address.takeError());
  variant->descriptor = address->toPtr<const weft_program *>();
  Result<DeviceId> usual = DeviceId::of(Device(options.device));
  variant->isEmulated = usual && usual->isEmulated;
  if (Status status = variant->createModule(); !status)
    return status.error();
  return std::shared_ptr<const Variant>(variant);
}

} // namespace weft
