#include "passes/Checkpoint.h"
#include "passes/Passes.h"
#include "passes/cpu/Streaming.h"
#include "passes/cpu/anchors/Schedules.h"
#include "passes/cpu/conv/ConvEmitter.h"
#include "passes/cpu/conv/ConvPair.h"
#include "passes/cpu/rows/Rows.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/Signature.h"
#include "passes/nvvm/Schedules.h"
#include "passes/targets/Checks.h"
#include "passes/targets/Transfer.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_LOWERKERNELS
#include "passes/Passes.h.inc"

/// One nest for each input, which writes that input's part of the result.
static void emitConcat(ConcatOp concat, KernelEmitter &emitter) {
  int64_t axis = concat.positiveAxis();
  Box box = wholeOf(emitter.shapes.of(concat));
  for (Value input : concat.getInputs()) {
    box[axis].extent = emitter.shapes.of(input)[axis];
    emitter.emitResult(box, [&](ElementSource &source, ArrayRef<Index> at) {
      Indices own(at);
      own[axis] = own[axis] - box[axis].start;
      return source.element(input, own);
    });
    box[axis].start = box[axis].start + box[axis].extent;
  }
}

/// False if there is no schedule for the anchor.
static bool emitOnCpu(Operation *anchor, KernelEmitter &emitter, const Orders &orders,
                      const CpuTarget &target) {
  if (auto conv = dyn_cast<PackedConvOp>(anchor))
    ConvEmitter(conv, emitter, orders, target).emit();
  else if (auto sum = dyn_cast<RunningSumOp>(anchor))
    emitRunningSum(sum, emitter, orders);
  else if (auto kth = dyn_cast<KthOp>(anchor))
    emitKth(kth, emitter, orders);
  else if (auto sort = dyn_cast<ArgsortOp>(anchor))
    emitArgsort(sort, emitter, orders);
  else if (auto put = dyn_cast<PutOp>(anchor))
    emitPut(put, cast<KernelOp>(anchor->getParentOp()), emitter);
  else if (auto splat = dyn_cast<SplatOp>(anchor))
    emitSplat(splat, emitter, target);
  else if (auto unpool = dyn_cast<UnpoolOp>(anchor))
    emitUnpool(unpool, emitter, orders);
  else if (auto pool = dyn_cast<WindowReduceOp>(anchor))
    emitWindowReduce(pool, emitter, orders);
  else if (auto test = dyn_cast<AllFiniteOp>(anchor))
    emitAllFinite(test, emitter);
  else if (auto correlate = dyn_cast<CorrelateOp>(anchor))
    emitCorrelate(correlate, emitter, target);
  else
    return false;
  return true;
}

static bool emitOnGpu(Operation *anchor, KernelEmitter &emitter, const Orders &orders) {
  if (product(emitter.shapes.of(anchor->getResult(0))).is(0))
    return true;
  if (auto conv = dyn_cast<TiledConvOp>(anchor))
    nvvm::emitConv(conv, emitter, orders);
  else if (auto sum = dyn_cast<RunningSumOp>(anchor))
    nvvm::emitRunningSum(sum, emitter, orders);
  else if (auto kth = dyn_cast<KthOp>(anchor))
    nvvm::emitKth(kth, emitter, orders);
  else if (auto sort = dyn_cast<ArgsortOp>(anchor))
    nvvm::emitArgsort(sort, emitter, orders);
  else if (auto put = dyn_cast<PutOp>(anchor))
    nvvm::emitPut(put, emitter);
  else if (auto splat = dyn_cast<SplatOp>(anchor))
    nvvm::emitSplat(splat, emitter);
  else if (auto unpool = dyn_cast<UnpoolOp>(anchor))
    nvvm::emitUnpool(unpool, emitter);
  else
    return false;
  return true;
}

static LogicalResult emitUnit(ArrayRef<KernelOp> unit, Shapes &shapes, Buffers &buffers,
                              const Orders &orders, const CpuTarget &target) {
  KernelOp kernel = unit.front();
  bool isOnHost = kernel.place() == host;
  StreamedResults streamed(unit, shapes, buffers, target);
  KernelEmitter emitter(kernel, shapes, buffers);
  Operation *anchor = kernel.anchor(shapes);
  if (isConvPair(unit, shapes))
    emitConvPair(unit, shapes, buffers, orders, target);
  else if (kernel.getGroup() && isOnHost)
    emitRowGroup(unit, shapes, buffers, orders, target);
  else if (kernel.getGroup())
    nvvm::emitRowGroup(unit, shapes, buffers, orders);
  else if (!anchor)
    emitter.emitResult(wholeOf(shapes.of(kernel)));
  else if (auto concat = dyn_cast<ConcatOp>(anchor))
    emitConcat(concat, emitter);
  else if (auto transfer = dyn_cast<TransferOp>(anchor))
    emitTransfer(transfer, emitter);
  else if (!(isOnHost ? emitOnCpu(anchor, emitter, orders, target)
                      : emitOnGpu(anchor, emitter, orders)))
    return anchor->emitOpError() << "has no schedule for " << nameOf(kernel.place());
  return success();
}

