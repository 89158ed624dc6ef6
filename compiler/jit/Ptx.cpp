#include "compiler/jit/Ptx.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace llvm;

namespace weft {

static constexpr GpuTarget targets[] = {{80, 70, 11000}, {86, 71, 11010}, {87, 74, 11040},
                                        {89, 78, 11080}, {90, 78, 11080}, {100, 86, 12070},
                                        {120, 87, 12080}};

static std::string nameOf(const GpuTarget &target) {
  return "sm_" + std::to_string(target.capability);
}

Expected<GpuTarget> GpuTarget::named(StringRef name) {
  for (const GpuTarget &target : targets)
    if (name == nameOf(target))
      return target;
  return createStringError("unknown target '" + name + "': expected one of the GPUs " +
                           join(map_range(targets, nameOf), ", "));
}

bool GpuTarget::allowArguments(int64_t count) {
  constexpr int64_t argumentBytes = 8, oldLimit = 4096, limit = 32764;
  if (count * argumentBytes > oldLimit) {
    ptxVersion = std::max(ptxVersion, 81);
    driverVersion = std::max(driverVersion, 12010);
  }
  return count * argumentBytes <= limit;
}

std::unique_ptr<TargetMachine> GpuTarget::createMachine() const {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  Triple triple("nvptx64-nvidia-cuda");
  std::string ignored;
  TargetOptions options;
  // Each op rounds as it does on the CPU.
  options.AllowFPOpFusion = FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(
      TargetRegistry::lookupTarget(triple, ignored)
          ->createTargetMachine(triple, nameOf(*this), "+ptx" + std::to_string(ptxVersion), options,
                                std::nullopt));
}

std::string commentsForEmulator(const Module &kernels) {
  std::string bitcode, comments;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(kernels, stream);
  std::string encoded = encodeBase64(bitcode);
  constexpr size_t lineLength = 1024;
  for (size_t start = 0; start < encoded.size(); start += lineLength)
    comments += "// nvvm-ir: " + encoded.substr(start, lineLength) + "\n";
  return comments;
}

} // namespace weft
