#include "passes/Passes.h"
#include "passes/cpu/Adjoints.h"
#include "passes/cpu/ConvEmitter.h"
#include "passes/cpu/rows/Rows.h"
#include "passes/lowering/Signature.h"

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

static LogicalResult emitKernel(KernelOp kernel, Shapes &shapes, Buffers &buffers,
                                const Orders &orders, const CpuTarget &target) {
  KernelEmitter emitter(kernel, shapes, buffers);
  Operation *anchor = kernel.anchor(shapes);
  if (!anchor)
    emitter.emitResult(wholeOf(shapes.of(kernel)));
  else if (auto conv = dyn_cast<PackedConvOp>(anchor))
    emitConv(conv, emitter, orders, target);
  else if (auto concat = dyn_cast<ConcatOp>(anchor))
    emitConcat(concat, emitter);
  else if (auto sum = dyn_cast<RunningSumOp>(anchor))
    emitRunningSum(sum, emitter, orders);
  else if (auto kth = dyn_cast<KthOp>(anchor))
    emitKth(kth, emitter, orders);
  else if (auto scatter = dyn_cast<ScatterAddOp>(anchor))
    emitScatterAdd(scatter, kernel, emitter);
  else if (auto splat = dyn_cast<SplatOp>(anchor))
    emitSplat(splat, emitter, target);
  else if (auto unpool = dyn_cast<UnpoolOp>(anchor))
    emitUnpool(unpool, emitter, orders);
  else if (auto correlate = dyn_cast<CorrelateOp>(anchor))
    emitCorrelate(correlate, emitter, target);
  else
    return anchor->emitOpError("has no schedule for the CPU");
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

/// Runs `body`, which emits `kernels`, and then fails the call if one of their checks did.
static void emitChecked(ArrayRef<KernelOp> kernels, Shapes &shapes, const Buffers &buffers,
                        function_ref<void()> body) {
  Builder &builder = *shapes.builder();
  SmallVector<CheckOp> checks;
  for (KernelOp kernel : kernels)
    llvm::append_range(checks, kernel.getBody()->getOps<CheckOp>());
  Value clear = builder.integer(builder.getI8Type(), 0), offset = Index(0).value(builder);
  for (CheckOp check : checks)
    nest::StoreOp::create(builder, clear, buffers.flagOf(check), offset);
  body();
  for (CheckOp check : checks) {
    Value flag = nest::LoadOp::create(builder, clear.getType(), buffers.flagOf(check), offset);
    Value holds = builder.pure<arith::CmpIOp>(arith::CmpIPredicate::eq, flag, clear);
    RequireOp::create(builder, holds, check.getValues(), check.getMessage(), /*late=*/true);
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
  LogicalResult status = success();
  for (ArrayRef<KernelOp> unit : unitsOf(graph)) {
    KernelOp first = unit.front();
    builder.setLoc(first.getLoc());
    if (first.getConstant())
      builder.createBlock(&nest::PrepareOp::create(builder).getRegion());
    emitChecked(unit, shapes, buffers, [&] {
      if (first.getGroup())
        emitRowGroup(unit, shapes, buffers, orders);
      else if (failed(emitKernel(first, shapes, buffers, orders, target)))
        status = failure();
    });
    builder.setInsertionPoint(end);
  }
  buffers.reserveArena();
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
    // The user's name could be that of one of the module's own symbols.
    graph->setName("graph");
    if (failed(emitKernels(*graph, *cpu)))
      return signalPassFailure();
    lowerArgumentReads(*graph);
    eraseDeadOps(*graph);
    graph->front().eraseArguments(0, graph->getNumArguments());
    graph->removeArgAttrsAttr();
    graph->removeResAttrsAttr();
    graph->setType(FunctionType::get(&getContext(), {}, {}));
  }
};
} // namespace

} // namespace weft::ir
