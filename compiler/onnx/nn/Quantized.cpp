// Ops on integers that stand for (integer - zero point) * scale.
#include "compiler/onnx/nn/Layers.h"

using llvm::Twine;

namespace weft::onnx {

static bool isSingle(Node &node, size_t i) {
  return llvm::all_of(node.shape(i), [](const Size &size) { return size.known() == 1; });
}

/// A scale or zero point: one for all of `x`, or one for each index of `axis`.
static Tensor perAxis(Node &node, size_t i, const Tensor &x, int64_t axis) {
  if (isSingle(node, i))
    return node.scalarInput(i);
  axis = node.axis(axis, rankOf(x));
  return along(node, shapedInput(node, i, {node.shapeOf(x)[axis]}), axis, rankOf(x));
}

/// The same for the first input, by the attributes. There may also be one for each block.
static Tensor perBlock(Node &node, size_t i) {
  int64_t axis = node.intAttr("axis", 1);
  if (node.intAttr("block_size", 0) == 0 || isSingle(node, i))
    return perAxis(node, i, node.input(0), axis);
  int64_t block = countAttr(node, "block_size");
  axis = node.axis(axis, node.rank(0));
  Sizes shape = node.shape(0);
  Size length = std::exchange(shape[axis], ceilDiv(shape[axis], block));
  return narrow(repeatEach(node, shapedInput(node, i, shape), axis, block), axis, 0, length);
}

/// Rounds to even, and saturates.
static Tensor quantized(Node &node, const Tensor &x, const Tensor &zero) {
  node.require(isInteger(zero.dtype()),
               Twine("the result must be integers, got ") + nameOf(zero.dtype()));
  return to(round(widened(x)) + zero, zero.dtype());
}

/// The number 0 also leaves it out.
static std::optional<DType> optionalDtype(Node &node, llvm::StringRef name) {
  return node.intAttr(name, 0) == 0 ? std::nullopt : std::optional(node.dtypeAttr(name));
}

static void quantizeLinear(Node &node) {
  node.ignoreAttr("saturate"); // It concerns floats of 8 bits.
  std::optional<DType> dtype = optionalDtype(node, "output_dtype");
  Tensor zero = node.has(2) ? perBlock(node, 2) : node.scalar(0, dtype.value_or(DType::U8));
  node.require(!dtype || dtype == zero.dtype(), "output_dtype differs from the zero point's dtype");
  DType precision = optionalDtype(node, "precision").value_or(node.dtype(1));
  if (!isFloat(precision))
    precision = DType::F64;
  node.output(
      quantized(node, to(node.input(0), precision) / to(perBlock(node, 1), precision), zero));
}

static void dequantizeLinear(Node &node) {
  Tensor x = to(integerInput(node, 0), DType::F32);
  Tensor y = (node.has(2) ? x - perBlock(node, 2) : x) * widened(perBlock(node, 1));
  node.output(to(y, optionalDtype(node, "output_dtype").value_or(floatInput(node, 1).dtype())));
}

static void dynamicQuantizeLinear(Node &node) {
  Tensor x = floatInput(node, 0);
  Tensor low = minimum(amin(x), 0), high = maximum(amax(x), 0);
  Tensor scale = where(high == low, 1, (high - low) / 255);
  Tensor zero = to(round(-low / scale), DType::U8);
  node.output(quantized(node, x / scale, zero));
  node.output(1, scale);
  node.output(2, zero);
}

// Products of integers are summed as F64, which is exact, and has a tiled kernel.

using Parameter = Tensor (*)(Node &, size_t i, size_t operand);

static Tensor forAll(Node &node, size_t i, size_t) { return node.scalarInput(i); }
static Tensor forFilters(Node &node, size_t i, size_t operand) {
  return perAxis(node, i, node.input(operand), 0);
}
template <int64_t axis>
static Tensor forMatrices(Node &node, size_t i, size_t operand) {
  return node.rank(i) > 1 ? broadcastInput(node, i, node.shape(operand))
                          : perAxis(node, i, node.input(operand), axis);
}
static constexpr Parameter forRows = forMatrices<-2>, forColumns = forMatrices<-1>;

static Tensor centred(Node &node, size_t i, size_t zero, Parameter parameter) {
  Tensor x = to(integerInput(node, i), DType::F64);
  return node.has(zero) ? x - parameter(node, zero, i) : x;
}

/// Wraps around, as a sum of 32 bits would.
static void outputSums(Node &node, const Tensor &sums) {
  node.output(to(to(round(sums), DType::I64), DType::I32));
}

static void requantize(Node &node, const Tensor &sums, const Tensor &scale) {
  node.output(quantized(node, sums * (scale / node.scalarInput(6)), node.scalarInput(7)));
}

static void matMulInteger(Node &node) {
  outputSums(node, matmul(centred(node, 0, 2, forRows), centred(node, 1, 3, forColumns)));
}

static void convInteger(Node &node) {
  outputSums(node, convolve(node, centred(node, 0, 2, forAll), centred(node, 1, 3, forFilters)));
}

static void linearMatMul(Node &node) {
  requantize(node, matmul(centred(node, 0, 2, forRows), centred(node, 3, 5, forColumns)),
             forRows(node, 1, 0) * forColumns(node, 4, 3));
}

static void linearConv(Node &node) {
  std::optional<Tensor> bias;
  if (node.has(8))
    bias = to(integerInput(node, 8), DType::F64);
  Tensor sums = convolve(node, centred(node, 0, 2, forAll), centred(node, 3, 5, forFilters), bias);
  requantize(node, sums, node.scalarInput(1) * perAxis(node, 4, sums, 1));
}

Translations quantizedTranslations() {
  return {{"ConvInteger", 10, convInteger},
          {"DequantizeLinear", 10, dequantizeLinear},
          {"DynamicQuantizeLinear", 11, dynamicQuantizeLinear},
          {"MatMulInteger", 10, matMulInteger},
          {"QLinearConv", 10, linearConv},
          {"QLinearMatMul", 10, linearMatMul},
          {"QuantizeLinear", 10, quantizeLinear}};
}

} // namespace weft::onnx
