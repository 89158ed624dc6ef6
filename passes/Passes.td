include "mlir/Pass/PassBase.td"

def Weft_Target : Option<"target", "target", "std::string", "\"host\"",
                         "\"host\", an LLVM CPU name or a triple">;

def Weft_Precise : Option<"precise", "precise", "bool", "false",
                          "Use no algorithm that trades accuracy for speed">;

class Weft_CpuPass<string name, string root> : Pass<name, root> {
  let options = [Weft_Target];
  let dependentDialects = ["::weft::nest::NestDialect", "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect", "::mlir::math::MathDialect"];
}

def Differentiate : Pass<"weft-differentiate", "::mlir::func::FuncOp"> {
  let summary = "Make the graph give its gradients";
  let options = [Option<"kind", "kind", "std::string", "\"grad\"", "grad, value_and_grad or vjp">,
                 ListOption<"inputs", "inputs", "std::string",
                            "The inputs' names. By default, all that are float or complex">];
}

def SplitMaskedParameters : Pass<"weft-split-masked-parameters", "::mlir::func::FuncOp"> {
  let summary = "Make each masked input and output two plain ones: its data and its mask";
}

def AssignDevices : Pass<"weft-assign-devices", "::mlir::func::FuncOp"> {
  let summary = "Find each value's device, and make the copies between devices that are needed";
  let options = [Option<"device", "device", "std::string", "\"cpu\"",
                        "Where the inputs are that do not say">];
}

def ResolveSizes : Pass<"weft-resolve-sizes", "::mlir::func::FuncOp"> {
  let summary = "Infer shapes, and turn the constraints that must wait into run-time checks";
  let description = [{
    Runs before any rewrite: later passes may drop an op, but never its checks. Afterwards every size is
    computed from the arguments alone.
  }];
}

def FoldBatchNorms : Pass<"weft-fold-batch-norms", "::mlir::func::FuncOp"> {
  let summary = "Move each constant batch norm into the constants of the conv or matrix product before it";
}

def PropagateMasks : Pass<"weft-propagate-masks", "::mlir::func::FuncOp"> {
  let summary = "Replace each masked value by plain data and a mask, shared where it can be";
  let options = [Weft_Precise];
}

def Decompose : Pass<"weft-decompose", "::mlir::func::FuncOp"> {
  let summary = "Replace each op that is neither a map nor an anchor by ones that are";
  let options = [Weft_Precise];
}

def AssignLayouts : Pass<"weft-assign-layouts", "::mlir::func::FuncOp"> {
  let summary = "Give a layout to each output that has none";
  let description = [{
    An output is row-major unless it follows from a channels-last argument or from a `to` that
    asks for channels-last.
  }];
}

def RepackImages : Pass<"weft-repack-images", "::mlir::func::FuncOp"> {
  let summary = "Store a sampler's image channels-last, where it has many channels and is read often";
}

def StagePools : Pass<"weft-stage-pools", "::mlir::func::FuncOp"> {
  let summary = "On the CPU, take a pool's large windows one axis at a time";
}

def PackConvs : Weft_CpuPass<"weft-pack-convs", "::mlir::func::FuncOp"> {
  let summary = "Split each conv and matrix product into maps and an unpadded conv with a packed filter";
  let options = [
    Weft_Target,
    Option<"tf32", "tf32", "bool", "false", "Round f32 operands for a GPU's tensor cores">,
    Weft_Precise,
    ListOption<"tuned", "tuned", "std::string", "Schedules, each as a conv's signature@number">,
    Option<"trial", "trial", "int64_t", "-1", "The schedule for other convs; marks all for timing">
  ];
}

def Fuse : Pass<"weft-fuse", "::mlir::func::FuncOp"> {
  let summary = "Decide which values are stored, and make one kernel for each";
  let options = [Option<"enabled", "enabled", "bool", "true", "If false, store every value">];
}

def PlaceKernels : Pass<"weft-place-kernels", "::mlir::func::FuncOp"> {
  let summary = "Give each kernel a device, and copy to it what it reads from another";
}

def GroupRows : Pass<"weft-group-rows", "::mlir::func::FuncOp"> {
  let summary = "Group the kernels that work on the same rows, so that they run while those are in cache";
  let options = [Option<"enabled", "enabled", "bool", "true", "If false, each reduction is alone">];
}

def PairConvs : Pass<"weft-pair-convs", "::mlir::func::FuncOp"> {
  let summary = "Group a conv with the depthwise conv that follows, so that what is between stays in cache";
}

def PlanMemory : Pass<"weft-plan-memory", "::mlir::func::FuncOp"> {
  let summary = "Give each kernel's result a home, reusing the arena by liveness";
}

def LowerKernels : Weft_CpuPass<"weft-lower-kernels", "::mlir::ModuleOp"> {
  let summary = "Turn kernels into scalar nests over memory, and anchors into their schedules";
}

def MapToThreads : Pass<"weft-map-to-threads", "::mlir::func::FuncOp"> {
  let summary = "Turn each nest for a GPU into a grid, whose threads take a few points each";
}

def MergeAccesses : Pass<"weft-merge-accesses", "::mlir::func::FuncOp"> {
  let summary = "Make vector loads, vector stores and asynchronous copies of a thread's accesses";
}

def GuardChoices : Pass<"weft-guard-choices", "::mlir::func::FuncOp"> {
  let summary = "Branch round the loads that a thread's masks drop, and round work that is rare";
}

def OutlineGrids : Pass<"weft-outline-grids", "::mlir::ModuleOp"> {
  let summary = "Make a gpu.func of each grid, and leave to the host what all its threads share";
}

def ConvertToNvvm : Pass<"weft-convert-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Convert the GPU's kernels to the LLVM and NVVM dialects";
  let dependentDialects = ["::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::arith::ArithDialect"];
}

def Vectorize : Weft_CpuPass<"weft-vectorize", "::mlir::func::FuncOp"> {
  let summary = "Turn scalar nests into tasks and vector loops";
}

def ExpandForTarget : Weft_CpuPass<"weft-expand-for-target", "::mlir::func::FuncOp"> {
  let summary = "Rewrite what the target has no instruction for, so that no kernel calls libm";
}

def SplitEntries : Pass<"weft-split-entries", "::mlir::ModuleOp"> {
  let summary = "Make the ABI's prepare, plan and run functions, and one function for each launch";
  let dependentDialects = ["::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::arith::ArithDialect"];
}

def ConvertToLlvm : Pass<"weft-convert-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Convert everything to the LLVM dialect";
  let dependentDialects = ["::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::arith::ArithDialect"];
}
