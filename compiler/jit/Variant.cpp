#include "compiler/jit/Variant.h"

#include "compiler/jit/CodeGenerator.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

namespace weft {

Variant::Variant() = default;
Variant::~Variant() { weft_module_destroy(prepared); }

Device Variant::deviceOf(const weft_parameter &parameter) const {
  return parameter.device_kind == WEFT_CPU ? Device()
                                           : DeviceId{parameter.device_index, isEmulated}.device();
}

Result<std::vector<Array>> Variant::allocate(llvm::MutableArrayRef<weft_tensor> outputs) const {
  std::vector<Array> arrays;
  for (auto [number, tensor] : llvm::enumerate(outputs)) {
    const weft_parameter &own = descriptor->outputs[number];
    Result<Array> array = Array::allocate(static_cast<DType>(tensor.dtype),
                                          {tensor.sizes, tensor.sizes + tensor.rank},
                                          {own.order, own.order + own.rank}, deviceOf(own));
    if (!array)
      return Error{"output '" + std::string(own.name) + "': " + array.error().message,
                   array.error().kind};
    tensor.data = array->data();
    arrays.push_back(std::move(*array));
  }
  return arrays;
}

Status Variant::createModule() {
  if (descriptor->gpu_count == 0)
    return toStatus(weft_module_create(descriptor, &prepared));
  Result<weft_cuda *> driver = DeviceId{descriptor->gpus[0].device_index, isEmulated}.driver();
  return driver ? toStatus(weft_cuda_module_create(*driver, descriptor, &prepared))
                : driver.error();
}

Result<std::shared_ptr<const Variant>>
Variant::compile(const Snapshot &snapshot, const CompileOptions &options, const Layouts &layouts) {
  auto compilation = Compilation::run(snapshot, options, layouts, Compilation::Stage::Fusion);
  if (!compilation)
    return compilation.error();
  if (std::string missing = (*compilation)->cpu.missingOnHost(); !missing.empty())
    return Error{"target '" + options.target + "' cannot run on this machine, which lacks " +
                 missing};
  return load(**compilation);
}

static Error loadError(llvm::Error error) {
  return {"cannot load the compiled code: " + llvm::toString(std::move(error)),
          Error::Kind::Internal};
}

Result<std::shared_ptr<const Variant>> Variant::load(Compilation &compilation) {
  if (Status status = compilation.advanceTo(Compilation::Stage::Llvm); !status)
    return status.error();
  Result<ObjectCode> code = CodeGenerator(compilation).objects({});
  if (!code)
    return code.error();

  auto jit = llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create();
  if (!jit)
    return loadError(jit.takeError());
  auto variant = std::make_shared<Variant>();
  variant->jit = std::move(*jit);
  llvm::orc::SymbolMap data;
  for (const auto &[symbol, bytes] : code->data)
    data[variant->jit->mangleAndIntern(symbol)] = {llvm::orc::ExecutorAddr::fromPtr(bytes.data()),
                                                   llvm::JITSymbolFlags::Exported};
  if (llvm::Error error = variant->jit->getMainJITDylib().define(llvm::orc::absoluteSymbols(data)))
    return loadError(std::move(error));
  for (llvm::SmallString<0> &file : code->files)
    if (llvm::Error error =
            variant->jit->addObjectFile(std::make_unique<llvm::SmallVectorMemoryBuffer>(
                std::move(file), /*RequiresNullTerminator=*/false)))
      return loadError(std::move(error));
  auto address = variant->jit->lookup(programSymbol);
  if (!address)
    return loadError(address.takeError());
  variant->descriptor = address->toPtr<const weft_program *>();
  variant->isEmulated = compilation.emulated;
  if (Status status = variant->createModule(); !status)
    return status.error();
  return std::shared_ptr<const Variant>(variant);
}

} // namespace weft
