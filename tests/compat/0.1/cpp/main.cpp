// A host of the C++ API of Weft 0.1. It names every public function, option and enumerator, and
// checks what the main ones give. Run it in its own folder.
#include "weft/Array.h"
#include "weft/Device.h"
#include "weft/Executable.h"
#include "weft/Gradients.h"
#include "weft/Graph.h"
#include "weft/Library.h"
#include "weft/Onnx.h"
#include "weft/Ops.h"
#include "weft/Result.h"
#include "weft/Tune.h"
#include "weft/Verify.h"
#include "weft/Weft.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

using namespace weft;

namespace {

void check(bool holds, const std::string &why = "a check failed", Caller at = Caller::current()) {
  if (!holds) {
    std::fprintf(stderr, "%s:%u: %s\n", at.file_name(), at.line(), why.c_str());
    std::exit(1);
  }
}

void must(const Status &status, Caller at = Caller::current()) {
  check(bool(status), status ? "" : status.error().message, at);
}

template <typename T>
T must(Result<T> result, Caller at = Caller::current()) {
  check(bool(result), result ? "" : result.error().message, at);
  return *std::move(result);
}

void built(const Tensor &tensor, Caller at = Caller::current()) { must(tensor.status(), at); }

void shaped(const Tensor &tensor, const Shape &shape, Caller at = Caller::current()) {
  built(tensor, at);
  check(tensor.shape() == shape, "the shape differs", at);
}

void holds(const void *data, const std::vector<float> &expected, Caller at = Caller::current()) {
  for (size_t i = 0; i < expected.size(); ++i)
    check(std::fabs(static_cast<const float *>(data)[i] - expected[i]) < 1e-4f, "a value differs",
          at);
}

const float numbers[] = {1, 2, 3, 4, 5, 6};
const ArrayView matrix = {numbers, DType::F32, {2, 3}};

void arrays() {
  const DType dtypes[] = {DType::Bool, DType::I8,  DType::I16, DType::I32,       DType::I64,
                          DType::U8,   DType::U16, DType::U32, DType::U64,       DType::F16,
                          DType::BF16, DType::F32, DType::F64, DType::Complex64, DType::Complex128};
  const int64_t bytes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  for (int i = 0; i < 15; ++i)
    check(static_cast<int>(dtypes[i]) == i && bytesOf(dtypes[i]) == bytes[i]);
  check(nameOf(DType::U8) == "u8" && dynamic == -1);

  Device cpu, gpu("cuda-emulated");
  check(cpu.name == "cpu" && Device("cuda") == Device("cuda:0") && cpu != gpu);
  Array columns = must(Array::allocate(DType::F32, {2, 3}, {1, 0}, cpu));
  check(columns.dtype() == DType::F32 && columns.shape() == Shape{2, 3} &&
        columns.strides() == Shape{1, 2} && columns.device() == cpu && columns.elementCount() == 6);
  MutableArrayView writable = columns;
  writable = {
      .data = writable.data, .dtype = DType::F32, .shape = {6}, .strides = {}, .device = {}};
  ArrayView readable = writable;
  check(readable.data == columns.data());

  Stream stream(nullptr);
  ArrayView view = {
      .data = numbers, .dtype = DType::F32, .shape = {6}, .strides = {1}, .device = cpu};
  Array there = must(Array::copyOf(view, gpu));
  Array back = must(there.to(cpu, CopyOptions{.nonBlocking = true, .stream = stream}));
  must(synchronize(gpu, Stream(stream.handle)));
  holds(back.data(), {1, 2, 3, 4, 5, 6});
  must(Array::allocatePinned(DType::U8, {4}, {}, gpu));
}

void errors() {
  for (Error::Kind kind : {Error::Kind::BadInput, Error::Kind::OutOfMemory, Error::Kind::Internal,
                           Error::Kind::Device, Error::Kind::Interrupted}) {
    Status status = Error{.message = "why", .kind = kind};
    check(!status && status.error().kind == kind && status.error().message == "why");
  }
  Graph graph;
  Origin origin("model.py:12");
  Tensor wrong = graph.input("a", DType::F32, {2}) + graph.input("b", DType::F32, {3});
  check(!wrong.status() && !Tensor().status());
  graph.output("y", -wrong);
  Result<Executable> executable = compile(graph);
  check(!executable && executable.error().kind == Error::Kind::BadInput &&
        executable.error().message.starts_with("model.py:12"));
}

void graphs() {
  using Packing = ParameterOptions::Packing;
  Graph graph;
  for (Packing packing : {Packing::Dense, Packing::Pitched, Packing::Strided})
    built(graph.input("p" + std::to_string(static_cast<int>(packing)), DType::U8, {2, 2},
                      {.order = {1, 0}, .packing = packing, .device = Device("cpu")}));
  check(must(ParameterOptions::like({numbers, DType::F32, {2, 3}, {1, 2}})).order[0] == 1);
  check(Dim(3).size == 3 && Dim("N").name == "N" && Dim(std::string("N")).size == dynamic);

  Tensor x = graph.input("x", DType::F32, List<Dim>{2, "N", dynamic}, {}, Caller::current());
  shaped(x, {2, dynamic, dynamic});
  check(x.dtype() == DType::F32 && !x.isMasked() && x.is(x) && x.size(0).known() == 2);
  shaped(graph.constant(matrix), {2, 3});
  shaped(graph.iota(Shape{2, 3}, 1, DType::F32), {2, 3});
  shaped(graph.arange(4), {4});
  shaped(graph.arange(1, 8, 3, DType::I32), {3});

  Size n = x.size(1), chosen = sizeAt(graph.input("pads", DType::I64, {2}), {0});
  Size mixed = maximum(floorDiv(n * 3 + chosen, 2), minimum(ceilDiv(n - 1, 2), -n));
  check(!mixed.known() && (SizeOperand(2) + Size(3)).known() == 5);
  shaped(graph.fromSize(mixed), {});
  Scale zoom = scaleAt(graph.input("zoom", DType::F32, {1}), {0});
  graph.output("y", resize(x, {1, 2}, {.scales = {zoom, 2.0}}), {.order = {0, 2, 1}});

  Graph parsed = must(Graph::parse(must(graph.text()), "text.mlir"));
  must(parsed.withoutDevices());
  must(Graph::load("double.mlir"));
}

void elementwise() {
  Graph graph;
  const Tensor x = graph.input("x", DType::F32, {3}), i = graph.input("i", DType::I32, {3});
  Tensor y;
// Each function, and its form in place. The first argument is that of both.
#define BOTH(function, first, ...)                                                                 \
  (shaped(function(first __VA_OPT__(, ) __VA_ARGS__), {3}),                                        \
   shaped(function##_(y = first __VA_OPT__(, ) __VA_ARGS__), {3}))
  BOTH(abs, x), BOTH(acos, x), BOTH(acosh, x);
  BOTH(angle, x), BOTH(asin, x), BOTH(asinh, x);
  BOTH(atan, x), BOTH(atanh, x), BOTH(bitwiseNot, i);
  BOTH(ceil, x), BOTH(conjPhysical, x), BOTH(cos, x);
  BOTH(cosh, x), BOTH(deg2rad, x), BOTH(digamma, x);
  BOTH(erf, x), BOTH(erfc, x), BOTH(erfinv, x);
  BOTH(exp, x), BOTH(exp2, x), BOTH(expm1, x);
  BOTH(floor, x), BOTH(frac, x), BOTH(i0, x);
  BOTH(i1, x), BOTH(isnan, x), BOTH(lgamma, x);
  BOTH(log, x), BOTH(log10, x), BOTH(log1p, x);
  BOTH(log2, x), BOTH(neg, x), BOTH(positive, x);
  BOTH(rad2deg, x), BOTH(reciprocal, x), BOTH(rsqrt, x);
  BOTH(sgn, x), BOTH(sigmoid, x), BOTH(sign, x);
  BOTH(signbit, x), BOTH(sin, x), BOTH(sinc, x);
  BOTH(sinh, x), BOTH(sqrt, x), BOTH(square, x);
  BOTH(tan, x), BOTH(tanh, x), BOTH(trunc, x);
  BOTH(absolute, x), BOTH(arccos, x), BOTH(arccosh, x);
  BOTH(arcsin, x), BOTH(arcsinh, x), BOTH(arctan, x);
  BOTH(arctanh, x), BOTH(fix, x), BOTH(negative, x);
  BOTH(atan2, x, x), BOTH(bitwiseAnd, i, i), BOTH(bitwiseLeftShift, i, i);
  BOTH(bitwiseOr, i, i), BOTH(bitwiseRightShift, i, i), BOTH(bitwiseXor, i, i);
  BOTH(eq, x, x), BOTH(floorDivide, x, x), BOTH(fmax, x, x);
  BOTH(fmin, x, x), BOTH(fmod, x, x), BOTH(ge, x, x);
  BOTH(gt, x, x), BOTH(le, x, x), BOTH(logaddexp, x, x);
  BOTH(logaddexp2, x, x), BOTH(lt, x, x), BOTH(maximum, x, x);
  BOTH(minimum, x, x), BOTH(ne, x, x), BOTH(nextafter, x, x);
  BOTH(pow, x, x), BOTH(remainder, x, x), BOTH(sub, x, x);
  BOTH(arctan2, x, x), BOTH(divide, x, x), BOTH(greater, x, x);
  BOTH(greaterEqual, x, x), BOTH(less, x, x), BOTH(lessEqual, x, x);
  BOTH(multiply, x, x), BOTH(notEqual, x, x), BOTH(subtract, x, x);
  BOTH(trueDivide, x, x);
  BOTH(logit, x, LogitOptions{.eps = 0.1});
  BOTH(nanToNum, x, NanToNumOptions{.nan = 0, .posinf = 1, .neginf = -1});
  BOTH(polygamma, x, PolygammaOptions{.order = 2});
  BOTH(round, x, RoundOptions{.decimals = 1});
  BOTH(clamp, x, 0);
  BOTH(clip, x, {}, 6, {.masks = Masks::Same});
  for (Masks masks : {Masks::Same, Masks::Intersection, Masks::Union}) {
    BOTH(add, x, x, AddOptions{.alpha = 2, .masks = masks});
    BOTH(mul, x, x, BinaryOptions{.masks = masks});
  }
  for (RoundingMode mode : {RoundingMode::None, RoundingMode::Trunc, RoundingMode::Floor}) {
    BOTH(div, x, 2, DivOptions{.roundingMode = mode, .masks = Masks::Same});
  }

  built(where(x > 0, +x, -x) + 1 - 2u * x / 0.5f % 3.0);
  built((~i & 1) | ((i ^ i) << 1 >> 1));
  built((x == 0) | (x != 0) | (x < 0) | (x <= 0) | (x >= 0) | true);
  check((x * std::complex<float>(0, 1)).dtype() == DType::Complex64);
  check((i + 1).dtype() == DType::I32 && (i / 2).dtype() == DType::F32);
  built(add(Operand(x, Caller::current()), 1));
  y = x, y += 1, y -= 1, y *= 2, y /= 2, y %= 2;
  built(y);
  y = i, y &= 1, y |= 1, y ^= 1, y <<= 1, y >>= 1;
  built(y);

  for (MemoryFormat format :
       {MemoryFormat::Preserve, MemoryFormat::Contiguous, MemoryFormat::ChannelsLast})
    built(to(reshape(x, {1, 3, 1}), DType::F16,
             ToOptions{.nonBlocking = true, .copy = true, .memoryFormat = format}));
  check(to(x, Device("cpu"), DType::U8).dtype() == DType::U8 && to(x, i).dtype() == DType::I32);
}

void views() {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {2, 4}), v = graph.input("v", DType::F32, {4});
  shaped(reshape(x, {-1, 2}), {4, 2});
  shaped(view(x, {8}), {8});
  shaped(reshapeAs(ravel(x), x), {2, 4});
  shaped(flatten(x, 0, -1), {8});
  shaped(atleast1d(sum(x)), {1});
  shaped(permute(x, {1, 0}), {4, 2});
  shaped(transpose(t(x), 0, 1), {2, 4});
  shaped(broadcastTo(v, {3, -1}), {3, 4});
  shaped(expand(v, {3, 4}), {3, 4});
  shaped(expandAs(v, x), {2, 4});
  shaped(slice(x, 1, SliceOptions{.start = 1, .stop = 4, .step = 2}), {2, 2});
  shaped(narrow(x, 1, 1, 3), {2, 3});
  shaped(select(x, 0, -1), {4});
  shaped(pad(v, {1}, {2}, PadOptions{.mode = PadMode::Constant, .value = 9}), {7});
  for (PadMode mode :
       {PadMode::Reflect, PadMode::Symmetric, PadMode::Replicate, PadMode::Wrap, PadMode::Masked})
    shaped(pad(v, {1}, {2}, {.mode = mode}), {7});

  shaped(cat({x, x}), {4, 4});
  shaped(concat({x, x}, 1), {2, 8});
  shaped(stack({v, v}, 1), {4, 2});
  shaped(hstack({v, v}), {8});
  shaped(vstack({v, x}), {3, 4});
  shaped(columnStack({v, v}), {4, 2});
  shaped(broadcastTensors({v, x})[0], {2, 4});
  shaped(meshgrid({v, ravel(x)}, Indexing::IJ)[0], {4, 8});
  shaped(meshgrid({v, ravel(x)}, Indexing::XY)[0], {8, 4});
  shaped(kron(x, x), {4, 16});

  Tensors parts = split(x, Cuts{1, 3}, 1);
  check(parts.size() == 2);
  shaped(parts[1], {2, 3});
  shaped(split(v, 3)[1], {1});
  shaped(chunk(x, 2, 1)[0], {2, 2});
  shaped(hsplit(x, 2)[0], {2, 2});
  shaped(vsplit(x, {1})[0], {1, 4});
  shaped(dsplit(reshape(x, {1, 2, 4}), 4)[3], {1, 2, 1});

  Tensor at = graph.input("at", DType::I64, {4});
  shaped(indexSelect(x, 0, at), {4, 4});
  shaped(indexSum(x, 1, at, 5), {2, 5});
  shaped(gather(v, 0, at), {4});
  for (ScatterReduce reduce : {ScatterReduce::None, ScatterReduce::Sum, ScatterReduce::Prod,
                               ScatterReduce::Amax, ScatterReduce::Amin})
    shaped(scatter(v, 0, at, v, reduce), {4});
  shaped(topk(x, 3, TopkOptions{.axis = 1, .largest = false})[1], {2, 3});

  Tensor masked = maskedTensor(x, v > 0);
  check(masked.isMasked() && fromNans(x).isMasked() && !getData(masked).isMasked());
  shaped(fromLengths(x, narrow(at, 0, 0, 2), 1), {2, 4});
  shaped(fromCoo(stack({at, at}), v, {5, 5}), {5, 5});
  shaped(fromCsr(at, at, v, {3, 5}), {3, 5});
  shaped(getMask(masked), {2, 4});
  shaped(toTensor(masked, -1), {2, 4});
}

void reductions() {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {2, 4, 3}), c = graph.input("c", DType::F32, {4});
  SumOptions wide = {.keepdim = true, .dtype = DType::F64};
  ReduceOptions kept = {.keepdim = true};
  VarOptions biased = {.correction = 0, .keepdim = true};
  NormOptions manhattan = {.ord = 1, .keepdim = true, .dtype = DType::F64};
  for (const Tensor &y :
       {sum(x, 1, wide), prod(x, 1, wide), mean(x, 1, wide), amin(x, 1, kept), amax(x, 1, kept),
        argmin(x, 1, kept), argmax(x, 1, kept), median(x, 1, kept), all(x, 1, kept),
        any(x, 1, kept), logsumexp(x, 1, kept), var(x, 1, biased), weft::std(x, 1, biased),
        norm(x, 1, manhattan), sumToSize(x, {2, 1, 3})})
    shaped(y, {2, 1, 3});
  shaped(matrixNorm(x, Axes{0, 2}, manhattan), {1, 4, 1});
  shaped(equal(x, x), {});

  NormalizeOptions affine = {.weight = c, .bias = c, .eps = 1e-3};
  for (const Tensor &y : {cumsum(x, 1, DType::F64), softmax(x, 1), logSoftmax(x, 1, DType::F32),
                          layerNorm(x, {3}), rmsNorm(x, {4, 3}), instanceNorm(x, affine),
                          groupNorm(x, 2, affine), batchNorm(x, c, c, affine)})
    shaped(y, {2, 4, 3});

  shaped(matmul(c, x), {2, 3});
  shaped(dot(c, c), {});
  shaped(einsum("bij,bik->jk", {x, x}), {3, 3});
  shaped(scaledDotProductAttention(x, x, x,
                                   AttentionOptions{.mask = c, .isCausal = true, .scale = 0.5}),
         {2, 4, 3});
}

void images() {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {1, 2, 6, 6});
  Tensor w = graph.input("w", DType::F32, {2, 1, 3, 3}), bias = graph.input("b", DType::F32, {2});
  Tensor y = conv(x, w,
                  ConvOptions{.bias = bias,
                              .strides = {2, 2},
                              .low = {1, 1},
                              .high = {1, 1},
                              .padding = ConvPadding::Valid,
                              .dilations = {1, 1},
                              .groups = 2,
                              .format = ConvFormat::NCHW,
                              .rescale = false});
  shaped(y, {1, 2, 3, 3});
  shaped(convTranspose(y, w,
                       ConvTransposeOptions{.bias = bias,
                                            .strides = {2, 2},
                                            .padding = {1, 1},
                                            .outputPadding = {1, 1},
                                            .sizes = {},
                                            .dilations = {1, 1},
                                            .groups = 2,
                                            .format = ConvFormat::NCHW}),
         {1, 2, 6, 6});
  shaped(convFilterGrad(x, y, {3, 3},
                        ConvFilterGradOptions{.strides = {2, 2},
                                              .low = {1, 1},
                                              .dilations = {1, 1},
                                              .groups = 2,
                                              .format = ConvFormat::NCHW}),
         {2, 1, 3, 3});
  Tensor last = permute(x, {0, 2, 3, 1}), filter = graph.input("f", DType::F32, {3, 3, 2, 4});
  shaped(conv(last, filter, {.padding = ConvPadding::Same, .format = ConvFormat::NHWC}),
         {1, 6, 6, 4});
  std::vector<std::array<Size, 2>> paddings = {{0, 0}, {1, 1}, {1, 1}, {0, 0}};
  shaped(fusedPadConv2d(last, paddings, filter, PadMode::Reflect, {1, 1, 1, 1}, ConvPadding::Valid),
         {1, 6, 6, 4});
  shaped(fusedResizeAndPadConv2d(last, {8, 8}, paddings, filter, PadMode::Symmetric, {1, 1, 1, 1},
                                 ConvPadding::Valid, true),
         {1, 8, 8, 4});