static LogicalResult verifyPlanned(func::FuncOp graph) {
  for (Operation &op : graph.front()) {
    auto kernel = dyn_cast<KernelOp>(op);
    if ((isa<TensorOp>(op) && !isa<ConstantOp>(op)) || (kernel && !kernel.getHome()))
      return op.emitOpError("must go through weft-fuse and weft-plan-memory first");
  }
  for (Value output : graph.front().getTerminator()->getOperands())
    if (!output.getDefiningOp<KernelOp>())
      return graph.emitOpError("must go through weft-fuse and weft-plan-memory first");
  return success();
}

/// Replaces what still reads the arguments as tensors.
static void lowerArgumentReads(func::FuncOp graph) {
  Builder builder(graph.getLoc(), graph.front());
  for (BlockArgument argument : graph.getArguments()) {
    for (Operation *user : llvm::to_vector(argument.getUsers())) {
      builder.setInsertionPoint(user);
      Value replacement;
      if (auto size = dyn_cast<SizeOp>(user)) {
        replacement = nest::SizeOp::create(builder, size.getType(), nest::Memory::Input,
                                           argument.getArgNumber(), size.positiveAxis());
      } else {
        auto item = cast<ItemOp>(user);
        Scalar value =
            parameterBuffer(builder, argument, Indices(item.getInput().getType().getShape()),
                            /*isInput=*/true, argument.getArgNumber())
                .load(builder, Indices(item.getPosition()));
        replacement = item.getType().isIndex()
                          ? builder.pure<arith::IndexCastOp>(item.getType(), value.value())
                          : value.to(item.getType()).value();
      }
      user->getResult(0).replaceAllUsesWith(replacement);
    }
  }
}

static LogicalResult emitKernels(func::FuncOp graph, const CpuTarget &target) {
  Shapes shapes(graph);
  if (failed(shapes.status()))
    return failure();
  Builder &builder = *shapes.builder();
  Operation *end = graph.front().getTerminator();
  builder.setInsertionPoint(end);
  Buffers buffers(graph, shapes);
  Orders orders(graph);
  Checks checks(builder, buffers);
  LogicalResult status = success();
  for (ArrayRef<KernelOp> unit : unitsOf(graph)) {
    KernelOp first = unit.front();
    if (!mayContinue(first))
      return failure();
    builder.setLoc(first.getLoc());
    checks.before(unit);
    if (first.getConstant())
      builder.createBlock(&nest::PrepareOp::create(builder).getRegion());
    if (failed(emitUnit(unit, shapes, buffers, orders, target)))
      status = failure();
    builder.setInsertionPoint(end);
    checks.after(unit);
  }
  checks.finish();
  buffers.reserveArenas();
  // The kernels are now unused, and go with `shapes`.
  end->setOperands({});
  return status;
}

namespace {
struct LowerKernels : impl::LowerKernelsBase<LowerKernels> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<CpuTarget> cpu = scheduleTarget(target, module.getLoc());
    FailureOr<func::FuncOp> graph = onlyFunction(module);
    if (failed(cpu) || failed(graph) || failed(verifySignature(*graph)) ||
        failed(verifyPlanned(*graph)))
      return signalPassFailure();
    recordSignature(module, *graph);
    // They take a while to load, and so are not among the pass's own.
    if (!readGpus(module).empty())
      nvvm::loadDialects(getContext());
    // The user's name could be that of one of the module's own symbols.
    graph->setName("graph");
    if (failed(emitKernels(*graph, *cpu)))
      return signalPassFailure();
    lowerArgumentReads(*graph);
    eraseDeadOps(*graph);
    graph->front().eraseArguments(0, graph->getNumArguments());
    (*graph)->removeAttr(deviceAttribute);
    graph->removeArgAttrsAttr();
    graph->removeResAttrsAttr();
    graph->setType(FunctionType::get(&getContext(), {}, {}));
  }
};
} // namespace

} // namespace weft::ir
