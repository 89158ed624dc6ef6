// Applies an elementwise op's formula to operands that are promoted and broadcast.
#include "compiler/reference/Formulas.h"
#include "compiler/reference/Interpreter.h"
#include "compiler/reference/Promotion.h"

using namespace mlir;

namespace weft::reference {

static Shape broadcast(ArrayRef<const Tensor *> tensors) {
  Shape shape;
  for (const Tensor *tensor : tensors) {
    shape.insert(shape.begin(), std::max<int64_t>(tensor->rank() - std::ssize(shape), 0), 1);
    for (auto [size, own] : llvm::zip(llvm::reverse(shape), llvm::reverse(tensor->shape())))
      size = own == 1 ? size : own;
  }
  return shape;
}

/// The dtype to which the operands are converted.
static DType operandDType(StringRef name, ArrayRef<const Tensor *> tensors, DType result) {
  if (llvm::is_contained({"eq", "ne", "lt", "le", "gt", "ge"}, name))
    return commonDType(*tensors[0], *tensors[1]);
  bool testsOperand = name == "isnan" || name == "signbit";
  bool dropsPart = isComplex(tensors[0]->dtype()) && !isComplex(result);
  return testsOperand || dropsPart ? tensors[0]->dtype() : result;
}

std::optional<Tensor> runElementwise(Operation *op, const Frame &frame) {
  StringRef name = op->getName().stripDialect();
  Formula exact = exactFormula(name), function = functionFormula(name);
  if (!isa<ir::WeftDialect>(op->getDialect()) || (!exact && !function))
    return std::nullopt;
  SmallVector<const Tensor *> tensors;
  for (Value operand : op->getOperands())
    tensors.push_back(&frame[operand]);

  Operands in{.from = operandDType(name, tensors, resultDType(op)),
              .to = resultDType(op),
              .attributes = op->getAttrDictionary()};
  Formula formula = isComplex(in.from)             ? complexFormula(name)
                    : isFloat(in.from) && function ? function
                                                   : exact;
  return Tensor::generate(in.to, broadcast(tensors), [&](const Index &index) {
    for (auto [i, tensor] : llvm::enumerate(tensors)) {
      bool isCondition = i == 0 && name == "where";
      in.values[i] =
          convert(tensor->at(index), tensor->dtype(), isCondition ? DType::Bool : in.from);
    }
    Element result = formula(in);
    // Which NaN an op gives is open.
    if (name == "signbit" && std::isnan(in.values[0].real) && op->getOperand(0).getDefiningOp())
      result.bound = undecided;
    return result;
  });
}

} // namespace weft::reference
