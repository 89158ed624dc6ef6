// Moves one photo onto another by gradient descent: first an affine map, and then a smooth bend for
// what that cannot explain, such as parallax. `./dev register` runs it on a stereo pair.
#include "Photo.h"
#include "weft/Weft.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <stdexcept>

using namespace weft;

namespace {

/// The shortest side of a photo, and so of the coarsest level of its pyramid.
constexpr int64_t shortestSide = 24;
/// The pixels between two of the bend's control points.
constexpr int64_t bendSpacing = 12;
/// What a bend's slope of 1 costs, in levels of 255.
constexpr double stiffness = 15;
constexpr int stepsPerLevel = 60;

template <typename T>
T orThrow(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  return *std::move(result);
}

const float *floats(const Array &array) { return static_cast<const float *>(array.data()); }

/// Numbers that are learnt, with the running means that Adam keeps of their gradients.
struct Weights {
  Weights(Shape shape, std::vector<float> values)
      : shape(std::move(shape)), values(std::move(values)) {}

  ArrayView view() const { return {values.data(), DType::F32, shape}; }

  /// `step` counts from 1. Each number moves by about `rate` at most.
  void descend(const float *gradient, int step, double rate) {
    if (step == 1)
      mean = meanSquare = std::vector<double>(values.size());
    double meanBias = 1 - std::pow(0.8, step), squareBias = 1 - std::pow(0.99, step);
    for (size_t i = 0; i < values.size(); ++i) {
      mean[i] = std::lerp(gradient[i], mean[i], 0.8);
      meanSquare[i] = std::lerp(gradient[i] * gradient[i], meanSquare[i], 0.99);
      double scale = std::sqrt(meanSquare[i] / squareBias) + 1e-12;
      values[i] -= static_cast<float>(rate * mean[i] / meanBias / scale);
    }
  }

  Shape shape;
  std::vector<float> values;
  std::vector<double> mean, meanSquare;
};

/// The inputs that the loss and the pictures share, and the moved photo.
struct Warp {
  explicit Warp(Graph &graph)
      : fixed(graph.input("fixed", DType::F32, {1, 3, "H", "W"})),
        moving(graph.input("moving", DType::F32, {1, 3, dynamic, dynamic})),
        theta(graph.input("theta", DType::F32, {1, 2, 3})),
        bend(graph.input("bend", DType::F32, {1, dynamic, dynamic, 2})) {
    List<Size> sizes = {fixed.size(2), fixed.size(3)};
    Tensor offsets = resize(bend, {1, 2}, {.sizes = sizes, .mode = ResizeMode::Bilinear});
    // A pixel that comes from outside the photo is masked. As black, it would pull the photo's edge
    // towards whatever is dark.
    moved =
        gridSample(moving, affineGrid(theta, sizes) + offsets, {.padding = SamplePadding::Masked});
  }

  Tensor fixed, moving, theta, bend, moved;
};

/// The mean magnitude, rounded off within `radius` of 0 so that its gradient has no jump.
Tensor meanDistance(const Tensor &x, double radius) { return mean(sqrt(x * x + radius * radius)); }

/// Gives the loss, and its gradient for the weights that `learnt` picks. No other is computed.
Executable compileLoss(Tensor Warp::*learnt, const Shape &bendShape) {
  Graph graph;
  Warp warp(graph);
  Tensor loss = meanDistance(warp.moved - warp.fixed, 1);
  for (int64_t axis : {1, 2}) {
    Tensor rise = slice(warp.bend, axis, {.start = 1}) - slice(warp.bend, axis, {.stop = -1});
    // The control points span the grid from -1 to 1.
    loss = loss + stiffness * meanDistance(rise * (double(bendShape[axis]) / 2), 0.01);
  }
  graph.output("loss", toTensor(loss, std::numeric_limits<float>::quiet_NaN()));
  graph.output("gradient", ravel(grad(loss, {warp.*learnt})[0]));
  return orThrow(compile(graph));
}

/// Gives the moved photo, black where it is masked; both photos in one picture; and the mask.
Executable compilePictures() {
  Graph graph;
  Warp warp(graph);
  auto interleaved = [](const Tensor &image) { return permute(select(image, 0, 0), {1, 2, 0}); };
  auto grey = [](const Tensor &image) { return mean(image, 1, {.keepdim = true}); };
  auto output = [&](const std::string &name, const Tensor &image) {
    graph.output(name, to(interleaved(image) + 0.5, DType::U8), {.order = {0, 1, 2}});
  };
  Tensor moved = getData(warp.moved);
  output("moved", moved);
  output("overlay", where(graph.iota({1, 3, 1, 1}, 1) == 1, grey(moved), grey(warp.fixed)));
  output("valid", to(getMask(warp.moved), DType::F32));
  return orThrow(compile(graph));
}

/// Makes a photo into floats at full size, half size and so on.
class PyramidBuilder {
public:
  std::vector<Array> build(Photo &photo, size_t levels) const {
    std::vector<Array> pyramid = orThrow(convert.run({photo.view()}));
    while (pyramid.size() < levels)
      pyramid.push_back(orThrow(halve.run({pyramid.back()}))[0]);
    return pyramid;
  }

private:
  static Executable compileConvert() {
    Graph graph;
    Tensor photo = graph.input("photo", DType::U8, {dynamic, dynamic, 3});
    Tensor image = reshape(permute(photo, {2, 0, 1}), {1, 3, photo.size(0), photo.size(1)});
    graph.output("image", to(image, DType::F32), {.order = {0, 1, 2, 3}});
    return orThrow(compile(graph));
  }

