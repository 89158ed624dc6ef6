#include "compiler/jit/Variant.h"

#include "compiler/jit/Compilation.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

namespace weft {

Variant::Variant() = default;
Variant::~Variant() { weft_module_destroy(prepared); }

Status toStatus(weft_status status) {
  if (status == WEFT_OK)
    return {};
  return Error{weft_last_error(), status == WEFT_BAD_INPUT       ? Error::Kind::BadInput
                                  : status == WEFT_OUT_OF_MEMORY ? Error::Kind::OutOfMemory
                                                                 : Error::Kind::Internal};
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
  if (Status status = toStatus(weft_module_create(variant->descriptor, &variant->prepared));
      !status)
    return status.error();
  return std::shared_ptr<const Variant>(variant);
}

} // namespace weft
