#include "dialects/weft/DTypes.h"
#include "passes/Passes.h"
#include "passes/lowering/Edges.h"
#include "passes/lowering/Remap.h"
#include "passes/lowering/Signature.h"
#include "passes/nvvm/Grid.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_OUTLINEGRIDS
#include "passes/Passes.h.inc"

namespace nvvm {

static SmallVector<Operation *> opsIn(nest::GridOp grid) {
  SmallVector<Operation *> ops;
  grid.getBody()->walk([&](Operation *op) { ops.push_back(op); });
  return ops;
}

static unsigned sizeOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return bytesOf(getElementTypeOrSelf(type)) * (vector ? vector.getNumElements() : 1);
}

static void expandNestOps(nest::GridOp grid, Builder &builder) {
  auto store = [&](Value value, Value base, Index offset) {
    LLVM::StoreOp::create(builder, value, addressOf(builder, value.getType(), base, offset),
                          sizeOf(value.getType()));
  };
  for (Operation *op : opsIn(grid)) {
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    if (auto fold = dyn_cast<nest::FoldOp>(op)) {
      fold.replaceAllUsesWith(emitFold(builder, fold.getEdge(), fold.getIndex(), fold.getSize()));
    } else if (auto test = dyn_cast<nest::InsideOp>(op)) {
      test.replaceAllUsesWith(emitInside(builder, test.getIndex(), test.getSize()));
    } else if (auto load = dyn_cast<nest::LoadOp>(op)) {
      auto own = LLVM::LoadOp::create(
          builder, load.getType(),
          addressOf(builder, load.getType(), load.getBase(), {builder, load.getOffset()}),
          sizeOf(load.getType()));
      own.setInvariant(!isShared(load.getBase()));
      load.replaceAllUsesWith(own.getResult());
    } else if (auto own = dyn_cast<nest::StoreOp>(op)) {
      store(own.getValue(), own.getBase(), {builder, own.getOffset()});
    } else if (auto check = dyn_cast<nest::ExpectOp>(op)) {
      emitIf(builder, !Condition(builder, check.getHolds()),
             [&] { store(builder.integer(builder.getI8Type(), 1), check.getFlag(), 0); });
    } else {
      continue;
    }
    op->erase();
  }
}

/// n / d for 0 <= n < 2^31 and 0 < d < 2^31, by one product and a shift. With 2^s the least power
/// of two that reaches d, the factor floor(2^(31 + s) / d) + 1 fits in 32 bits, and errs by under 1
/// / d.
static Value divideByMultiplying(Builder &builder, nest::GridOp grid, Value n, Value d) {
  Type word = builder.getI32Type(), wide = builder.getI64Type();
  Value shift, factor;
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(grid);
    Value one = builder.integer(wide, 1);
    // The grid may be empty, or not reach the division.
    d = builder.pure<arith::IndexCastOp>(wide, clamp({builder, d}, 1, INT32_MAX).value(builder));
    shift = builder.pure<arith::SubIOp>(
        builder.integer(wide, 31 + 64),
        builder.pure<math::CountLeadingZerosOp>(builder.pure<arith::SubIOp>(d, one)));
    factor = builder.pure<arith::AddIOp>(
        builder.pure<arith::DivUIOp>(builder.pure<arith::ShLIOp>(one, shift), d), one);
    factor = builder.pure<arith::TruncIOp>(word, factor);
  }
  // Folding would take the factor back to 64 bits, and lose the narrow product.
  Value product = builder.pure<arith::MulIOp>(
      builder.pure<arith::ExtUIOp>(wide, arith::IndexCastOp::create(builder, word, n).getResult()),
      builder.pure<arith::ExtUIOp>(wide, factor));
  return builder.pure<arith::IndexCastOp>(builder.getIndexType(),
                                          builder.pure<arith::ShRUIOp>(product, shift));
}

