#include "compiler/jit/Variant.h"

#include "compiler/jit/Cache.h"
#include "compiler/jit/CacheKey.h"
#include "compiler/jit/CodeGenerator.h"
#include "compiler/support/ForkGate.h"
#include "compiler/support/Workers.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

#include <span>

namespace weft {

using Loaded = Result<std::unique_ptr<Variant>>;

Variant::Variant() = default;

Variant::~Variant() {
  weft_module_destroy(prepared);
  ForkGate gate;
  jit.reset();
}

Status Variant::createModule() {
  if (descriptor->gpu_count == 0)
    return toStatus(weft_module_create(descriptor, &prepared));
  Result<weft_cuda *> driver = DeviceId{descriptor->gpus[0].device_index, isEmulated}.driver();
  return driver ? toStatus(weft_cuda_module_create(*driver, descriptor, &prepared))
                : driver.error();
}

static std::vector<Parameter> describe(const weft_parameter *list, int32_t count, bool isEmulated) {
  std::vector<Parameter> parameters;
  for (const weft_parameter &own : std::span(list, count))
    parameters.push_back(
        {own.name,
         static_cast<DType>(own.dtype),
         {own.sizes, own.sizes + own.rank},
         {own.order, own.order + own.rank},
         static_cast<Parameter::Role>(own.role),
         own.device_kind == WEFT_CPU ? Device() : DeviceId{own.device_index, isEmulated}.device()});
  return parameters;
}

static Error loadError(llvm::Error error) {
  return {"cannot load the compiled code: " + llvm::toString(std::move(error)),
          Error::Kind::Internal};
}

Loaded Variant::link(const CacheEntry &code, const Snapshot &snapshot, bool isEmulated) {
  auto jit = llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create();
  if (!jit)
    return loadError(jit.takeError());
  auto variant = std::make_unique<Variant>();
  variant->jit = std::move(*jit);
  llvm::orc::SymbolMap data;
  for (const auto &[symbol, blob] : code.data)
    data[variant->jit->mangleAndIntern(symbol)] = {
        llvm::orc::ExecutorAddr::fromPtr(snapshot.blobs[blob].data()),
        llvm::JITSymbolFlags::Exported};
  if (llvm::Error error = variant->jit->getMainJITDylib().define(llvm::orc::absoluteSymbols(data)))
    return loadError(std::move(error));
  for (std::string_view file : code.files)
    if (llvm::Error error = variant->jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(file)))
      return loadError(std::move(error));
  auto address = variant->jit->lookup(programSymbol);
  if (!address)
    return loadError(address.takeError());
  const weft_program &program = *address->toPtr<const weft_program *>();
  variant->descriptor = &program;
  variant->isEmulated = isEmulated;
  variant->leeway = {.gpu = program.gpu_count > 0, .winograd = code.winograd, .pairs = code.pairs};
  variant->inputs = describe(program.inputs, program.input_count, isEmulated);
  variant->outputs = describe(program.outputs, program.output_count, isEmulated);
  return variant;
}

Loaded Variant::generate(Compilation &compilation, const Snapshot &snapshot, Cache *cache) {
  if (Status status = compilation.advanceTo(Compilation::Stage::Fusion); !status)
    return status.error();
  CacheEntry entry;
  compilation.graph().walk([&](ir::PackedConvOp conv) {
    entry.winograd = entry.winograd || conv.getTransformed();
    entry.pairs = entry.pairs || conv.getPairs();
  });
  if (Status status = compilation.advanceTo(Compilation::Stage::Llvm); !status)
    return status.error();
  Result<ObjectCode> code = CodeGenerator(compilation).objects({});
  if (!code)
    return code.error();
  for (llvm::StringRef file : code->files)
    entry.files.push_back(file);
  for (const std::string &symbol : code->dataSymbols)
    entry.data.push_back({symbol, compilation.blobNumbers.at(symbol)});
  if (cache)
    cache->replace(entry);
  return link(entry, snapshot, compilation.targets.emulated);
}

Loaded Variant::compile(const Recipe &recipe, const Layouts &layouts) {
  const auto &[snapshot, options, schedules] = recipe;
  Result<CacheFolder> folder = options.cache ? CacheFolder::fromEnvironment() : CacheFolder();
  if (!folder)
    return folder.error();
  std::optional<Cache> cache;
  Loaded variant = interruptibly(options.interrupted, [&]() -> Loaded {
    Result<Targets> targets = Targets::choose(options);
    if (!targets)
      return targets.error();
    if (std::string missing = targets->cpu.missingOnHost(); !missing.empty())
      return Error{"target '" + options.target + "' cannot run on this machine, which lacks " +
                   missing};
    if (options.cache) {
      cache.emplace(keysNameTheBuild() ? *folder : CacheFolder(),
                    cacheKey(recipe, *targets, layouts));
      if (std::optional<CacheEntry> entry = cache->find(snapshot.blobs.size()))
        if (Loaded found = link(*entry, snapshot, targets->emulated))
          return found;
    }
    auto compilation =
        Compilation::run(snapshot, options, layouts, Compilation::Stage::Graph, schedules);
    if (!compilation)
      return compilation.error();
    return generate(**compilation, snapshot, cache ? &*cache : nullptr);
  });
  if (!variant)
    return variant;
  // Only now is it certain that the call is not interrupted.
  if (cache) {
    ForkGate gate;
    cache->commit();
  }
  if (Status status = (*variant)->createModule(); !status)
    return status.error();
  return variant;
}

Loaded Variant::compileFused(const Snapshot &snapshot, const CompileOptions &options) {
  auto compilation = Compilation::resume(snapshot, options, Compilation::Stage::Fusion);
  if (!compilation)
    return compilation.error();
  Loaded variant = generate(**compilation, snapshot, nullptr);
  if (!variant)
    return variant;
  if (Status status = (*variant)->createModule(); !status)
    return status.error();
  return variant;
}

} // namespace weft
