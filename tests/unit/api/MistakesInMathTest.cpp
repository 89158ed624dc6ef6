// What a host gets for a wrong mask, option, in-place form or reduction.
#include "Mistakes.h"

namespace weft::test {
namespace {

TEST_F(Mistakes, InMaskedParameters) {
  Tensor masked = graph.maskedInput("m", DType::F32, {1});
  expect(graph.maskedInput("x", DType::F32, {1}), "another input has that name");
  expect(graph.input("m.mask", DType::Bool, {1}), "the mask of input 'm' has that name");
  graph.input("n.mask", DType::Bool, {1});
  expect(graph.maskedInput("n", DType::F32, {1}), "another input has its mask's name, 'n.mask'");
  expect(graph.maskedInput("y", DType::F32, Shape(13, 1)), "rank 12 at most, got 13");
  expect(reshape(x, {sizeAt(masked, {0})}), "must be a plain tensor");

  Graph other;
  Tensor y = other.maskedInput("y", DType::F32, {1});
  other.output("z", y);
  other.output("z.mask", getMask(y));
  EXPECT_THAT(errorOf(other.text()), HasSubstr("the mask of output 'z' has that name"));
}

TEST_F(Mistakes, InMakingAndLeavingMasks) {
  Tensor masked = fromNans(x);
  expect(maskedTensor(x, x), "weft.masked_tensor");
  expect(maskedTensor(x, bytes > 0), "[4]");
  expect(maskedTensor(x, masked > 0), "maskedTensor: the mask must be a plain tensor");
  expect(fromLengths(x, bytes, 2), "axis 2 is out of range");
  expect(fromLengths(x, bytes), "weft.from_lengths");
  expect(fromCoo(x, bytes, {2, 2}), "weft.from_coo");
  expect(fromCsr(bytes, bytes, bytes, {2}), "weft.from_csr");
  expect(toTensor(masked, bytes), "weft.to_tensor");
  expect(toTensor(masked, masked), "toTensor: the fill must be a plain tensor");
  expect(conv(image, fromNans(image)), "conv: the filter must be a plain tensor");
  expect(conv(image, image, {.rescale = true}), "rescale");
}

TEST_F(Mistakes, InElementwiseOptions) {
  expect(atan2(x, x, {Masks::Union}), "union");
  expect(mul(x, x, {static_cast<Masks>(3)}), "mul: masks has the unknown value 3");
  expect(div(x, x, {static_cast<RoundingMode>(3)}), "div: roundingMode has the unknown value 3");
  expect(clip(x, {}), "clip: expected one bound or two, got none");
  expect(negative(x > 0), "negative: 'weft.neg' op");
  expect(x & x, "weft.bitwise_and");
  expect(bytes << 256, "256 does not fit in u8");
}

TEST_F(Mistakes, InPlace) {
  Tensor a = bytes, b = bytes, c = sum(x), d = x > 0, e = select(x, 0, 0), f = x;
  expect(a /= 2, "div_: the result must fit the first operand's dtype u8, got f32");
  expect(sqrt_(b), "sqrt_: the result must fit the first operand's dtype u8, got f32");
  expect(c += x, "add_: the result must have the first operand's shape [], got [2, 3]");
  expect(d *= 2, "dtype bool, got i64");
  expect(clamp_(e, x), "clamp_: the result must have the first operand's shape [3], got [2, 3]");
  expect(f -= bytes, "sub_: 'weft.sub' op shapes [2, 3] and [4] do not broadcast");
  auto grown = [](const Tensor &v) {
    Tensor one = slice(v, 0, {0, 1});
    return one += v;
  };
  expectWhenRun(grown, "add_: .*3.*1");
}

TEST_F(Mistakes, InReductionsNormsAndProducts) {
  expect(sum(x, 2), "'weft.sum' op axis 2 is out of range for rank 2");
  expect(amax(x, {1, -1}), "axis 1 is named twice");
  expect(mean(x, 0, {.dtype = DType::I32}), "mean: the dtype must be float or complex, got i32");
  expect(matrixNorm(x, {}, {.ord = 2}), "weft.matrix_norm");
  expect(cumsum(x, -3), "axis -3 is out of range");
  expect(softmax(bytes, 0), "weft.softmax");
  expect(layerNorm(x, {}), "layerNorm: the shape must have from 1 to 2 sizes");
  expect(layerNorm(x, {1, 2, 3}), "for an input of shape [2, 3], got 3");
  expect(layerNorm(x, {2}), "layerNorm: the size of axis 1 must be 2, got 3");
  expect(layerNorm(x, {2, 3}, {.bias = fromNans(x)}), "the bias must be a plain tensor");
  expect(instanceNorm(x), "weft.instance_norm");
  expect(groupNorm(x, 2), "cannot split 3 channels into 2 groups");
  expect(batchNorm(x, fromNans(x), x), "the mean must be a plain tensor");
  expect(einsum("ij,jk", {x, x}), "sizes of 'j' [3] and [2] do not broadcast");
  expect(scaledDotProductAttention(x, fromNans(x), x), "the key must be a plain tensor");
  expect(matmul(x, x), "weft.matmul");
  expect(dot(x, bytes), "dot: expected two vectors, got shapes [2, 3] and [4]");
  expect(dot(bytes, cat({bytes, bytes})), "dot: 'weft.matmul' op");
}

TEST_F(Mistakes, InRanges) {
  expect(graph.iota({2}, 1), "axis 1 is out of range");
  expect(graph.arange(-1), "arange: ");
  expect(graph.arange(0, 5, 0), "arange: the step may not be 0");
  expect(graph.arange(3, 2), "arange: the end must be from 3 to");
  expect(graph.arange(2, 3, -1), "to 2, got 3");
  expect(graph.arange(image.size(2), 9), "arange: the start and the step must be numbers");
  expect(graph.arange(INT64_MIN, INT64_MAX), "overflows");
}

TEST_F(Mistakes, MasksThatDifferNameTheOpAndItsLine) {
  auto differ = [](const Tensor &v) { return maskedTensor(v, v > 1) * maskedTensor(v, v > 2); };
  expectWhenRun(differ, "weft.mul.*mask");
}

} // namespace
} // namespace weft::test
