// One run of bytes crosses. A side that has gaps, or another order, goes through its workspace.

#include "passes/targets/Transfer.h"

#include "dialects/weft/DTypes.h"
#include "passes/graph/Places.h"

using namespace mlir;

namespace weft::ir {

static bool isDenseIn(const Buffer &buffer, ArrayRef<Index> shape, ArrayRef<int64_t> order) {
  for (auto [size, own, dense] : llvm::zip_equal(shape, buffer.strides, denseStrides(shape, order)))
    if (!size.is(1) && !own.sameAs(dense))
      return false;
  return true;
}

/// Whether a value's memory is the caller's, and no kernel waits for it to be written.
static bool isLeftToCaller(Value stored, bool isWritten) {
  auto kernel = stored.getDefiningOp<KernelOp>();
  if (!kernel)
    return isa<BlockArgument>(stored);
  return kernel.getHome() == Home::Output && (!isWritten || kernel->hasOneUse());
}

void emitTransfer(TransferOp transfer, KernelEmitter &emitter) {
  Builder &builder = emitter.builder;
  auto kernel = cast<KernelOp>(transfer->getParentOp());
  Value input = transfer.getInput();
  Indices shape = emitter.shapes.of(kernel);
  Place from = placeOfStored(input), to = kernel.place();
  auto read = [&](ElementSource &source, ArrayRef<Index> at) { return source.element(input, at); };
  if (from == to || !emitter.buffers.find(input))
    return emitter.emitResult(wholeOf(shape), read);

  Buffer source = *emitter.buffers.find(input), target = *emitter.buffers.find(kernel);
  ArrayRef<int64_t> order = layoutOf(input).getOrder();
  bool packs = !isDenseIn(source, shape, order);
  order = packs ? kernel.getLayout().getOrder() : order;
  bool unpacks = !isDenseIn(target, shape, order);
  Index bytes = product(shape) * bytesOf(source.dtype);
  auto staged = [&](Place place) {
    return Buffer{emitter.buffers.workspace(bytes, place), source.dtype,
                  denseStrides(shape, order)};
  };
  if (packs) {
    source = staged(from);
    KernelEmitter there = emitter;
    there.place = from;
    there.forEach(wholeOf(shape), order, [&](Elements &elements, ArrayRef<Index> at) {
      source.store(read(elements, at), at);
    });
  }
  if (unpacks)
    target = staged(to);

  bool isAsynchronous = from != host && to != host;
  if (transfer.getNonBlocking() && from == host)
    isAsynchronous = !packs && isLeftToCaller(input, /*isWritten=*/false);
  else if (transfer.getNonBlocking() && to == host)
    isAsynchronous = !unpacks && isLeftToCaller(kernel, /*isWritten=*/true);
  nest::CopyOp::create(builder, source.base, from, target.base, to, bytes.value(builder),
                       !isAsynchronous);
  if (unpacks)
    emitter.emitResult(wholeOf(shape), [&](ElementSource &, ArrayRef<Index> at) {
      return target.load(builder, at);
    });
}

} // namespace weft::ir
