#include "passes/Passes.h"
#include "passes/graph/Orders.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_REPACKIMAGES
#include "passes/Passes.h.inc"

/// With fewer channels, a pixel does not fill the vectors.
static constexpr int64_t leastChannels = 16;
/// With fewer points for each pixel, the copy costs about what it saves.
static constexpr int64_t leastPointsPerPixel = 2;
/// Where sizes are dynamic, rows this short are taken for a list of scattered points.
static constexpr int64_t shortRow = 8;

static bool gainsByRepacking(GridSampleOp sampler, Shapes &shapes, const Orders &orders) {
  Indices image = shapes.of(sampler.getInput()), result = shapes.of(sampler);
  Index pixels = product(ArrayRef(image).drop_front(2));
  Index points = product(ArrayRef(result).drop_front(2));
  Condition isReadOften = points >= pixels * leastPointsPerPixel;
  if (isReadOften.isUnknown())
    isReadOften = result.back() <= shortRow;
  return !orders.isChannelsLast(sampler.getInput()) && sampler.getMode() != SampleMode::Nearest &&
         ((image[1] >= leastChannels) & isReadOften).isTrue();
}

namespace {
struct RepackImages : impl::RepackImagesBase<RepackImages> {
  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    if (graph.getOps<GridSampleOp>().empty())
      return;
    if (failed(verifySignature(graph)))
      return signalPassFailure();
    Shapes shapes;
    Orders orders(graph);
    auto gains = [&](GridSampleOp sampler) { return gainsByRepacking(sampler, shapes, orders); };
    for (GridSampleOp sampler : llvm::filter_to_vector(graph.getOps<GridSampleOp>(), gains)) {
      OpBuilder builder(sampler);
      Value image = sampler.getInput();
      sampler.getInputMutable().assign(
          RepackOp::create(builder, partOf("repack", sampler.getLoc()), image.getType(), image));
    }
  }
};
} // namespace

} // namespace weft::ir