  PoolOptions pool = {.strides = {2, 2},
                      .low = {0, 0},
                      .high = {0, 0},
                      .dilations = {1, 1},
                      .ceilMode = true,
                      .format = ConvFormat::NCHW,
                      .excludePadding = false};
  for (const Tensor &pooled : {maxPool(x, {2, 2}, pool), maxPoolIndices(x, {2, 2}, pool),
                               maxPoolTake(x, x, {2, 2}, pool), avgPool(x, {2, 2}, pool)})
    shaped(pooled, {1, 2, 3, 3});
  shaped(maxpoolGrad(x, y, {2, 2}, pool) + avgpoolGrad(x, y, {2, 2}, pool), {1, 2, 6, 6});

  Tensor grid = affineGrid(graph.input("theta", DType::F32, {1, 2, 3}), {3, 3},
                           AffineGridOptions{.alignCorners = true});
  for (SampleMode mode : {SampleMode::Bilinear, SampleMode::Nearest, SampleMode::Bicubic})
    built(gridSample(x, grid, {.mode = mode}));
  for (SamplePadding padding :
       {SamplePadding::Zeros, SamplePadding::Border, SamplePadding::Reflection, SamplePadding::Wrap,
        SamplePadding::Masked})
    built(gridSample(x, grid, {.padding = padding}));
  for (GridKind kind : {GridKind::Normalized, GridKind::Pixels, GridKind::Flow})
    shaped(gridSample(x, grid,
                      GridSampleOptions{.mode = SampleMode::Bilinear,
                                        .padding = SamplePadding::Zeros,
                                        .alignCorners = true,
                                        .gridKind = kind,
                                        .fill = 1,
                                        .derivative = {1, 0}}),
           {1, 2, 3, 3});
  shaped(gridSampleGrad(y, grid, {6, 6}), {1, 2, 6, 6});

