// How a ConvEmitter's task gets the input under its tile.

#include "passes/cpu/conv/ConvEmitter.h"
#include "passes/cpu/conv/ConvPadding.h"
#include "passes/graph/ZeroPads.h"
#include "passes/lowering/Loops.h"

using namespace mlir;

namespace weft::ir {

std::optional<Buffer> ConvEmitter::inputAsPatch() {
  if (registers.kind != ConvLanes::Channels || !product(geometry.kernel).is(1))
    return std::nullopt;
  std::optional<Buffer> view = emitter.buffers.findView(conv.getInput());
  if (!view || !view->strides[conv.channelAxis()].is(1))
    return std::nullopt;
  if (!conv.getPairs())
    return view->dtype == dtype ? view : std::nullopt;
  view->strides[conv.channelAxis()] = 2;
  for (Index &stride : view->strides) {
    if (!(stride % 2).is(0))
      return std::nullopt;
    stride = stride / 2;
  }
  return view;
}

/// The part of the input that the task reads. Its channels are right only for a depthwise conv.
Box ConvEmitter::patchBox(const Task &task) const {
  Box box = resultBox(task);
  for (auto [axis, range] :
       llvm::enumerate(MutableArrayRef<Range>(box).take_back(task.pixels.size()))) {
    int64_t least = window(axis, std::max<int64_t>(range.least, 1)).constant().value_or(1);
    int64_t usual = tiling.tile[axis].constant().value_or(tiling.usualTile[axis]);
    range = {range.start * geometry.strides[axis], window(axis, range.extent), least,
             window(axis, usual).constant().value_or(usual)};
  }
  return box;
}

PadOp ConvEmitter::clearedPad() {
  auto pad = conv.getInput().getDefiningOp<PadOp>();
  bool suits =
      pad && isSpatialZeroPad(pad, conv) && !stager && !llvm::is_contained(tiling.isUnfolded, true);
  return suits ? pad : PadOp();
}

/// Also where the task reaches the `clearedPad`. Those zeros then last through all the chunks.
void ConvEmitter::clearPatch(const Task &task, Condition isNeeded) {
  if (PadOp pad = clearedPad()) {
    Box box = patchBox(task), inner = insidePad(box, pad, emitter.shapes);
    for (auto [own, theirs] : llvm::drop_begin(llvm::zip_equal(box, inner), conv.channelAxis() + 1))
      isNeeded = isNeeded | (own.extent != theirs.extent);
  }
  emitIf(builder, isNeeded, [&] {
    Range all{0, patchBytes / bytesOf(dtype), WEFT_ALIGNMENT / bytesOf(dtype)};
    emitter.forEach(all, 0, [&](ElementSource &, ArrayRef<Index> at) {
      Buffer{task.patch, dtype, {1}}.store(Scalar::constant(builder, dtype, 0), at);
    });
  });
}

void ConvEmitter::stagePatch(const Task &task, Index firstChannel, const Range &channels) {
  if (stager) {
    Box box = patchBox(task);
    Buffer patch{task.patch, dtype, Indices(task.image.size()), startsOf(box)};
    patch.strides.push_back(channelStep);
    patch.strides.append(patchSteps);
    return stager(box, patch, advance(builder, task.scratch, allBytes));
  }
  // The nest's axes are the channel, then for each spatial axis the tap and the position.
  int64_t each = conv.getPairs() ? 2 : 1;
  Box box = {{0, channels.extent * each, channels.least * each,
              std::max<int64_t>(channels.usual * each, -1)}};
  Buffer patch{task.patch, conv.getPairs() ? builder.getBF16Type() : dtype, {channelStep}};
  PadOp pad = clearedPad();
  Box whole = patchBox(task), read = pad ? insidePad(whole, pad, emitter.shapes) : whole;
  size_t firstAxis = conv.channelAxis() + 1;
  for (auto [axis, pixels] : llvm::enumerate(task.pixels)) {
    if (tiling.isUnfolded[axis]) {
      box.append({{0, geometry.kernel[axis]}, {0, pixels.extent, pixels.least, pixels.usual}});
    } else {
      box.append({{0, 1}, read[firstAxis + axis]});
      box.back().start = pad ? box.back().start - whole[firstAxis + axis].start : 0;
    }
    patch.strides.append({tapSteps[axis] * each, patchSteps[axis] * each});
  }
  SmallVector<int64_t> order = Order::rowMajor(std::ssize(box)).axes;
  if (!isPlanar)
    std::rotate(order.begin(), order.begin() + 1, order.end());

  emitter.forEach(box, order, [&](ElementSource &source, ArrayRef<Index> at) {
    Indices from = task.image;
    from.push_back(firstChannel * each + at[0]);
    for (auto [axis, pixels] : llvm::enumerate(task.pixels)) {
      Index tap = at[2 * axis + 1], position = at[2 * axis + 2];
      int64_t stride = geometry.strides[axis];
      from.push_back(pixels.start * stride + tap * geometry.dilations[axis] +
                     position * (tiling.isUnfolded[axis] ? stride : 1));
    }
    if (pad)
      for (auto [index, low] : llvm::zip_equal(from, lowsOf(pad, emitter.shapes)))
        index = index - low;
    patch.store(source.element(pad ? pad.getInput() : conv.getInput(), from).to(patch.dtype), at);
  });
}

} // namespace weft::ir
