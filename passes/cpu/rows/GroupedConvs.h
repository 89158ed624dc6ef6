// The convs in a group of kernels: a source that computes the rows, and sinks that sum over them.
#pragma once

#include "passes/cpu/conv/ConvEmitter.h"

#include <map>

namespace weft::ir {

class GroupedConvs {
public:
  GroupedConvs(Shapes &shapes, Buffers &buffers, const Orders &orders, const CpuTarget &target)
      : shapes(shapes), buffers(buffers), orders(orders), target(target) {}

  /// If there is a source, gives the tasks that suit it. The rows run along `axes`.
  std::optional<Tiles> addSource(llvm::ArrayRef<KernelOp> group, llvm::ArrayRef<int64_t> axes);
  /// Does nothing unless `kernel` has a conv that is not yet known.
  void addSink(KernelOp kernel);

  bool hasAny() const { return !convs.empty(); }
  bool has(KernelOp kernel) const { return convs.contains(kernel); }
  /// They take turns with it.
  Index scratchBytes() const { return bytes; }
  /// Computes the part of the kernel's result that goes with `elements` of the group's domain.
  void emit(KernelOp kernel, const Box &elements, mlir::Value scratch);

private:
  struct Conv {
    std::optional<KernelEmitter> emitter;
    std::optional<ConvEmitter> tasks;
  };
  ConvEmitter &add(KernelOp kernel, ConvTiling::Task task);

  Shapes &shapes;
  Buffers &buffers;
  const Orders &orders;
  const CpuTarget &target;
  std::map<mlir::Operation *, Conv> convs;
  Index bytes = 0;
};

} // namespace weft::ir
