// Fails the call where a kernel's `weft.check` has set its flag.
#pragma once

#include "passes/lowering/Buffers.h"

namespace weft::ir {

/// The host's checks are tested as soon as their kernel is over. To read a GPU's flags the host
/// must wait for it, so these are left until the host has other work, or the call ends. A GPU's
/// kernels are therefore safe with any values that failed a check.
class Checks {
public:
  Checks(Builder &builder, const Buffers &buffers) : builder(builder), buffers(buffers) {}

  /// Around the code of each unit of kernels.
  void before(llvm::ArrayRef<KernelOp> unit);
  void after(llvm::ArrayRef<KernelOp> unit);
  /// Tests all that are left.
  void finish();

private:
  void test(llvm::ArrayRef<CheckOp> checks);

  Builder &builder;
  const Buffers &buffers;
  /// For each GPU.
  std::map<Place, llvm::SmallVector<CheckOp>> untested;
};

} // namespace weft::ir
