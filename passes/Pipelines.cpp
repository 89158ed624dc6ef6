#include "passes/Pipelines.h"

#include "passes/Passes.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_REGISTRATION
#include "passes/Passes.h.inc"

void addFusionStage(OpPassManager &passes, const PipelineOptions &options) {
  OpPassManager &graph = passes.nest<func::FuncOp>();
  graph.addPass(createSplitMaskedParameters());
  graph.addPass(createResolveSizes());
  graph.addPass(createAssignDevices({options.device}));
  graph.addPass(createFoldBatchNorms());
  graph.addPass(createPropagateMasks({options.precise}));
  graph.addPass(createDecompose({options.precise}));
  graph.addPass(createAssignLayouts());
  graph.addPass(createRepackImages());
  graph.addPass(createStagePools());
  graph.addPass(createPackConvs({options.target, options.tf32, options.precise,
                                 options.schedules.tuned, options.schedules.trial}));
  graph.addPass(createCanonicalizerPass());
  graph.addPass(createCSEPass());
  graph.addPass(createFuse({options.fuse}));
  graph.addPass(createPlaceKernels());
  graph.addPass(createGroupRows({options.fuse}));
  if (options.fuse)
    graph.addPass(createPairConvs());
  graph.addPass(createPlanMemory());
}

void addScheduleStage(OpPassManager &passes, const PipelineOptions &options) {
  passes.addPass(createLowerKernels({options.target}));
  passes.addNestedPass<func::FuncOp>(createMapToThreads());
  passes.addNestedPass<func::FuncOp>(createMergeAccesses());
  passes.addNestedPass<func::FuncOp>(createGuardChoices());
  passes.addPass(createOutlineGrids());
  passes.addNestedPass<func::FuncOp>(createVectorize({options.target}));
}

void addLlvmStage(OpPassManager &passes, const PipelineOptions &options) {
  passes.addNestedPass<func::FuncOp>(createExpandForTarget({options.target}));
  passes.addPass(createSplitEntries());
  passes.addPass(createConvertToNvvm());
  passes.addPass(createConvertToLlvm());
}

namespace {
struct Flags : PassPipelineOptions<Flags> {
  Option<std::string> target{*this, "target", llvm::cl::init("host"),
                             llvm::cl::desc("\"host\", an LLVM CPU name or a triple")};
  Option<bool> fuse{*this, "fuse", llvm::cl::init(true),
                    llvm::cl::desc("If false, give every op its own kernel")};
  Option<std::string> device{*this, "device", llvm::cl::init("cpu"),
                             llvm::cl::desc("Where the inputs are that do not say")};
  Option<bool> tf32{*this, "tf32", llvm::cl::desc("Round f32 operands for a GPU's tensor cores")};
  Option<bool> precise{*this, "precise",
                       llvm::cl::desc("Use no algorithm that trades accuracy for speed")};
  ListOption<std::string> tuned{*this, "tuned",
                                llvm::cl::desc("Schedules, each as a conv's signature@number")};
};
} // namespace

template <auto... Stages>
static void registerPipeline(StringRef name, StringRef summary) {
  PassPipelineRegistration<Flags>(name, summary, [](OpPassManager &passes, const Flags &flags) {
    (Stages(passes, {flags.target,
                     flags.fuse,
                     flags.device,
                     flags.tf32,
                     flags.precise,
                     {{flags.tuned.begin(), flags.tuned.end()}}}),
     ...);
  });
}

void registerPassesAndPipelines() {
  registerPasses();
  registerCanonicalizerPass();
  registerCSEPass();
  registerPipeline<addFusionStage>("weft-fusion-stage", "From a graph to kernels");
  registerPipeline<addScheduleStage>("weft-schedule-stage",
                                     "From kernels to vector loops and grids");
  registerPipeline<addLlvmStage>("weft-llvm-stage", "From those to the LLVM and NVVM dialects");
  registerPipeline<addFusionStage, addScheduleStage, addLlvmStage>("weft-pipeline",
                                                                   "All three stages");
}

} // namespace weft::ir
