#include "passes/Passes.h"
#include "passes/cpu/ConvEmitter.h"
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

static LogicalResult emitKernel(KernelOp kernel, Shapes &shapes, const Buffers &buffers,
                                const Orders &orders, const CpuTarget &target) {
  KernelEmitter emitter(kernel, shapes, buffers);
  Operation *anchor = kernel.anchor(shapes);
  if (!anchor)
    emitter.emitResult();
  else if (auto conv = dyn_cast<PackedConvOp>(anchor))
    emitConv(conv, emitter, orders, target);
  else if (auto concat = dyn_cast<ConcatOp>(anchor))
    emitConcat(concat, emitter);
  else
    return anchor->emitOpError("has no schedule for the CPU");
  return success();
}

static LogicalResult verifyPlanned(func::FuncOp graph) {
  for (Operation &op : graph.front()) {
    auto kernel = dyn_cast<KernelOp>(op);
    if (isa<MapOp, AnchorOp>(op) || (kernel && !kernel.getHome()))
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
  for (KernelOp kernel : graph.getOps<KernelOp>()) {
    builder.setLoc(kernel.getLoc());
    builder.setInsertionPoint(end);
    if (kernel.getConstant())
      builder.createBlock(&nest::PrepareOp::create(builder).getRegion());
    if (failed(emitKernel(kernel, shapes, buffers, orders, target)))
      return failure();
  }
  // The kernels are now unused, and go with `shapes`.
  end->setOperands({});
  return success();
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
