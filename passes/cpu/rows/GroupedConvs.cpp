#include "passes/cpu/rows/GroupedConvs.h"

#include "passes/graph/ResultAxes.h"

using namespace mlir;

namespace weft::ir {

ConvEmitter &GroupedConvs::add(KernelOp kernel, ConvTiling::Task task) {
  PackedConvOp conv = convOf(kernel, shapes);
  Conv &own = convs[kernel];
  // The chunks set the order of the sums, which must not follow the process's share of the machine.
  CpuTarget model = target;
  model.cores = task == ConvTiling::Task::Tile ? CpuTarget::usualCores : target.cores;
  ConvEmitter &tasks = own.tasks.emplace(
      conv, own.emitter.emplace(kernel, shapes, buffers), orders, model,
      [&](const ConvGeometry &geometry, RegisterTile &registers) {
        return ConvTiling(geometry, registers, bytesOf(conv.getType().getElementType()), task);
      });
  bytes = max(bytes, tasks.scratchBytes());
  return tasks;
}

std::optional<Tiles> GroupedConvs::addSource(ArrayRef<KernelOp> group, ArrayRef<int64_t> axes) {
  const auto *found = llvm::find_if(group, [&](KernelOp own) { return convOf(own, shapes); });
  if (found == group.end())
    return std::nullopt;
  KernelOp source = *found;
  SmallVector<int64_t> moved = resultAxesOf(source, shapes);
  int64_t channelAxis = moved[convOf(source, shapes).channelAxis()];
  bool isAlongChannels = axes == ArrayRef(channelAxis);
  Tiles own =
      add(source, isAlongChannels ? ConvTiling::Task::Pixels : ConvTiling::Task::Tile).tiles();

  Indices domain = shapes.of(source);
  Tiles tasks{domain, domain, SmallVector<int64_t>(domain.size(), -1)};
  for (auto [axis, extent, usual] : llvm::zip_equal(moved, own.extents, own.usual)) {
    if (axis >= 0 && !(isAlongChannels && axis == channelAxis)) {
      tasks.extents[axis] = extent;
      tasks.usual[axis] = usual;
    }
  }
  return tasks;
}

void GroupedConvs::addSink(KernelOp kernel) {
  if (!has(kernel) && convOf(kernel, shapes))
    add(kernel, ConvTiling::Task::Other);
}

void GroupedConvs::emit(KernelOp kernel, const Box &elements, Value scratch) {
  Box result = wholeOf(shapes.of(kernel)), box = wholeOf(shapes.of(convOf(kernel, shapes)));
  for (auto [axis, range] : llvm::zip_equal(kernel.getRows().value(), elements))
    if (axis >= 0)
      result[axis] = range;
  for (auto [axis, range] : llvm::zip_equal(resultAxesOf(kernel, shapes), box))
    if (axis >= 0)
      range = result[axis];
  convs.at(kernel).tasks->emitBox(box, scratch);
}

} // namespace weft::ir
