// Defines each function of Elementwise.def, and its in-place form.
#include "compiler/graph/Call.h"
#include "compiler/graph/Numbers.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

/// Nothing for the op's default, which the graph's text then leaves out.
static std::optional<double> unless(double number, double byDefault) {
  return number == byDefault ? std::nullopt : std::optional(number);
}

static Settings settingsOf(const BinaryOptions &options) { return {options.masks}; }

static Settings settingsOf(const AddOptions &options) {
  return {options.masks, {{"alpha", unless(options.alpha, 1)}}};
}

static Settings settingsOf(const LogitOptions &options) {
  return {.numbers = {{"eps", options.eps}}};
}

static Settings settingsOf(const NanToNumOptions &options) {
  return {
      .numbers = {{"nan", options.nan}, {"posinf", options.posinf}, {"neginf", options.neginf}}};
}

static Settings settingsOf(const PolygammaOptions &options) {
  return {.numbers = {{"order", unless(static_cast<double>(options.order), 1)}}};
}

static Settings settingsOf(const RoundOptions &options) {
  return {.numbers = {{"decimals", unless(static_cast<double>(options.decimals), 0)}}};
}

static Tensor withOptions(const Call &call, StringRef op, ArrayRef<Operand> operands,
                          const auto &options) {
  return call.elementwise(op, operands, settingsOf(options));
}

static Tensor withOptions(const Call &call, StringRef op, ArrayRef<Operand> operands,
                          const DivOptions &options) {
  RoundingMode mode = options.roundingMode;
  if (mode == RoundingMode::Trunc || mode == RoundingMode::Floor)
    op = mode == RoundingMode::Trunc ? "trunc_divide" : "floor_divide";
  Tensor result = call.elementwise(op, operands, {options.masks});
  if (mode < RoundingMode::None || mode > RoundingMode::Floor)
    return call.fail(result, "roundingMode has the unknown value " + Twine(int(mode)));
  return result;
}

/// What `x` stands for after the op that gave `result` is done in place. `mayGrow` says that
/// another operand has axes, over which a dynamic size of 1 could be broadcast.
static Tensor inPlace(const Call &call, const Tensor &x, const Tensor &result,
                      bool mayGrow = false) {
  if (!result.status())
    return result;
  if (categoryOf(result.dtype()) > categoryOf(x.dtype()))
    return call.fail(x, "the result must fit the first operand's dtype " +
                            Twine(nameOf(x.dtype())) + ", got " + nameOf(result.dtype()));
  if (!mayHaveOneShape(x, result))
    return call.fail(x, "the result must have the first operand's shape " + shapeText(x) +
                            ", got " + shapeText(result));
  Tensor converted = call.to(result, x.dtype());
  bool isSettled = x.shape() == result.shape() && !llvm::is_contained(x.shape(), dynamic);
  return mayGrow && !isSettled ? call.broadcastTo(converted, call.sizes(x)) : converted;
}

static bool hasAxes(const std::optional<Operand> &operand) {
  const Tensor *tensor = operand ? std::get_if<Tensor>(&operand->value) : nullptr;
  return tensor && rankOf(*tensor) > 0;
}

#define WEFT_UNARY(function, op)                                                                   \
  Tensor function(const Operand &x) { return Call{#function, x.caller}.elementwise(op, x); }       \
  Tensor &function##_(Tensor &x, Caller caller) {                                                  \
    Call call{#function "_", caller};                                                              \
    return x = inPlace(call, x, call.elementwise(op, {x}));                                        \
  }
#define WEFT_UNARY_WITH(function, op, Options)                                                     \
  Tensor function(const Operand &x, const Options &options) {                                      \
    return withOptions({#function, x.caller}, op, x, options);                                     \
  }                                                                                                \
  Tensor &function##_(Tensor &x, const Options &options, Caller caller) {                          \
    Call call{#function "_", caller};                                                              \
    return x = inPlace(call, x, withOptions(call, op, {x}, options));                              \
  }
#define WEFT_BINARY(function, op, Options)                                                         \
  Tensor function(const Operand &x, const Operand &y, const Options &options) {                    \
    return withOptions({#function, x.caller}, op, {x, y}, options);                                \
  }                                                                                                \
  Tensor &function##_(Tensor &x, const Operand &y, const Options &options) {                       \
    Call call{#function "_", y.caller};                                                            \
    return x = inPlace(call, x, withOptions(call, op, {x, y}, options), hasAxes(y));               \
  }
#include "weft/ops/Elementwise.def"

using Bound = std::optional<Operand>;

static Tensor bounded(const Call &call, const Operand &x, const Bound &min, const Bound &max,
                      const BinaryOptions &options) {
  if (min && max)
    return withOptions(call, "clamp", {x, *min, *max}, options);
  if (min || max)
    return withOptions(call, min ? "maximum" : "minimum", {x, min ? *min : *max}, options);
  const auto *tensor = std::get_if<Tensor>(&x.value);
  return call.fail(tensor ? *tensor : Tensor(), "expected one bound or two, got none");
}

static Tensor &boundInPlace(const Call &call, Tensor &x, const Bound &min, const Bound &max,
                            const BinaryOptions &options) {
  return x = inPlace(call, x, bounded(call, x, min, max, options), hasAxes(min) || hasAxes(max));
}

Tensor clamp(const Operand &x, const Bound &min, const Bound &max, const BinaryOptions &options) {
  return bounded({"clamp", x.caller}, x, min, max, options);
}

Tensor clip(const Operand &x, const Bound &min, const Bound &max, const BinaryOptions &options) {
  return bounded({"clip", x.caller}, x, min, max, options);
}

Tensor &clamp_(Tensor &x, const Bound &min, const Bound &max, const BinaryOptions &options,
               Caller caller) {
  return boundInPlace({"clamp_", caller}, x, min, max, options);
}

Tensor &clip_(Tensor &x, const Bound &min, const Bound &max, const BinaryOptions &options,
              Caller caller) {
  return boundInPlace({"clip_", caller}, x, min, max, options);
}

Tensor where(const Tensor &condition, const Operand &x, const Operand &y) {
  return Call{"where", x.caller}.elementwise("where", {condition, x, y});
}

} // namespace weft
