// Padding, formats, bias and rounding become maps around a bare convolution, and fuse back into it
// as any other map would.

#include "passes/Passes.h"
#include "passes/cpu/ConvSchedule.h"
#include "passes/graph/Orders.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_PACKCONVS
#include "passes/Passes.h.inc"

namespace {
/// A list of sizes in the form that ops take.
struct MixedList {
  MixedList(Builder &builder, ArrayRef<Index> entries) {
    for (Index entry : entries) {
      numbers.push_back(entry.constant().value_or(ShapedType::kDynamic));
      if (!entry.constant())
        values.push_back(entry.value(builder));
    }
  }
  SmallVector<int64_t> numbers;
  SmallVector<Value> values;
};

/// Builds ops whose result types follow from their operands.
class Expander {
public:
  explicit Expander(Shapes &shapes) : shapes(shapes), builder(*shapes.builder()) {}

  template <typename Op, typename... Args>
  Value make(Type dtype, Args &&...args) {
    Op op = Op::create(builder, RankedTensorType::get({}, dtype), std::forward<Args>(args)...);
    ShapeRule rule(shapes, op);
    FailureOr<Inferred> inferred = op.infer(rule);
    op.getResult().setType(tensorType(inferred->shape, inferred->dtype));
    return op;
  }

  Value transpose(Value tensor, ArrayRef<int64_t> axes) {
    if (isIdentityPermutation(axes))
      return tensor;
    return make<TransposeOp>(getElementTypeOrSelf(tensor), tensor, axes);
  }

  Value convert(Value tensor, Type dtype) {
    if (getElementTypeOrSelf(tensor) == dtype)
      return tensor;
    return make<ToOp>(dtype, tensor, MemoryFormat::Preserve, StringAttr());
  }

  Value pad(ConvOp conv, Value input, ArrayRef<Index> kernel) {
    Indices shape = shapes.of(input), lows(2), highs(2);
    for (auto [axis, size] : llvm::enumerate(kernel)) {
      auto [low, high] = conv.pads(shapes, static_cast<int64_t>(axis), shape[axis + 2], size);
      lows.push_back(low);
      highs.push_back(high);
    }
    MixedList low(builder, lows), high(builder, highs);
    return make<PadOp>(getElementTypeOrSelf(input), input, Value(), low.values, high.values,
                       low.numbers, high.numbers, PadMode::Constant);
  }

  Value addBias(Value sums, Value bias) {
    Indices shape(shapes.of(sums).size() - 1, 1);
    shape[0] = shapes.of(sums)[1];
    MixedList sizes(builder, shape);
    Value column = make<ReshapeOp>(getElementTypeOrSelf(bias), bias, sizes.values, sizes.numbers);
    return make<AddOp>(getElementTypeOrSelf(sums), sums, column);
  }

  Shapes &shapes;
  Builder &builder;
};
} // namespace

static Value expand(ConvOp conv, Shapes &shapes, bool isChannelsLast, const CpuTarget &target) {
  Expander ops(shapes);
  Builder &builder = ops.builder;
  builder.setInsertionPoint(conv);
  builder.setLoc(partOf("conv", conv.getLoc()));
  Type dtype = conv.getType().getElementType(), sumType = arithmeticType(dtype);
  Indices result = shapes.of(conv);
  applyPermutationToVector(result, conv.inputAxes());

  Value filter = ops.transpose(conv.getFilter(), conv.filterAxes());
  Indices filterShape = shapes.of(filter);
  Value input = ops.pad(conv, ops.transpose(conv.getInput(), conv.inputAxes()),
                        ArrayRef(filterShape).drop_front(2));

  auto groups = static_cast<int64_t>(conv.getGroups());
  bool isDepthwise = isChannelsLast && groups > 4 && result[1].is(groups) && filterShape[1].is(1);
  // With one channel in each lane, the groups are as the output channels of a single group.
  groups = isDepthwise ? 1 : groups;
  RegisterTile tile =
      RegisterTile::choose(result[1] / groups, result.back(), isDepthwise, sumType, target);
  Value packed = ops.make<PackFilterOp>(sumType, filter, groups, tile.block());

  SmallVector<int64_t> strides, dilations;
  for (int64_t axis : llvm::seq(conv.spatialRank())) {
    strides.push_back(conv.stride(axis));
    dilations.push_back(conv.dilation(axis));
  }
  Value sums = ops.make<PackedConvOp>(sumType, input, packed, result[1].value(builder), strides,
                                      dilations, tile.kind);
  // The declared type may know sizes that were checked, not computed.
  sums.setType(tensorType(result, sumType));
  if (conv.getBias())
    sums = ops.addBias(sums, conv.getBias());
  return ops.transpose(ops.convert(sums, dtype), invertPermutationVector(conv.inputAxes()));
}

namespace {
struct PackConvs : impl::PackConvsBase<PackConvs> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    auto convs = llvm::to_vector(graph.getOps<ConvOp>());
    FailureOr<CpuTarget> cpu = scheduleTarget(target, graph.getLoc());
    if (failed(cpu) || failed(verifySignature(graph)))
      return signalPassFailure();
    Shapes shapes(graph);
    if (failed(shapes.status()))
      return signalPassFailure();
    Orders orders(graph);
    // Backwards, so that each conv's input is still one that `orders` knows.
    for (ConvOp conv : llvm::reverse(convs)) {
      bool isChannelsLast = orders.isChannelsLast(conv.getInput(), conv.inputAxes()[1]);
      Value result = expand(conv, shapes, isChannelsLast, *cpu);
      result.setType(conv.getType());
      conv.replaceAllUsesWith(result);
    }
  }
};
} // namespace

} // namespace weft::ir
