#include "tests/unit/emulator/Images.h"

#include "llvm-c/Analysis.h"
#include "llvm-c/BitWriter.h"
#include "llvm-c/Core.h"
#include "llvm-c/IRReader.h"
#include "llvm-c/Target.h"
#include "llvm-c/TargetMachine.h"
#include "llvm/Support/Base64.h"

#include <memory>
#include <stdexcept>

namespace weft::testing {
namespace {

template <typename T>
auto own(T *object, void (*dispose)(T *)) {
  return std::unique_ptr<T, void (*)(T *)>(object, dispose);
}

std::string take(LLVMMemoryBufferRef buffer) {
  auto owner = own(buffer, LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

} // namespace

std::string imageOf(const std::string &ir, const std::string &target) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();

  char *message = nullptr;
  auto check = [&](LLVMBool failed) {
    auto owner = own(std::exchange(message, nullptr), LLVMDisposeMessage);
    if (failed)
      throw std::invalid_argument(owner.get());
  };
  const char *triple = "nvptx64-nvidia-cuda";
  LLVMTargetRef nvptx = nullptr;
  check(LLVMGetTargetFromTriple(triple, &nvptx, &message));
  auto machine =
      own(LLVMCreateTargetMachine(nvptx, triple, target.c_str(), "", LLVMCodeGenLevelLess,
                                  LLVMRelocDefault, LLVMCodeModelDefault),
          LLVMDisposeTargetMachine);

  auto context = own(LLVMContextCreate(), LLVMContextDispose);
  auto text = own(LLVMCreateMemoryBufferWithMemoryRangeCopy(ir.data(), ir.size(), "ir"),
                  LLVMDisposeMemoryBuffer);
  LLVMModuleRef module = nullptr; // The context owns it.
  check(LLVMParseIRInContext2(context.get(), text.get(), &module, &message));
  LLVMSetTarget(module, triple);
  LLVMSetModuleDataLayout(
      module, own(LLVMCreateTargetDataLayout(machine.get()), LLVMDisposeTargetData).get());
  check(LLVMVerifyModule(module, LLVMReturnStatusAction, &message));

  // Code generation changes the module, so the bitcode is taken first.
  std::string bitcode = llvm::encodeBase64(take(LLVMWriteBitcodeToMemoryBuffer(module)));
  LLVMMemoryBufferRef ptx = nullptr;
  check(
      LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module, LLVMAssemblyFile, &message, &ptx));
  std::string image = take(ptx);
  constexpr size_t lineLength = 76;
  for (size_t start = 0; start < bitcode.size(); start += lineLength)
    image += "// nvvm-ir: " + bitcode.substr(start, lineLength) + "\n";
  return image;
}

} // namespace weft::testing
