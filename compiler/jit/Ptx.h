// From a module's GPU kernels to PTX.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace weft {

/// PTX runs on its own architecture and on all later ones.
struct GpuTarget {
  /// "sm_80" and so on.
  static llvm::Expected<GpuTarget> named(llvm::StringRef name);
  std::unique_ptr<llvm::TargetMachine> createMachine() const;
  /// Asks for newer PTX if a kernel with this many arguments needs it. False if none takes so many.
  bool allowArguments(int64_t count);

  int capability = 80;
  /// The oldest PTX that has the architecture, and the oldest driver that reads that.
  int ptxVersion = 70, driverVersion = 11000;
};

/// The comment lines from which the stand-in driver reads the IR that some PTX was generated from.
std::string commentsForEmulator(const llvm::Module &kernels);

} // namespace weft
