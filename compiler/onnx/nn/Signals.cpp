// Windows and spectra. They are computed as F64.
#include "compiler/onnx/nn/Layers.h"

#include <cmath>
#include <numbers>

using llvm::Twine;
using std::numbers::pi;

namespace weft::onnx {

static void outputTable(Node &node, const Tensor &table) {
  node.output(to(table, node.dtypeAttr("output_datatype", DType::F32)));
}

/// The sum of each weight times the cosine of its own multiple of the angle.
static void cosineWindow(Node &node, const Floats &weights) {
  Size size = node.size(0);
  Tensor period = node.fromSize(node.flagAttr("periodic", true) ? size : size - 1, DType::F64);
  Tensor angles = node.graph().arange(size, DType::F64) * (2 * pi) / period;
  Tensor window = node.scalar(weights[0], DType::F64);
  for (size_t i : llvm::seq<size_t>(1, weights.size()))
    window = window + cos(angles * i) * weights[i];
  outputTable(node, window);
}

static void hannWindow(Node &node) { cosineWindow(node, {0.5, -0.5}); }
static void blackmanWindow(Node &node) { cosineWindow(node, {0.42, -0.5, 0.08}); }
static void hammingWindow(Node &node) {
  if (node.opset() < 29)
    return cosineWindow(node, {25.0 / 46, -21.0 / 46});
  cosineWindow(node, {node.floatAttr("alpha", 0.54F), -node.floatAttr("beta", 0.46F)});
}

/// A triangle for each band, from the centre of the band before to that of the band after.
static void melWeightMatrix(Node &node) {
  Size bands = node.size(0), length = node.size(1);
  auto mel = [&](size_t i) { return log1p(to(node.scalarInput(i), DType::F64) / 700); };
  Tensor step = (mel(4) - mel(3)) / node.fromSize(bands + 2);
  Tensor hertz = expm1(node.graph().arange(bands + 2, DType::F64) * step + mel(3)) * 700;
  Tensor edges = floor(hertz * node.fromSize(length + 1) / node.fromSize(node.size(2)));
  Tensor low = narrow(edges, 0, 0, bands), centre = narrow(edges, 0, 1, bands),
         high = narrow(edges, 0, 2, bands);
  Tensor bins = node.graph().iota({floorDiv(length, 2) + 1, 1}, 0, DType::F64);
  Tensor sides =
      where(bins < centre, (bins - low) / (centre - low), (high - bins) / (high - centre));
  outputTable(node, where(bins == centre, 1, maximum(sides, 0)));
}

/// The transform of (..., points, 1 or 2), as a product with its matrix.
static Tensor fourier(Node &node, const Tensor &signal, int64_t length, bool isInverse,
                      bool isOneSided) {
  constexpr int64_t longest = 2048;
  node.require(length >= 1 && length <= longest,
               "Weft takes lengths from 1 to " + Twine(longest) + ", got " + Twine(length));
  Sizes shape = node.shapeOf(signal);
  int64_t parts = node.fixed(shape.back()), half = length / 2 + 1;
  node.require(parts == 1 || parts == 2, "the last size must be 1 or 2, got " + Twine(parts));
  bool givesReal = isInverse && isOneSided;
  Size points = node.simplify(minimum(shape.end()[-2], givesReal ? half : length));
  int64_t results = isOneSided && !isInverse ? half : length, resultParts = givesReal ? 1 : 2;

  auto index = [&](int64_t axis) {
    return node.graph().iota({points, parts, results, resultParts}, axis);
  };
  // In quarters of a step, so that an imaginary part is a whole number of them away.
  Tensor angles = index(0) * index(2) * (isInverse ? 4 : -4) + (index(1) - index(3)) * length;
  Tensor matrix = cos(to(angles % (4 * length), DType::F64) * (pi / 2 / length));
  // Each frequency that has a mirror image stands for that too.
  if (givesReal)
    matrix = where(index(0) * 2 % length == 0, matrix, matrix * 2);
  if (isInverse)
    matrix = matrix / length;
  Tensor y = matmul(flatten(narrow(signal, -2, 0, points), -2),
                    node.reshape(matrix, {points * parts, results * resultParts}));
  return to(splitAxis(node, y, rankOf(y) - 1, results), node.dtype(0));
}

static void dft(Node &node) {
  Sizes shape = shapeOfRank(node, 0, 2, INT64_MAX);
  int64_t rank = std::ssize(shape);
  int64_t axis = node.axis(node.opset() < 20 ? node.intAttr("axis", 1)
                           : node.has(2)     ? node.integer(2)
                                             : -2,
                           rank);
  node.require(axis != rank - 1, "the last axis holds the parts of each number");
  bool isInverse = node.flagAttr("inverse"), isOneSided = node.flagAttr("onesided");
  int64_t length = node.has(1)
                       ? node.integer(1)
                       : node.fixed(isInverse && isOneSided ? (shape[axis] - 1) * 2 : shape[axis]);
  Tensor signal = transpose(to(floatInput(node, 0), DType::F64), axis, -2);
  node.output(transpose(fourier(node, signal, length, isInverse, isOneSided), axis, -2));
}

static void stft(Node &node) {
  Size samples = shapeOfRank(node, 0, 3)[1];
  int64_t step = node.integer(1);
  int64_t length = node.has(3)   ? node.integer(3)
                   : node.has(2) ? node.fixed(shapeOfRank(node, 2, 1)[0])
                                 : node.fixed(samples);
  node.require(step > 0, "frame_step must be positive, got " + Twine(step));
  Size spare = node.within(samples, length, INT64_MAX, "the signal's length") - length;
  Sizes shape = {floorDiv(spare, step) + 1, length};
  Tensor places = node.graph().iota(shape, 0) * step + node.graph().iota(shape, 1);
  Tensor frames = take(node, to(floatInput(node, 0), DType::F64), 1, places);
  if (node.has(2))
    frames = frames * node.unsqueeze(shapedInput(node, 2, {length}), 1);
  node.output(fourier(node, frames, length, /*isInverse=*/false, node.flagAttr("onesided", true)));
}

Translations signalTranslations() {
  return {{"BlackmanWindow", 17, blackmanWindow},   {"DFT", 17, dft},
          {"HammingWindow", 17, hammingWindow},     {"HannWindow", 17, hannWindow},
          {"MelWeightMatrix", 17, melWeightMatrix}, {"STFT", 17, stft}};
}

} // namespace weft::onnx
