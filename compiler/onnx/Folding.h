// What the importer can know of a tensor's elements.
#pragma once

#include "compiler/onnx/Symbols.h"
#include "compiler/reference/Interpreter.h"

namespace weft::onnx {

/// Reads the ops that translations have built, so no translation folds anything itself. Constants
/// go through the reference interpreter, and short lists of integers are followed as sizes.
class Folding {
public:
  Folding(Graph &graph, Symbols &symbols) : graph(graph), symbols(symbols) {}

  bool isConstant(const Tensor &x) { return factsOf(valueOf(x)).unknowns.none(); }
  /// Throws Unbound unless `x` is constant.
  const reference::Tensor &evaluate(const Tensor &x);
  /// In row-major order, if `x` is short and they are integers that sizes can stand for.
  std::optional<Sizes> elementsOf(const Tensor &x) { return elementsOf(valueOf(x)); }
  /// A literal in place of a small constant that is cheap to compute, and a size in place of the
  /// ops that pick it from a shape.
  Tensor fold(const Tensor &x);

private:
  struct Facts {
    /// What the elements depend on.
    Unknowns unknowns;
    /// The most elements in any tensor that evaluation would compute.
    double largest = 0;
    std::optional<Sizes> elements = {};
  };

  const Facts &factsOf(mlir::Value value);
  Facts analyse(mlir::Operation *op);
  Facts analyseInput(mlir::BlockArgument input);
  const reference::Tensor &compute(mlir::Value value);
  std::optional<Sizes> elementsOf(mlir::Value value);
  std::optional<Sizes> follow(mlir::Operation *op);
  std::optional<Sizes> followMove(mlir::Operation *op);
  std::optional<Size> followElement(mlir::Operation *op, llvm::ArrayRef<Size> operands);
  std::optional<Size> followConversion(mlir::Operation *op, const Size &size);
  std::optional<Size> followDivision(llvm::StringRef name, const Size &a, const Size &b);
  std::optional<Size> followComparison(llvm::StringRef name, Size a, Size b);

  Graph &graph;
  Symbols &symbols;
  llvm::DenseMap<mlir::Value, std::unique_ptr<Facts>> facts;
  reference::Frame frame;
};

} // namespace weft::onnx
