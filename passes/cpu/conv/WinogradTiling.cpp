#include "passes/cpu/conv/WinogradTiling.h"

using namespace mlir;

namespace weft::ir {

/// Cycles for one vector: to multiply and add it, to stage or store it, and to take it through a
/// transform, with its lanes along the channels or shuffled apart along a row.
static constexpr double productCycles = 0.55, moveCycles = 3, pointCycles = 4, shuffledCycles = 7;
/// A register tile's sums go to scratch in the time of this many steps.
static constexpr double stepsToStore = 8;
/// What one core reads in a cycle from beyond its L2 cache.
static constexpr double streamedBytes = 5;
/// At the end, each core waits for about this much of a task's time.
static constexpr double idleShare = 0.375;
static constexpr int64_t bytes = sizeof(float), maxTaskChannels = 256, termsInChunk = 128;

static double real(int64_t number) { return static_cast<double>(number); }
static int64_t parts(int64_t size, int64_t step) { return llvm::divideCeilSigned(size, step); }

WinogradProblem::WinogradProblem(Index images, int64_t groups, int64_t inputs, int64_t outputs,
                                 ArrayRef<Index> output, ArrayRef<Index> kernel)
    : images(images.constant().value_or(1)), groups(groups), inputs(inputs), outputs(outputs) {
  // Networks halve their images as they double their channels.
  int64_t side = std::clamp<int64_t>(4096 / std::max<int64_t>(inputs * groups, 1), 8, 256);
  for (auto [size, taps] : llvm::zip_equal(output, kernel)) {
    this->output.push_back(size.constant().value_or(output.size() == 1 ? side * side : side));
    this->kernel.push_back(taps.constant().value());
  }
}

/// Weights from beyond the cache are prefetched, and mostly hidden by the products.
static double withWeights(double products, double read, double filterBytes, int64_t l2Bytes) {
  double streaming = filterBytes > real(l2Bytes) / 2 ? read / streamedBytes : 0;
  return std::max(products, streaming) + std::min(products, streaming) / 4;
}

static double countOf(ArrayRef<int64_t> sizes) {
  double count = 1;
  for (int64_t size : sizes)
    count *= real(size);
  return count;
}

double directCycles(const WinogradProblem &problem, const RegisterTile &registers,
                    int64_t l2Bytes) {
  double weights = real(problem.groups * problem.inputs) * countOf(problem.kernel) *
                   real(parts(problem.outputs, registers.block()) * registers.block());
  double pixels = countOf(problem.output) / real(registers.lanes);
  double moves = pixels * real(problem.groups * (problem.inputs + problem.outputs)) * moveCycles;
  return real(problem.images) *
         (withWeights(weights * pixels * productCycles, weights * bytes, weights * bytes, l2Bytes) +
          moves);
}

namespace {
class Search {
public:
  Search(const WinogradProblem &problem, const Winograd &algorithm, const RegisterTile &registers,
         const CpuTarget &target, double share);
  WinogradTiling run();

private:
  SmallVector<int64_t> candidates(size_t axis) const;
  void tryAxis(size_t axis);
  double scratchBytes() const;
  double cycles() const;
  /// With the tiles beyond the task's that the pieces of a long kernel reach.
  double transformedTiles() const;