  static Executable compileHalve() {
    Graph graph;
    Tensor image = graph.input("image", DType::F32, {1, 3, dynamic, dynamic});
    graph.output("half", avgPool(image, {2, 2}), {.order = {0, 1, 2, 3}});
    return orThrow(compile(graph));
  }

  Executable convert = compileConvert(), halve = compileHalve();
};

struct Registration {
  std::vector<ArrayView> inputs(size_t level) const {
    return {fixed[level], moving[level], theta.view(), bend.view()};
  }

  /// A gradient sees only about a pixel far, so the coarse levels go first and cover the distance.
  void learn(const char *title, Weights &weights, const Executable &loss) {
    for (size_t level = fixed.size(); level-- > 0;) {
      int64_t height = fixed[level].shape()[2], width = fixed[level].shape()[3];
      double pixel = 2.0 / double(std::max(height, width));
      std::printf("%-6s %4d x %-4d loss", title, int(width), int(height));
      for (int step = 1; step <= stepsPerLevel; ++step) {
        std::vector<Array> results = orThrow(loss.run(inputs(level)));
        if (std::isnan(*floats(results[0])))
          throw std::runtime_error("the photos no longer overlap");
        if (step == 1 || step % 15 == 0) {
          std::printf(" %7.3f", *floats(results[0]));
          std::fflush(stdout);
        }
        weights.descend(floats(results[1]), step, 0.5 * pixel * (1 - double(step) / stepsPerLevel));
      }
      std::printf("\n");
    }
  }

  std::vector<Array> fixed, moving;
  Weights theta, bend;
};

Registration prepare(Photo &fixed, Photo &moving) {
  size_t levels = 1;
  while (std::min({fixed.height, fixed.width, moving.height, moving.width}) >> levels >=
         shortestSide)
    ++levels;
  PyramidBuilder pyramids;
  int64_t rows = fixed.height / bendSpacing, columns = fixed.width / bendSpacing;
  return {pyramids.build(fixed, levels), pyramids.build(moving, levels),
          Weights({1, 2, 3}, {1, 0, 0, 0, 1, 0}),
          Weights({1, rows, columns, 2}, std::vector<float>(2 * rows * columns))};
}

struct Pictures {
  Pictures(const Executable &draw, const Registration &registration, const Photo &fixed)
      : moved(fixed.height, fixed.width), overlay(moved) {
    Photo valid = moved;
    Status status = draw.run(registration.inputs(0), {moved.view(), overlay.view(), valid.view()});
    if (!status)
      throw std::runtime_error(status.error().message);
    double total = 0, count = 0;
    for (size_t i = 0; i < valid.bytes.size(); ++i) {
      total += valid.bytes[i] * std::abs(moved.bytes[i] - fixed.bytes[i]);
      count += valid.bytes[i];
    }
    error = total / count;
  }

  Photo moved, overlay;
  /// The mean difference from the fixed photo where the moved one is valid, by plain loops.
  double error;
};

Photo readPhoto(const std::string &path) {
  Photo photo = readPng(path);
  if (std::min(photo.height, photo.width) < shortestSide)
    throw std::runtime_error(path + ": expected at least " + std::to_string(shortestSide) +
                             " pixels a side, got " + std::to_string(photo.width) + " x " +
                             std::to_string(photo.height));
  return photo;
}

void registerPhotos(Photo fixed, Photo moving, const std::filesystem::path &folder) {
  std::filesystem::create_directories(folder);
  Registration registration = prepare(fixed, moving);
  Executable draw = compilePictures();
  Pictures before(draw, registration, fixed);

  const Shape &bendShape = registration.bend.shape;
  registration.learn("affine", registration.theta, compileLoss(&Warp::theta, bendShape));
  Pictures affine(draw, registration, fixed);
  registration.learn("bend", registration.bend, compileLoss(&Warp::bend, bendShape));
  Pictures after(draw, registration, fixed);

  std::printf("\nTheta:");
  for (float value : registration.theta.values)
    std::printf(" %.5f", value);
  std::printf("\nMean difference, in levels of 255: %.2f before, %.2f affine, %.2f after\n",
              before.error, affine.error, after.error);
  writePng(folder / "before.png", before.overlay);
  writePng(folder / "after.png", after.overlay);
  writePng(folder / "moved.png", after.moved);
  std::printf(
      "Wrote to %s: before.png, after.png, moved.png\n"
      "In the first two the fixed photo is magenta and the moving one green, so what agrees "
      "is grey.\n",
      folder.c_str());
  if (!(after.error < std::max(before.error / 2, 1.0)))
    throw std::runtime_error("expected the difference to halve: do the photos show one scene?");
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 4) {
    std::fprintf(stderr, "usage: register_photos FIXED.png MOVING.png FOLDER\n");
    return 2;
  }
  try {
    registerPhotos(readPhoto(argv[1]), readPhoto(argv[2]), argv[3]);
    return 0;
  } catch (const std::exception &error) {
    std::fflush(stdout);
    std::fprintf(stderr, "register_photos: %s\n", error.what());
    return 1;
  }
}
