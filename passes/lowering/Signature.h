// A graph's inputs and outputs, kept on the module once the graph's function no longer has them.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

struct Signature {
  struct Entry {
    mlir::StringAttr name;
    mlir::RankedTensorType type;
    LayoutAttr layout;
    /// Whether it is the mask of the entry before it.
    bool isMask;
    Place place;
  };
  mlir::StringAttr name;
  llvm::SmallVector<Entry> inputs, outputs;
};

/// What the ABI says of one of the module's GPU kernels.
struct GpuKernel {
  int64_t gpu, threads, sharedBytes, argumentCount;
  static std::string name(size_t number) { return "weft_kernel_" + std::to_string(number); }
};
void recordGpuKernels(mlir::ModuleOp module, llvm::ArrayRef<GpuKernel> kernels);
llvm::SmallVector<GpuKernel> readGpuKernels(mlir::ModuleOp module);

/// For a graph whose outputs are all kernels' results.
void recordSignature(mlir::ModuleOp module, mlir::func::FuncOp graph);
Signature readSignature(mlir::ModuleOp module);
/// The ordinals of the program's GPUs.
llvm::ArrayRef<Place> readGpus(mlir::ModuleOp module);
/// The number by which the ABI knows a place.
int64_t numberOf(Place place, mlir::ModuleOp module);

/// The names of the functions that a weft_program points to.
inline constexpr llvm::StringLiteral prepareFunction = "prepare";
inline constexpr llvm::StringLiteral planFunction = "plan";
inline constexpr llvm::StringLiteral runFunction = "run";
/// The module's attribute that holds the bytes that `prepare` fills in a place.
inline std::string constantBytesAttribute(Place place) {
  return "weft.constant_bytes" + (place == host ? "" : "." + std::to_string(place));
}

} // namespace weft::ir