  const WinogradProblem &problem;
  const RegisterTile &registers;
  int64_t l2Bytes;
  double budget, cores, points;
  SmallVector<int64_t> steps, allTiles, pieces;
  WinogradTiling tried, best;
};
} // namespace

Search::Search(const WinogradProblem &problem, const Winograd &algorithm,
               const RegisterTile &registers, const CpuTarget &target, double share)
    : problem(problem), registers(registers), l2Bytes(target.l2Bytes),
      budget(real(l2Bytes) * share), cores(real(target.cores)), points(real(algorithm.points())),
      steps(algorithm.each(&WinogradAxis::outputs)) {
  for (auto [axis, size, kernel] :
       llvm::zip_equal(algorithm.axes, problem.output, problem.kernel)) {
    allTiles.push_back(parts(size, axis.outputs));
    pieces.push_back(axis.pieces(kernel));
  }
  tried.tiles.resize(steps.size());
  tried.isPlanar = registers.kind == ConvLanes::Width || problem.inputs < 8;
  // The chunk sets the order of the sums, so it does not depend on the caches.
  int64_t step = tried.isPlanar ? 8 : 16;
  int64_t most = std::max(parts(termsInChunk / llvm::product_of(pieces), step), int64_t{1}) * step;
  tried.chunk = std::min(parts(parts(problem.inputs, parts(problem.inputs, most)), step) * step,
                         problem.inputs);
}

SmallVector<int64_t> Search::candidates(size_t axis) const {
  constexpr int64_t most = 256;
  SmallVector<int64_t> sizes;
  bool isInLanes = tried.isPlanar && axis + 1 == steps.size();
  int64_t halo = pieces[axis] - 1;
  for (int64_t size = 1; size <= most; ++size) {
    bool isEven = size == parts(allTiles[axis], parts(allTiles[axis], size));
    if (isInLanes ? (size + halo) % registers.lanes == 0 : isEven)
      sizes.push_back(size);
    if (size >= allTiles[axis] && !sizes.empty() && sizes.back() == size)
      break;
  }
  // A kernel so long that no size suits.
  return sizes.empty() ? SmallVector<int64_t>{most} : sizes;
}

double Search::transformedTiles() const {
  double count = 1;
  for (auto [tiles, own] : llvm::zip_equal(tried.tiles, pieces))
    count *= real(tiles + own - 1);
  return count;
}

double Search::scratchBytes() const {
  return points * bytes *
         (transformedTiles() * real(tried.chunk) +
          countOf(tried.tiles) * real(tried.blocks * registers.block()));
}

double Search::cycles() const {
  double tasks = real(problem.images * problem.groups), tiles = 1, patch = 1, pixels = 1;
  for (size_t axis : llvm::seq(steps.size())) {
    int64_t size = tried.tiles[axis], count = parts(allTiles[axis], size);
    tasks *= real(count);
    bool isInLanes = registers.kind == ConvLanes::Width && axis + 1 == steps.size();
    tiles *= isInLanes ? real(parts(size, registers.lanes)) : real(allTiles[axis]) / real(count);
    patch *= real(size * steps[axis] + problem.kernel[axis] - 1);
    pixels *= real(problem.output[axis]) / real(count);
  }
  int64_t allBlocks = parts(problem.outputs, registers.block());
  tasks *= real(parts(allBlocks, tried.blocks));
  double channels = real(tried.blocks * registers.block()), inputs = real(problem.inputs);
  double lanes = real(registers.lanes), depth = real(tried.chunk) * countOf(pieces);

  double sums = std::ceil(tiles / real(registers.pixels)) *
                real(registers.pixels * registers.columns * tried.blocks);
  double perChannel = points * inputs * countOf(pieces);
  double products = sums * perChannel * productCycles * (1 + stepsToStore / depth);
  double filterBytes = perChannel * bytes * real(problem.groups * problem.outputs);
  double transforms =
      points / lanes *
      (transformedTiles() * inputs * (tried.isPlanar ? shuffledCycles : pointCycles) +
       countOf(tried.tiles) * channels * pointCycles);
  double moves = (patch * inputs + pixels * channels) / lanes * moveCycles;
  double task = withWeights(products, perChannel * bytes * channels, filterBytes, l2Bytes) +
                transforms + moves;
  // What does not fit goes out of the cache and comes back.
  return task * (std::max(tasks, cores) + idleShare * cores) *
         std::sqrt(std::max(scratchBytes() / budget, 1.0));
}

void Search::tryAxis(size_t axis) {
  if (axis == steps.size()) {
    tried.cycles = cycles();
    if (tried.cycles < best.cycles)
      best = tried;
    return;
  }
  for (int64_t size : candidates(axis)) {
    tried.tiles[axis] = size;
    std::fill(tried.tiles.begin() + axis + 1, tried.tiles.end(), 1);
    if (best.cycles < INFINITY && scratchBytes() > 4 * budget)
      break;
    tryAxis(axis + 1);
  }
}

WinogradTiling Search::run() {
  int64_t allBlocks = parts(problem.outputs, registers.block());
  for (tried.blocks = 1; tried.blocks <= std::min(allBlocks, maxTaskChannels / registers.block());
       ++tried.blocks)
    if (tried.blocks == parts(allBlocks, parts(allBlocks, tried.blocks)))
      tryAxis(0);
  return best;
}

WinogradTiling WinogradTiling::choose(const WinogradProblem &problem, const Winograd &algorithm,
                                      const RegisterTile &registers, const CpuTarget &target,
                                      double share) {
  return Search(problem, algorithm, registers, target, share).run();
}

} // namespace weft::ir