  for (ResizeMode mode : {ResizeMode::Nearest, ResizeMode::Bilinear, ResizeMode::Bicubic})
    shaped(resize(x, {3}, {.scales = {1.5}, .mode = mode}), {1, 2, 6, 9});
  for (CoordinateMode coordinates :
       {CoordinateMode::HalfPixel, CoordinateMode::HalfPixelSymmetric,
        CoordinateMode::PytorchHalfPixel, CoordinateMode::AlignCorners, CoordinateMode::Asymmetric})
    built(resize(x, {3}, {.sizes = {4}, .coordinates = coordinates}));
  for (Rounding rounding :
       {Rounding::RoundPreferFloor, Rounding::RoundPreferCeil, Rounding::Floor, Rounding::Ceil})
    built(resize(x, {3}, {.sizes = {4}, .rounding = rounding}));
  shaped(resize(x, {3},
                ResizeOptions{.sizes = {4},
                              .scales = {},
                              .mode = ResizeMode::Bicubic,
                              .coordinates = CoordinateMode::TfCropAndResize,
                              .rounding = Rounding::RoundPreferFloor,
                              .roi = {0.25, 0.75},
                              .fill = 1,
                              .cubicA = -0.5,
                              .excludeOutside = true,
                              .antialias = true}),
         {1, 2, 6, 4});
  shaped(resizeGrad(y, {6}, {3}, {.sizes = {3}}), {1, 2, 3, 6});
}

