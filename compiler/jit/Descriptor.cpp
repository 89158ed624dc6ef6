#include "compiler/jit/Descriptor.h"

#include "dialects/weft/DTypes.h"
#include "passes/lowering/Signature.h"

#include "llvm/IR/Constants.h"

using llvm::Constant;

namespace weft {

namespace {
/// Builds constants with the fields, in order, of the structs in abi.h.
struct DescriptorBuilder {
  Constant *int32(int64_t value) const {
    return llvm::ConstantInt::getSigned(llvm::Type::getInt32Ty(module.getContext()), value);
  }

  Constant *constantBytes(ir::Place place) const {
    auto bytes = source->getAttrOfType<mlir::IntegerAttr>(ir::constantBytesAttribute(place));
    return llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()),
                                  bytes ? bytes.getInt() : 0);
  }

  Constant *null() const {
    return llvm::ConstantPointerNull::get(llvm::PointerType::get(module.getContext(), 0));
  }

  Constant *list(llvm::ArrayRef<Constant *> entries, llvm::StringRef name) const {
    return entries.empty() ? null() : global(llvm::ConstantStruct::getAnon(entries), name);
  }

  llvm::GlobalVariable *global(Constant *value, const llvm::Twine &name) const {
    auto *variable =
        llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(name.str(), value->getType()));
    variable->setConstant(true);
    variable->setInitializer(value);
    variable->setLinkage(llvm::GlobalValue::PrivateLinkage);
    return variable;
  }

  Constant *text(llvm::StringRef contents) {
    return global(llvm::ConstantDataArray::getString(module.getContext(), contents),
                  "name" + llvm::Twine(texts++));
  }

  Constant *parameter(const ir::Signature::Entry &entry, weft_role role) {
    std::array<int64_t, WEFT_MAX_RANK> sizes{};
    std::array<int32_t, WEFT_MAX_RANK> order{};
    llvm::transform(entry.type.getShape(), sizes.begin(), [](int64_t size) {
      return mlir::ShapedType::isDynamic(size) ? WEFT_DYNAMIC : size;
    });
    llvm::copy(entry.layout.getOrder(), order.begin());
    return llvm::ConstantStruct::getAnon(
        {text(entry.name), int32(ir::dtypeOf(entry.type.getElementType()).value_or(WEFT_BOOL)),
         int32(entry.type.getRank()), int32(entry.place == ir::host ? WEFT_CPU : WEFT_CUDA),
         int32(static_cast<int32_t>(entry.layout.getPacking())),
         llvm::ConstantDataArray::get(module.getContext(), sizes),
         llvm::ConstantDataArray::get(module.getContext(), order), int32(role),
         int32(std::max<ir::Place>(entry.place, 0))});
  }

  Constant *parameters(llvm::ArrayRef<ir::Signature::Entry> entries, llvm::StringRef name) {
    llvm::SmallVector<Constant *> all;
    for (auto [number, entry] : llvm::enumerate(entries)) {
      bool hasMask = number + 1 < entries.size() && entries[number + 1].isMask;
      all.push_back(parameter(entry, entry.isMask ? WEFT_MASK : hasMask ? WEFT_DATA : WEFT_PLAIN));
    }
    return list(all, name);
  }

  Constant *gpus() const {
    auto describe = [&](ir::Place gpu) {
      return llvm::ConstantStruct::getAnon({int32(gpu), int32(0), constantBytes(gpu)});
    };
    return list(llvm::map_to_vector(ir::readGpus(source), describe), "gpus");
  }

  Constant *gpuKernels(llvm::ArrayRef<ir::GpuKernel> kernels) {
    llvm::SmallVector<Constant *> all;
    for (const ir::GpuKernel &kernel : kernels)
      all.push_back(llvm::ConstantStruct::getAnon(
          {text(ir::GpuKernel::name(all.size())), int32(ir::numberOf(kernel.gpu, source)),
           int32(kernel.threads), int32(kernel.sharedBytes), int32(kernel.argumentCount)}));
    return list(all, "gpu_kernels");
  }

  llvm::Module &module;
  mlir::ModuleOp source;
  int texts = 0;
};
} // namespace

void addDescriptor(llvm::Module &module, mlir::ModuleOp source, llvm::StringRef symbol,
                   const GpuTarget &gpu, llvm::StringRef ptx) {
  ir::Signature signature = ir::readSignature(source);
  llvm::SmallVector<ir::GpuKernel> kernels = ir::readGpuKernels(source);
  int64_t gpus = std::ssize(ir::readGpus(source));
  DescriptorBuilder builder{module, source};
  Constant *program = llvm::ConstantStruct::getAnon(
      {builder.int32(WEFT_ABI_VERSION), builder.int32(std::ssize(signature.inputs)),
       builder.int32(std::ssize(signature.outputs)), builder.int32(0), builder.text(signature.name),
       builder.parameters(signature.inputs, "inputs"),
       builder.parameters(signature.outputs, "outputs"), builder.constantBytes(ir::host),
       module.getFunction(ir::prepareFunction), module.getFunction(ir::planFunction),
       module.getFunction(ir::runFunction), builder.int32(gpus), builder.int32(std::ssize(kernels)),
       builder.int32(gpus > 0 ? gpu.capability : 0),
       builder.int32(gpus > 0 ? gpu.driverVersion : 0), builder.gpus(), builder.gpuKernels(kernels),
       ptx.empty() ? builder.null() : builder.text(ptx)});
  builder.global(program, symbol)->setLinkage(llvm::GlobalValue::ExternalLinkage);
}

} // namespace weft
