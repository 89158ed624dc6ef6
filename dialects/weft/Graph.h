// A function as a graph: what it may hold, and the attributes of its arguments and results.
#pragma once

#include "dialects/weft/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace weft::ir {

inline constexpr llvm::StringLiteral nameAttribute = "weft.name";
inline constexpr llvm::StringLiteral layoutAttribute = "weft.layout";
inline constexpr llvm::StringLiteral sizesAttribute = "weft.sizes";
/// Set by `splitMaskedParameters` on a mask. Its data is the parameter before it.
inline constexpr llvm::StringLiteral maskAttribute = "weft.mask";

/// Fails, after a diagnostic, unless the module has exactly one function.
mlir::FailureOr<mlir::func::FuncOp> onlyFunction(mlir::ModuleOp module);
/// The module's one function, if it is a graph that a user may write. Fails after a diagnostic.
mlir::FailureOr<mlir::func::FuncOp> verifyGraph(mlir::ModuleOp module);
/// Whether `function` has the signature and the single block of a graph. Fails after a diagnostic.
llvm::LogicalResult verifySignature(mlir::func::FuncOp function);
/// For the dialect's hooks. `type` is that of the argument or result.
llvm::LogicalResult verifyParameterAttribute(mlir::Operation *function,
                                             mlir::NamedAttribute attribute, mlir::Type type,
                                             bool isArgument);

/// Makes each masked argument and result two plain ones: its data, and then its mask.
void splitMaskedParameters(mlir::func::FuncOp graph);

std::string inputName(mlir::func::FuncOp graph, unsigned number);
std::string outputName(mlir::func::FuncOp graph, unsigned number);
/// Empty for a size with no name.
llvm::StringRef sizeName(mlir::func::FuncOp graph, unsigned argument, int64_t axis);

/// How an argument, a constant or a kernel's result lies in memory.
LayoutAttr layoutOf(mlir::Value stored);

/// The graph's kernels in order: those of a group together, and each other one alone.
llvm::SmallVector<llvm::SmallVector<KernelOp>> unitsOf(mlir::func::FuncOp graph);

/// The location for an op that a pass makes as a part of the user's op `name`, at `whole`.
mlir::Location partOf(llvm::StringRef name, mlir::Location whole);
/// The `name` given to `partOf`, or nothing for any other location.
llvm::StringRef wholeName(mlir::Location location);
/// The name, without the dialect's, of the user's op that `op` is or is a part of.
llvm::StringRef userName(mlir::Operation *op);

/// "FILE:LINE:COLUMN: ", if the location has a file, and then "NAME: " if it has a name.
std::string prefixFor(mlir::Location location);

/// Runs `rewrite` if the graph's signature and sizes are valid, and fails if they are not so before
/// or after. The results then take the types of the values that are returned.
llvm::LogicalResult rewriteGraph(mlir::func::FuncOp graph,
                                 llvm::function_ref<void(Shapes &)> rewrite,
                                 Shapes::Checks checks = Shapes::Checks::Skip);

/// On a launch, or the op that becomes one: the text for a launch of 0 tasks to go before it.
inline constexpr llvm::StringLiteral markAttribute = "weft.mark";

/// A graph may have no more ops, and no more inputs or outputs.
inline constexpr size_t maxOps = 250'000, maxParameters = 1 << 16;

} // namespace weft::ir