void oneByOne(void *, void (*work)(void *job, int32_t index), void *job, int32_t count) {
  for (int32_t i = 0; i < count; ++i)
    work(job, i);
}

void calls() {
  Graph graph;
  graph.output("y", mean(graph.maskedInput("x", DType::F32, {"N", 3}), 1));
  CompileOptions options = {.target = "host",
                            .fuse = true,
                            .threads = 2,
                            .device = "cpu",
                            .tf32 = false,
                            .precise = true,
                            .cache = false,
                            .interrupted = [] { return false; }};
  Executable executable = must(compile(graph, options));
  const Parameter &x = executable.inputs()[0], &mask = executable.outputs()[1];
  check(x.name == "x" && x.dtype == DType::F32 && x.shape == Shape{dynamic, 3} &&
        x.order == std::vector<int32_t>{0, 1} && x.role == Parameter::Role::Data &&
        x.device == Device("cpu"));
  check(mask.name == "y.mask" && mask.role == Parameter::Role::Mask &&
        Parameter().role == Parameter::Role::Plain);

  const bool valid[] = {true, false, true, false, false, false};
  std::vector<ArrayView> inputs = {matrix, {valid, DType::Bool, {2, 3}}};
  check(must(executable.outputShapes(inputs))[0] == Shape{2});
  float y[2];
  bool yValid[2];
  std::vector<MutableArrayView> outputs = {{y, DType::F32, {2}}, {yValid, DType::Bool, {2}}};
  RunOptions lent = {
      .threads = 2, .parallel = oneByOne, .parallelContext = nullptr, .stream = Stream(nullptr)};
  must(executable.run(inputs, outputs));
  must(executable.run(inputs, outputs, Stream(nullptr)));
  must(executable.run(inputs, outputs, lent));
  holds(y, {2, 0});
  check(yValid[0] && !yValid[1]);
  holds(must(executable.run(inputs))[0].data(), {2, 0});
  holds(must(executable.run(inputs, Stream(nullptr)))[0].data(), {2, 0});
  holds(must(executable.run(inputs, lent))[0].data(), {2, 0});
  check(executable.run({matrix}).error().kind == Error::Kind::BadInput);

  check(must(verify(executable, inputs, {outputs[0], outputs[1]}))[0].passed);
  y[0] = 3;
  Comparison wrong = must(verify(executable, inputs, {outputs[0], outputs[1]}))[0];
  check(wrong.name == "y" && !wrong.passed && wrong.mismatches == 1 && wrong.maxError == 1 &&
        wrong.tolerance < 1e-3 && wrong.worstIndex == Shape{0} && wrong.expected == 2 &&
        wrong.actual == 3 && wrong.undecided == 0);

  check(!must(explain(graph, options, inputs)).empty());
  check(must(draw(graph, options, inputs)).find("<svg") != std::string::npos);
}

