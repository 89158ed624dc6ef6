#include "passes/cpu/Target.h"

#include "dialects/weft/DTypes.h"

extern "C" {
#include "runtime/cores.h"
}

#include "mlir/IR/Diagnostics.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <cstdlib>
#include <mutex>
#include <unistd.h>

using namespace llvm;

namespace weft::ir {

static const Target &backEnd(const Triple &triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  });
  std::string ignored;
  return *TargetRegistry::lookupTarget(triple, ignored);
}

static std::unique_ptr<MCSubtargetInfo> subtargetOf(const CpuTarget &target) {
  return std::unique_ptr<MCSubtargetInfo>(
      backEnd(target.triple).createMCSubtargetInfo(target.triple, target.cpu, target.features));
}

static const StringMap<bool> &hostFeatures() {
  static const StringMap<bool> features = sys::getHostCPUFeatures();
  return features;
}

static CpuTarget describeHost() {
  std::vector<std::string> features;
  for (const auto &feature : hostFeatures())
    features.push_back((feature.getValue() ? "+" : "-") + feature.getKey().str());
  llvm::sort(features);
  return {Triple(sys::getProcessTriple()), sys::getHostCPUName().str(), join(features, ",")};
}

static const CpuTarget &hostCpu() {
  static const CpuTarget thisMachine = describeHost();
  return thisMachine;
}

static std::optional<CpuTarget> lookUp(StringRef name) {
  if (name == "host")
    return hostCpu();
  CpuTarget x86{Triple("x86_64-unknown-linux-gnu"), "x86-64"};
  CpuTarget arm{Triple("aarch64-unknown-linux-gnu"), "generic"};
  if (name == "generic")
    return hostCpu().triple.isX86() ? x86 : arm;
  if (X86::parseArchX86(name, /*Only64Bit=*/true) != X86::CK_None)
    return CpuTarget{x86.triple, name.str()};
  if (subtargetOf(arm)->isCPUStringValid(name))
    return CpuTarget{arm.triple, name.str()};

  Triple triple(Triple::normalize(name));
  // A misspelt CPU name must not pass for a triple with an unknown vendor and system.
  bool isComplete = !name.contains('-') || triple.isOSLinux();
  bool has64BitPointers = !triple.isX32() && triple.getEnvironment() != Triple::GNUILP32;
  for (const CpuTarget &baseline : {x86, arm})
    if (triple.getArch() == baseline.triple.getArch() && isComplete && has64BitPointers)
      return CpuTarget{name.contains('-') ? triple : baseline.triple, baseline.cpu};
  return std::nullopt;
}

Expected<CpuTarget> CpuTarget::named(StringRef name) {
  std::optional<CpuTarget> target = lookUp(name);
  if (!target)
    return createStringError("unknown target '" + name +
                             "': expected host, an LLVM CPU name such as x86-64-v3 or neoverse-v1, "
                             "or a Linux triple for x86_64 or aarch64");
  std::unique_ptr<MCSubtargetInfo> info = subtargetOf(*target);
  if (target->triple.isX86()) {
    bool hasAvx512 = info->checkFeatures("+avx512f,+avx512bw,+avx512dq,+avx512vl");
    target->vectorBits = hasAvx512 ? 512 : info->checkFeatures("+avx2") ? 256 : 128;
    target->vectorRegisters = hasAvx512 ? 32 : 16;
    target->permuteLanes = target->vectorBits >= 256 ? target->vectorBits / 32 : 0;
    target->l2Bytes = hasAvx512 ? 1 << 20 : 512 << 10;
    target->hasFma = info->checkFeatures("+fma");
    target->hasRounding = info->checkFeatures("+sse4.1");
    target->hasHalfConversion = info->checkFeatures("+f16c");
    // Only AMD's have SSE4a. Intel's run the instruction more slowly than the two FMAs.
    target->hasPairedProducts = hasAvx512 && info->checkFeatures("+avx512bf16,+sse4a");
  } else {
    target->vectorRegisters = 32;
    target->hasFma = target->hasRounding = target->hasHalfConversion = true;
  }
  if (int64_t ways = name == "host" ? sysconf(_SC_LEVEL1_DCACHE_ASSOC) : 0; ways > 0)
    target->l1Ways = ways;
  static const int64_t hostCores = weft_count_cores();
  target->cores = std::max(target->cores, name == "host" ? hostCores : 0);
  // Some virtual machines report no cache, or an absurd one.
  if (int64_t bytes = name == "host" ? sysconf(_SC_LEVEL2_CACHE_SIZE) : 0; bytes > 0)
    target->l2Bytes = std::clamp<int64_t>(bytes, 256 << 10, 4 << 20);
  if (int64_t bytes = name == "host" ? sysconf(_SC_LEVEL3_CACHE_SIZE) : 0; bytes > 0)
    target->l3Bytes = std::clamp<int64_t>(bytes, 8 << 20, target->l3Bytes);
  return *target;
}

std::unique_ptr<TargetMachine> CpuTarget::createMachine() const {
  return std::unique_ptr<TargetMachine>(backEnd(triple).createTargetMachine(
      triple, cpu, features, TargetOptions(), Reloc::PIC_, CodeModel::Small));
}

int64_t CpuTarget::lanes(mlir::Type dtype) const { return vectorBits / (8 * bytesOf(dtype)); }

std::string CpuTarget::missingOnHost() const {
  if (triple.getArch() != hostCpu().triple.getArch())
    return triple.getArchName().str();
  // LLVM reports the features that an x86 lacks, but for Arm only those that it has.
  std::unique_ptr<MCSubtargetInfo> present = subtargetOf(hostCpu());
  for (const SubtargetFeatureKV &feature : subtargetOf(*this)->getEnabledProcessorFeatures()) {
    bool isInstructionSet = !triple.isX86() || hostFeatures().contains(feature.Key);
    if (isInstructionSet && !present->hasFeature(feature.Value))
      return feature.Key;
  }
  return "";
}

mlir::FailureOr<CpuTarget> scheduleTarget(StringRef name, mlir::Location location) {
  const char *other = std::getenv("WEFT_SCHEDULE_FOR");
  Expected<CpuTarget> target = CpuTarget::named(name);
  if (target && other && *other) {
    auto [modelName, cores] = StringRef(other).split('@');
    if (!cores.empty() &&
        (!to_integer(cores, target->cores) || target->cores < 1 || target->cores > 1 << 16))
      return mlir::emitError(location)
             << "WEFT_SCHEDULE_FOR: expected a number of cores, got '" << cores << "'";
    Expected<CpuTarget> model = CpuTarget::named(modelName);
    if (!model)
      return mlir::emitError(location) << "WEFT_SCHEDULE_FOR: " << toString(model.takeError());
    target->hasPairedProducts &= target->vectorBits == model->vectorBits;
    target->vectorBits = model->vectorBits;
    target->vectorRegisters = model->vectorRegisters;
  }
  if (!target)
    return mlir::emitError(location) << toString(target.takeError());
  return *target;
}

} // namespace weft::ir