/// Leaves to the host the arithmetic that is the same in every thread.
static void hoistUniformOps(nest::GridOp grid, Builder &builder) {
  auto isUniform = [&](Value value) {
    return !grid.getRegion().isAncestor(value.getParentRegion());
  };
  auto isArgument = [](Type type) {
    return type.isIndex() || type.isInteger(1) || type.isInteger(32) || type.isInteger(64) ||
           type.isF32() || type.isF64();
  };
  for (Operation *op : opsIn(grid)) {
    if (!isa<arith::ArithDialect>(op->getDialect()) || !isArgument(op->getResult(0).getType()))
      continue;
    bool areUniform = llvm::all_of(op->getOperands(), isUniform);
    bool dividesBySize = isa<arith::DivUIOp, arith::RemUIOp>(op) &&
                         op->getResult(0).getType().isIndex() && isUniform(op->getOperand(1)) &&
                         !matchPattern(op->getOperand(1), m_Constant());
    if (!dividesBySize) {
      // MLIR counts a remainder as safe, but on the host one by 0 would trap.
      bool mayTrap = isa<arith::RemUIOp, arith::RemSIOp, arith::FloorDivSIOp>(op) &&
                     !matchPattern(op->getOperand(1), m_Constant());
      if (areUniform && isPure(op) && !mayTrap)
        op->moveBefore(grid);
      continue;
    }
    Value n = op->getOperand(0), d = op->getOperand(1);
    if (areUniform) {
      builder.setInsertionPoint(grid);
      op->setOperand(1, max(Index(builder, d), 1).value(builder));
      op->moveBefore(grid);
    } else if (grid.getNarrow()) {
      builder.setInsertionPoint(op);
      Value quotient = divideByMultiplying(builder, grid, n, d);
      op->getResult(0).replaceAllUsesWith(
          isa<arith::DivUIOp>(op)
              ? quotient
              : builder.pure<arith::SubIOp>(n, builder.pure<arith::MulIOp>(quotient, d)));
    }
  }
}

static GpuKernel outline(nest::GridOp grid, size_t number, LLVM::GlobalOp shared) {
  SetVector<Value> used;
  getUsedValuesDefinedAbove(grid.getRegion(), used);
  auto captured =
      llvm::filter_to_vector(used, [](Value value) { return !matchPattern(value, m_Constant()); });
  auto builder = ImplicitLocOpBuilder::atBlockEnd(grid.getLoc(), shared->getBlock());
  auto function =
      gpu::GPUFuncOp::create(builder, GpuKernel::name(number),
                             builder.getFunctionType(TypeRange(ValueRange(captured)), {}));
  for (NamedAttribute hint : grid->getDiscardableAttrs())
    function->setAttr(hint.getName(), hint.getValue());
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), builder.getUnitAttr());
  function.setKnownBlockSize(ArrayRef<int32_t>{static_cast<int32_t>(grid.getThreads()), 1, 1});
  if (grid.getNarrow())
    function->setAttr(narrowAttribute, builder.getUnitAttr());

  Block &entry = function.front(), &body = *grid.getBody();
  builder.setInsertionPointToEnd(&entry);
  auto argument = entry.args_begin();
  IRMapping mapping;
  for (Value value : used)
    mapping.map(value, matchPattern(value, m_Constant())
                           ? builder.clone(*value.getDefiningOp())->getResult(0)
                           : Value(*argument++));
  remapInRegions(grid, mapping);
  body.getArgument(0).replaceAllUsesWith(gpu::BlockIdOp::create(builder, gpu::Dimension::x));
  body.getArgument(1).replaceAllUsesWith(gpu::ThreadIdOp::create(builder, gpu::Dimension::x));
  if (!grid.shared().use_empty())
    grid.shared().replaceAllUsesWith(LLVM::AddrSpaceCastOp::create(
        builder, grid.shared().getType(), LLVM::AddressOfOp::create(builder, shared)));
  entry.getOperations().splice(entry.end(), body.getOperations());
  gpu::ReturnOp::create(builder);

  builder.setInsertionPoint(grid);
  nest::LaunchGridOp::create(builder, number, grid.getBlocks(), captured);
  GpuKernel kernel{grid.getGpuAttr().getInt(), grid.getThreadsAttr().getInt(),
                   static_cast<int64_t>(grid.getSharedBytes()), std::ssize(captured)};
  grid.erase();
  return kernel;
}

} // namespace nvvm

namespace {
struct OutlineGrids : impl::OutlineGridsBase<OutlineGrids> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<nest::GridOp> grids = nvvm::gridsIn(module);
    if (grids.empty())
      return;
    FailureOr<func::FuncOp> graph = onlyFunction(module);
    if (failed(graph))
      return signalPassFailure();
    {
      Builder builder(graph->getLoc(), graph->front());
      for (nest::GridOp grid : grids) {
        nvvm::expandNestOps(grid, builder);
        nvvm::hoistUniformOps(grid, builder);
      }
    }
    eraseDeadOps(*graph);

    auto builder = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
    builder.setInsertionPointToEnd(gpu::GPUModuleOp::create(builder, "kernels").getBody());
    // An array with no size stands for all that the launch asks for.
    auto shared = LLVM::GlobalOp::create(builder, LLVM::LLVMArrayType::get(builder.getI8Type(), 0),
                                         /*isConstant=*/false, LLVM::Linkage::External,
                                         "weft_shared", Attribute(), nvvm::vectorBytes,
                                         static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared));
    SmallVector<GpuKernel> kernels;
    for (nest::GridOp grid : nvvm::gridsIn(module))
      kernels.push_back(nvvm::outline(grid, kernels.size(), shared));
    recordGpuKernels(module, kernels);
  }
};
} // namespace

} // namespace weft::ir
