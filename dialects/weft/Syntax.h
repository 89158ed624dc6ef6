// The parts of the ops' assembly that a declarative format cannot give.
#pragma once

#include "mlir/IR/OpImplementation.h"

namespace weft::ir {

using ParsedOperands = llvm::SmallVectorImpl<mlir::OpAsmParser::UnresolvedOperand>;

/// `[1, 2]`, for an optional attribute, which the generated parser would take as an ArrayAttr.
template <typename Array>
mlir::ParseResult parseArray(mlir::OpAsmParser &parser, Array &array) {
  return parser.parseCustomAttributeWithFallback(array, mlir::Type());
}
template <typename Array>
void printArray(mlir::OpAsmPrinter &printer, mlir::Operation *, Array array) {
  printer.printStrippedAttrOrType(array);
}

/// `2`, `-0.5`, `1.0e-6`, `inf`, `-inf` or `nan`.
mlir::ParseResult parseNumber(mlir::OpAsmParser &parser, mlir::FloatAttr &number);
void printNumber(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::FloatAttr number);

/// A slice's starts or stops. The most negative number, which marks an operand in the attribute, is
/// read as the next one up: both lie before any axis.
mlir::ParseResult parseBounds(mlir::OpAsmParser &parser, ParsedOperands &values,
                              mlir::DenseI64ArrayAttr &numbers);
void printBounds(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::OperandRange values,
                 mlir::DenseI64ArrayAttr numbers);

/// `sizes = [8, %w]` or `scales = [2.0, %s]`.
mlir::ParseResult parseResizeTarget(mlir::OpAsmParser &parser, ParsedOperands &sizes,
                                    mlir::DenseI64ArrayAttr &staticSizes, ParsedOperands &scales,
                                    mlir::DenseF64ArrayAttr &staticScales);
void printResizeTarget(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::OperandRange sizes,
                       mlir::DenseI64ArrayAttr staticSizes, mlir::OperandRange scales,
                       mlir::DenseF64ArrayAttr staticScales);

/// `low = [1, %p] high = [1, 1]`, or nothing.
mlir::ParseResult parseConvPads(mlir::OpAsmParser &parser, ParsedOperands &low,
                                mlir::DenseI64ArrayAttr &staticLow, ParsedOperands &high,
                                mlir::DenseI64ArrayAttr &staticHigh);
void printConvPads(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::OperandRange low,
                   mlir::DenseI64ArrayAttr staticLow, mlir::OperandRange high,
                   mlir::DenseI64ArrayAttr staticHigh);

} // namespace weft::ir
