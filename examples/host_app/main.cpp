// Steadies and blurs a camera's frames with one compiled graph, in the app's own buffers, and
// checks the result against plain loops.
#include "weft/Weft.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

using namespace weft;

namespace {

/// Interleaved RGB whose rows are padded, as a camera's driver gives it.
struct Frame {
  Frame(int64_t height, int64_t width)
      : height(height), width(width), pitch((3 * width + 63) / 64 * 64), bytes(height * pitch) {}

  uint8_t &at(int64_t y, int64_t x, int64_t c) { return bytes[y * pitch + 3 * x + c]; }
  /// As (N, C, H, W). The strides say that the channels are innermost.
  MutableArrayView view() {
    return {bytes.data(), DType::U8, {1, 3, height, width}, {0, 1, pitch, 3}};
  }

  int64_t height, width, pitch;
  std::vector<uint8_t> bytes;
};

constexpr std::array<float, 3> binomial = {0.25F, 0.5F, 0.25F};

Result<Executable> compileSteadier() {
  Graph graph;
  ParameterOptions interleaved{.order = {0, 2, 3, 1},
                               .packing = ParameterOptions::Packing::Pitched};
  Tensor frame = graph.input("frame", DType::U8, {1, 3, "H", "W"}, interleaved);
  Tensor motion = graph.input("motion", DType::F32, {1, 2, 3});

  std::array<float, 27> weights;
  for (size_t i = 0; i < weights.size(); ++i)
    weights[i] = binomial[i / 3 % 3] * binomial[i % 3];
  Tensor blur = graph.constant({weights.data(), DType::F32, {3, 1, 3, 3}});

  Tensor grid = affineGrid(motion, {frame.size(2), frame.size(3)});
  Tensor steady = gridSample(frame, grid, {.padding = SamplePadding::Border});
  Tensor padded = pad(steady, {0, 0, 1, 1}, {0, 0, 1, 1}, {.mode = PadMode::Replicate});
  graph.output("blurred", to(conv(padded, blur, {.groups = 3}) + 0.5, DType::U8), interleaved);
  // A mistake in any line above comes back here, with that line's number.
  return compile(graph);
}

/// The most that `result` differs from `frame` moved left by `shift` pixels and blurred.
double largestError(Frame &frame, int64_t shift, Frame &result) {
  auto inside = [](int64_t i, int64_t size) { return std::clamp<int64_t>(i, 0, size - 1); };
  double largest = 0;
  for (int64_t y = 0; y < frame.height; ++y)
    for (int64_t x = 0; x < frame.width; ++x)
      for (int64_t c = 0; c < 3; ++c) {
        double expected = 0;
        for (int64_t k = 0; k < 9; ++k) {
          int64_t row = inside(y + k / 3 - 1, frame.height);
          int64_t column = inside(inside(x + k % 3 - 1, frame.width) + shift, frame.width);
          expected += binomial[k / 3] * binomial[k % 3] * float(frame.at(row, column, c));
        }
        largest = std::max(largest, std::abs(result.at(y, x, c) - expected));
      }
  return largest;
}

Status steadyOneFrame(const Executable &steadier, int64_t height, int64_t width) {
  Frame frame(height, width), result(height, width);
  for (size_t i = 0; i < frame.bytes.size(); ++i)
    frame.bytes[i] = static_cast<uint8_t>(i * i / 7);
  // The grid spans the frame from -1 to 1, so one pixel is 2 / width.
  constexpr int64_t shift = 5;
  std::array<float, 6> motion = {1, 0, 2.0F * shift / float(width), 0, 1, 0};

  std::vector<ArrayView> inputs = {frame.view(), {motion.data(), DType::F32, {1, 2, 3}}};
  if (Status status = steadier.run(inputs, {result.view()}); !status)
    return status;

  // Rounding to a byte moves a pixel by up to half a level.
  double error = largestError(frame, shift, result);
  if (error > 0.55)
    return Error{"a pixel is off by " + std::to_string(error)};
  std::printf("%dx%d: every pixel is within %.2f of the plain loops\n", int(width), int(height),
              error);
  return {};
}

int fail(const Error &error) {
  std::fprintf(stderr, "host_app: %s\n", error.message.c_str());
  return 1;
}

} // namespace

int main() {
  Result<Executable> steadier = compileSteadier();
  if (!steadier)
    return fail(steadier.error());
  // One compilation serves every size.
  for (auto [height, width] : {std::pair(480, 640), std::pair(37, 101)})
    if (Status status = steadyOneFrame(*steadier, height, width); !status)
      return fail(status.error());
  return 0;
}