void gradients() {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {2, 3}), loss = sum(x * x);
  graph.output("loss", loss);
  shaped(grad(loss, {x})[0], {2, 3});
  shaped(vjp({x * 2}, {x}, {x})[0], {2, 3});
  must(grad(graph));
  must(vjp(graph, {"x"}));
  Executable executable = must(compile(must(valueAndGrad(graph, {"x"}))));
  std::vector<Array> results = must(executable.run({matrix}));
  check(executable.outputs()[1].name == "x.grad");
  holds(results[0].data(), {91});
  holds(results[1].data(), {2, 4, 6, 8, 10, 12});
}

void products() {
  Graph graph = must(Graph::load("double.mlir"));
  for (Listing listing : {Listing::Mlir, Listing::Llvm, Listing::Assembly})
    check(!must(emit(graph, listing)).empty());
  check(!must(emit(graph, Listing::Ptx, {.target = "sm_80"})).empty());
  for (const Tuned &tuned : must(tune(graph, {matrix}, {.threads = 1})))
    check(!tuned.description.empty() && tuned.secondsBefore >= 0 && tuned.secondsAfter >= 0);

  using Kind = LibraryOptions::Kind;
  for (Kind kind : {Kind::Shared, Kind::Static, Kind::Object}) {
    Library library = must(compileLibrary(graph, {.name = "twice",
                                                  .kind = kind,
                                                  .target = "host",
                                                  .fuse = true,
                                                  .device = "cpu",
                                                  .tf32 = false,
                                                  .precise = false,
                                                  .soname = "libtwice.so",
                                                  .progress = [](int64_t, int64_t) {},
                                                  .interrupted = [] { return false; }}));
    std::shared_ptr<const void> owner = library.owner;
    std::string bytes;
    for (std::string_view piece : library.pieces)
      bytes += piece;
    check(bytes.starts_with(kind == Kind::Static ? "!<arch>" : "\177ELF"));
    check(library.header.find("twice_run") != std::string::npos);
  }
}

