#include "dialects/weft/Syntax.h"

#include "dialects/weft/Ops.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include <charconv>
#include <cmath>

using namespace mlir;

namespace weft::ir {

static ParseResult parseOptionalList(OpAsmParser &parser, StringRef name, ParsedOperands &values,
                                     DenseI64ArrayAttr &numbers) {
  if (failed(parser.parseOptionalKeyword(name)))
    return success();
  return failure(parser.parseEqual() || parseDynamicIndexList(parser, values, numbers));
}

static void printOptionalList(OpAsmPrinter &printer, Operation *op, StringRef name,
                              OperandRange values, DenseI64ArrayAttr numbers) {
  if (!numbers)
    return;
  printer << " " << name << " = ";
  printDynamicIndexList(printer, op, values, numbers);
}

/// `[1, %x]`. Calls `markOperand` after it has added an entry to `values`.
static ParseResult parseMixedList(OpAsmParser &parser, ParsedOperands &values,
                                  function_ref<void()> markOperand,
                                  function_ref<ParseResult()> parseEntry) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    OpAsmParser::UnresolvedOperand operand;
    OptionalParseResult isOperand = parser.parseOptionalOperand(operand);
    if (!isOperand.has_value())
      return parseEntry();
    values.push_back(operand);
    markOperand();
    return *isOperand;
  });
}

ParseResult parseBounds(OpAsmParser &parser, ParsedOperands &values, DenseI64ArrayAttr &numbers) {
  SmallVector<int64_t> bounds;
  auto parseBound = [&] {
    int64_t bound = 0;
    ParseResult result = parser.parseInteger(bound);
    bounds.push_back(std::max(bound, ShapedType::kDynamic + 1));
    return result;
  };
  if (parseMixedList(parser, values, [&] { bounds.push_back(ShapedType::kDynamic); }, parseBound))
    return failure();
  numbers = parser.getBuilder().getDenseI64ArrayAttr(bounds);
  return success();
}

void printBounds(OpAsmPrinter &printer, Operation *op, OperandRange values,
                 DenseI64ArrayAttr numbers) {
  printDynamicIndexList(printer, op, values, numbers);
}

ParseResult parseResizeTarget(OpAsmParser &parser, ParsedOperands &sizes,
                              DenseI64ArrayAttr &staticSizes, ParsedOperands &scales,
                              DenseF64ArrayAttr &staticScales) {
  if (parseOptionalList(parser, "sizes", sizes, staticSizes))
    return failure();
  if (failed(parser.parseOptionalKeyword("scales")))
    return success();
  SmallVector<double> numbers;
  if (parser.parseEqual() || parseMixedList(
                                 parser, scales, [&] { numbers.push_back(NAN); },
                                 [&] { return parser.parseFloat(numbers.emplace_back()); }))
    return failure();
  staticScales = parser.getBuilder().getDenseF64ArrayAttr(numbers);
  return success();
}

void printResizeTarget(OpAsmPrinter &printer, Operation *op, OperandRange sizes,
                       DenseI64ArrayAttr staticSizes, OperandRange scales,
                       DenseF64ArrayAttr staticScales) {
  printOptionalList(printer, op, "sizes", sizes, staticSizes);
  if (!staticScales)
    return;
  auto next = scales.begin();
  printer << " scales = [";
  llvm::interleaveComma(staticScales.asArrayRef(), printer, [&](double scale) {
    if (std::isnan(scale))
      printer << *next++;
    else
      printer.printFloat(APFloat(scale));
  });
  printer << "]";
}

ParseResult parseConvPads(OpAsmParser &parser, ParsedOperands &low, DenseI64ArrayAttr &staticLow,
                          ParsedOperands &high, DenseI64ArrayAttr &staticHigh) {
  return failure(parseOptionalList(parser, "low", low, staticLow) ||
                 parseOptionalList(parser, "high", high, staticHigh));
}

void printConvPads(OpAsmPrinter &printer, Operation *op, OperandRange low,
                   DenseI64ArrayAttr staticLow, OperandRange high, DenseI64ArrayAttr staticHigh) {
  printOptionalList(printer, op, "low", low, staticLow);
  printOptionalList(printer, op, "high", high, staticHigh);
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<int64_t> order;
  if (parser.parseLess() || parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parser.parseInteger(order.emplace_back());
      }))
    return {};
  FailureOr<Packing> packing = Packing::Dense;
  if (succeeded(parser.parseOptionalComma()))
    packing = FieldParser<Packing>::parse(parser);
  if (failed(packing) || parser.parseGreater() ||
      failed(verify([&] { return parser.emitError(start); }, order, *packing)))
    return {};
  return get(parser.getContext(), order, *packing);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << "<[";
  llvm::interleaveComma(getOrder(), printer);
  printer << "]";
  if (getPacking() != Packing::Dense)
    printer << ", " << stringifyPacking(getPacking());
  printer << ">";
}

LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<int64_t> order, Packing) {
  auto sorted = llvm::to_vector(order);
  llvm::sort(sorted);
  if (!llvm::equal(llvm::seq(std::ssize(order)), sorted))
    return emitError() << "a layout must name each axis once, got [" << order << "]";
  return success();
}

ParseResult parseNumber(OpAsmParser &parser, FloatAttr &number) {
  double sign = succeeded(parser.parseOptionalMinus()) ? -1 : 1, value = 0;
  APInt whole;
  if (succeeded(parser.parseOptionalKeyword("inf")))
    value = INFINITY;
  else if (succeeded(parser.parseOptionalKeyword("nan")))
    value = NAN;
  else if (OptionalParseResult isWhole = parser.parseOptionalDecimalInteger(whole);
           isWhole.has_value() && succeeded(*isWhole))
    value = whole.signedRoundToDouble();
  else if (isWhole.has_value() || parser.parseFloat(value))
    return failure();
  number = parser.getBuilder().getF64FloatAttr(sign * value);
  return success();
}

void printNumber(OpAsmPrinter &printer, Operation *, FloatAttr number) {
  double value = number.getValueAsDouble();
  if (std::isnan(value)) {
    printer << "nan";
  } else if (std::isinf(value)) {
    printer << (value < 0 ? "-inf" : "inf");
  } else {
    // MLIR prints some floats as their bits, which would be read back as a whole number.
    std::array<char, 32> buffer{};
    std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
    if (text.find('.') == std::string::npos)
      text.insert(std::min(text.find('e'), text.size()), ".0");
    printer << text;
  }
}

Type MaskedType::parse(AsmParser &parser) {
  SmallVector<int64_t> shape;
  Type dtype;
  if (parser.parseLess() || parser.parseDimensionList(shape) || parser.parseType(dtype) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), shape, dtype);
}

void MaskedType::print(AsmPrinter &printer) const {
  printer << "<";
  printer.printDimensionList(getShape());
  printer << (getShape().empty() ? "" : "x") << getElementType() << ">";
}

} // namespace weft::ir
