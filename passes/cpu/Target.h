// What the schedules and LLVM need to know of a CPU.
#pragma once

#include "mlir/IR/Location.h"
#include "mlir/IR/Types.h"

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

#include <memory>
#include <string>

namespace weft::ir {

struct CpuTarget {
  /// "host", an LLVM CPU name or a triple, for 64-bit x86 or Arm.
  static llvm::Expected<CpuTarget> named(llvm::StringRef name);

  std::unique_ptr<llvm::TargetMachine> createMachine() const;
  /// What this machine lacks to run the target's code, or nothing.
  std::string missingOnHost() const;

  /// How many elements a vector holds.
  int64_t lanes(mlir::Type dtype) const;

  llvm::Triple triple;
  std::string cpu, features;

  int64_t vectorBits = 128;
  int64_t vectorRegisters = 16;
  bool hasFma = false;
  /// Whether floor, ceil and round are instructions.
  bool hasRounding = false;
  /// Whether conversion between f16 and f32 is.
  bool hasHalfConversion = false;
  /// Whether one fast instruction adds two products of bf16 numbers to each f32 lane.
  bool hasPairedProducts = false;
  /// How many 32-bit lanes it can load under a mask, and permute by a vector of indices, or 0.
  int64_t permuteLanes = 0;
  /// The caches are read from the machine for "host", and else are what is usual for the kind. The
  /// L2 is one core's, and the L3 is as much as a program can count on.
  int64_t l1Ways = 8, l2Bytes = 1 << 20, l3Bytes = 32 << 20;
  /// How many cores the tasks are cut for: for "host" those that the process may use, if they are
  /// more.
  static constexpr int64_t usualCores = 4;
  int64_t cores = usualCores;
};

/// The target for which passes lay out vectors and registers: `name`, or the one in the
/// environment variable WEFT_SCHEDULE_FOR, by which tests run a schedule on a machine that lacks
/// its instructions. That may end in "@" and a number of cores. Fails after a diagnostic.
mlir::FailureOr<CpuTarget> scheduleTarget(llvm::StringRef name, mlir::Location location);

} // namespace weft::ir