// total.onnx sums x * [1, 2, 3] along the axes that its second input gives.
void onnx() {
  check(OnnxModel::hasExtension("total.onnx"));
  std::stringstream bytes;
  bytes << std::ifstream("total.onnx", std::ios::binary).rdbuf();
  must(OnnxModel::parse(bytes.str(), "total"));
  OnnxModel model = must(OnnxModel::load("total.onnx"));
  const OnnxModel::Input &x = model.inputs()[0];
  check(x.name == "x" && x.dtype == DType::F32 && x.shape->front().name == "batch");
  OnnxModel::Needs needs = must(model.needs({}));
  check(needs.sizes.empty() && needs.values == std::vector<std::string>{"axes"} && !model.graph());

  const int64_t one = 1, zero = 0;
  ArrayView axes = {&one, DType::I64, {1}};
  must(model.graph(OnnxModel::Bindings{.sizes = {{"batch", 2}},
                                       .values = {{"axes", must(Array::copyOf(axes, {}))}}}));
  OnnxModel::Specialization chosen = must(model.specialize({matrix, axes}, {}));
  check(model.fits({matrix, axes}, chosen.bindings) &&
        !model.fits({matrix, {&zero, DType::I64, {1}}}, chosen.bindings));
  holds(must(must(compile(chosen.graph)).run({matrix}))[0].data(), {14, 32});
}

} // namespace

int main() {
  arrays();
  errors();
  graphs();
  elementwise();
  views();
  reductions();
  images();
  calls();
  gradients();
  products();
  onnx();
}
