#include "passes/nvvm/Grid.h"

#include "dialects/weft/DTypes.h"
#include "passes/lowering/Memory.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include <numeric>

using namespace mlir;

namespace weft::ir::nvvm {

void loadDialects(MLIRContext &context) {
  context.loadDialect<gpu::GPUDialect, NVVM::NVVMDialect, scf::SCFDialect, vector::VectorDialect>();
}

nest::GridOp emitGrid(Builder &builder, Place gpu, Index blocks, int64_t threads,
                      function_ref<void(Thread &)> body) {
  auto grid = nest::GridOp::create(builder, blocks.value(builder), ValueRange(), threads, gpu);
  OpBuilder::InsertionGuard guard(builder);
  Type index = builder.getIndexType();
  Block *block = builder.createBlock(
      &grid.getRegion(), {}, {index, index, LLVM::LLVMPointerType::get(builder.getContext())},
      SmallVector<Location>(3, builder.getLoc()));
  Thread thread{builder, grid, {builder, block->getArgument(0)}, {builder, block->getArgument(1)}};
  body(thread);
  return grid;
}

SmallVector<nest::GridOp> gridsIn(Operation *root) {
  SmallVector<nest::GridOp> grids;
  root->walk([&](nest::GridOp grid) { grids.push_back(grid); });
  if (!grids.empty())
    loadDialects(*root->getContext());
  return grids;
}

void assumeMultiple(Builder &builder, nest::GridOp grid, Index size, int64_t unit) {
  if (size.constant() || unit == 1)
    return;
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(grid);
  grid.getMultiplesMutable().assign(size.value(builder));
  grid.setUnit(unit);
}

void forbidSpills(nest::GridOp grid) {
  grid->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(), mlir::Builder(grid).getI32IntegerAttr(1));
}

void emitBarrier(Builder &builder) { gpu::BarrierOp::create(builder); }

int64_t runLength(Type dtype, Index size) {
  constexpr int64_t longest = 8;
  return std::gcd(std::min(vectorBytes / bytesOf(dtype), longest), size.constant().value_or(0));
}

Indices runAt(Index number, int64_t length, Index size) {
  bool isLong = (size >= length).isTrue() || length == 1;
  Index start = number * length;
  if (isLong && !(size % length).is(0))
    start = min(start, size - length);
  return llvm::map_to_vector<5>(llvm::seq(length), [&](int64_t next) {
    return isLong || next == 0 ? start + next : min(start + next, size - 1);
  });
}

Buffer Workspace::add(Type dtype, Index count, Indices strides) {
  Index start = std::exchange(used, used + roundUp(count * bytesOf(dtype), WEFT_ALIGNMENT));
  return {advance(emitter.builder, emitter.buffers.workspace(used, emitter.place), start), dtype,
          std::move(strides)};
}

SharedArray::SharedArray(Thread &thread, Type dtype, int64_t size)
    : builder(thread.builder), base(thread.grid.shared()), dtype(dtype) {
  thread.grid.setSharedBytes(
      std::max<uint64_t>(thread.grid.getSharedBytes(), size * bytesOf(dtype)));
}

Scalar SharedArray::load(Index offset) const {
  return {builder, dtype,
          nest::LoadOp::create(builder, Scalar::partType(dtype), base, offset.value(builder))};
}

void SharedArray::store(Scalar value, Index offset, bool isAsync) const {
  nest::StoreOp::create(builder, value.value(), base, offset.value(builder), isAsync);
}

Value SharedArray::address(Index offset) const {
  return addressOf(builder, Scalar::partType(dtype), base, offset);
}

Value addressOf(Builder &builder, Type type, Value base, Index offset) {
  auto space = isShared(base) ? NVVM::NVVMMemorySpace::Shared : NVVM::NVVMMemorySpace::Global;
  Type pointer = LLVM::LLVMPointerType::get(builder.getContext(), static_cast<unsigned>(space));
  return elementAt(builder, type, builder.pure<LLVM::AddrSpaceCastOp>(pointer, base), offset);
}

} // namespace weft::ir::nvvm
