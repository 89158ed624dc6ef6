// Builds any elementwise op by its name, and gives the numbers among its operands a dtype.
#include "compiler/graph/Numbers.h"
#include "compiler/graph/Site.h"
#include "dialects/weft/DTypes.h"

using namespace mlir;

namespace weft::detail {

static const Tensor *asTensor(const Operand &operand) {
  return std::get_if<Tensor>(&operand.value);
}

static int categoryOf(Type element) {
  return isa<ComplexType>(element) ? 3 : isa<FloatType>(element) ? 2 : !element.isInteger(1);
}

/// The dtype in which the op sees its numbers. Null if the tensors have no common one.
static Type numberType(Site &site, ArrayRef<Operand> operands, ArrayRef<Value> values) {
  SmallVector<Type> types;
  for (Value value : values)
    if (value)
      types.push_back(value.getType());
  Type common = ir::commonType(types);
  for (const Operand &operand : operands) {
    if (!common || asTensor(operand))
      continue;
    Type own = site.element(defaultDType(operand));
    if (categoryOf(own) > categoryOf(common))
      common = ir::promote(common, own);
  }
  return common;
}

namespace {
struct Attempt {
  Tensor result;
  /// The first number that its dtype cannot hold, if any.
  const Operand *inexact = nullptr;
  DType numberDType = DType::F32;
};
} // namespace

/// Builds the op with each number converted to the dtype that the operands promote to.
static Attempt attempt(StringRef name, ArrayRef<Operand> operands, const Tensor &first) {
  Attempt attempt;
  attempt.result = build(name, first, operands[0].caller, [&](Site &site) -> Operation * {
    SmallVector<Value> values;
    for (auto [i, operand] : llvm::enumerate(operands))
      values.push_back(asTensor(operand) ? site.operand(*asTensor(operand), "operand " + Twine(i))
                                         : Value());
    if (site.failed())
      return nullptr;
    Type common = numberType(site, operands, values);
    for (auto [operand, value] : llvm::zip(operands, values)) {
      if (value)
        continue;
      // With no common dtype, the op's own rule reports the tensors.
      Literal number = literal(operand, common ? common : site.element(defaultDType(operand)));
      value = site.constant(number.value);
      if (!number.isExact && !attempt.inexact) {
        attempt.inexact = &operand;
        attempt.numberDType = static_cast<DType>(*ir::dtypeOf(number.value.getElementType()));
      }
    }
    return site.builder.create(site.location, site.builder.getStringAttr("weft." + name), values,
                               site.pending());
  });
  return attempt;
}

static Tensor buildElementwise(StringRef name, ArrayRef<Operand> operands) {
  const Caller &caller = operands[0].caller;
  const Operand *first = llvm::find_if(operands, asTensor);
  if (first == operands.end())
    return Access::wrap(strayMistake(errorAt(caller, name + ": one operand must be a Tensor")),
                        Tensor());
  auto [result, inexact, numberDType] = attempt(name, operands, *asTensor(*first));
  if (!inexact || !result.status())
    return result;

  // PyTorch computes f16 and bf16 in f32, and gives a number to that arithmetic unrounded.
  DType dtype = result.dtype();
  SmallVector<Operand, 3> changed(operands);
  if (dtype == DType::F16 || dtype == DType::BF16) {
    for (Operand &operand : changed)
      if (const Tensor *tensor = asTensor(operand); tensor && tensor->dtype() != DType::Bool)
        operand.value = to(to(*tensor, dtype, {}, caller), DType::F32, {}, caller);
    return to(buildElementwise(name, changed), dtype, {}, caller);
  }

  // In a sum or product that wraps anyway, a wrapped number gives the right bits.
  if (numberDType >= DType::F16 || llvm::is_contained({"add", "sub", "mul"}, name))
    return result;
  const auto *number = std::get_if<int64_t>(&inexact->value);
  if (dtype == DType::F32) {
    // The op computes integers as floats, so the number need not fit the integers' dtype.
    changed[inexact - operands.begin()].value =
        number ? double(*number) : double(std::get<uint64_t>(inexact->value));
    return buildElementwise(name, changed);
  }
  std::string text =
      number ? std::to_string(*number) : std::to_string(std::get<uint64_t>(inexact->value));
  return build(name, result, caller, [&](Site &site) {
    site.fail("the number " + Twine(text) + " does not fit in " + nameOf(numberDType) +
              ": convert the tensor first");
    return nullptr;
  });
}

Tensor elementwise(std::string_view op, std::initializer_list<Operand> operands) {
  return buildElementwise(op, operands);
}

} // namespace weft::detail
