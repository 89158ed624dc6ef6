// Builds any elementwise op by its name, and gives the numbers among its operands a dtype.
#include "compiler/graph/Call.h"
#include "compiler/graph/Numbers.h"
#include "dialects/weft/DTypes.h"

using namespace mlir;

namespace weft::detail {

static const Tensor *asTensor(const Operand &operand) {
  return std::get_if<Tensor>(&operand.value);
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
    DType own = defaultDType(operand);
    if (categoryOf(own) > categoryOf(static_cast<DType>(*ir::dtypeOf(common))))
      common = ir::promote(common, site.element(own));
  }
  return common;
}

static NamedAttrList attributesOf(Site &site, const Settings &settings) {
  NamedAttrList attributes;
  for (auto [name, number] : settings.numbers)
    if (number)
      attributes.set(name, site.ifGiven(number));
  if (auto masks = site.choice<ir::Masks>(settings.masks, "masks"); masks != ir::Masks::Same)
    attributes.set("masks", ir::MasksAttr::get(site.builder.getContext(), masks));
  return attributes;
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
static Attempt attempt(const Call &call, StringRef op, ArrayRef<Operand> operands,
                       const Settings &settings, const Tensor &first) {
  Attempt attempt;
  attempt.result = call.build(first, [&](Site &site) -> Operation * {
    SmallVector<Value> values;
    for (auto [i, operand] : llvm::enumerate(operands))
      values.push_back(asTensor(operand) ? site.operand(*asTensor(operand), "operand " + Twine(i))
                                         : Value());
    NamedAttrList attributes = attributesOf(site, settings);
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
    return site.builder.create(site.location, site.builder.getStringAttr("weft." + op), values,
                               site.pending(), attributes);
  });
  return attempt;
}

/// Whether the low bits of the op's result depend on the low bits of its operands alone.
static bool wrapsAnyway(StringRef op) {
  return llvm::is_contained({"add", "sub", "mul", "bitwise_and", "bitwise_or", "bitwise_xor"}, op);
}

/// Whether the op is exact in its operands' dtype, so that computing in f32 would change its
/// meaning.
static bool roundsNumbers(StringRef op) {
  return llvm::is_contained({"fmod", "remainder", "nextafter"}, op);
}

Tensor Call::elementwise(StringRef op, ArrayRef<Operand> operands, const Settings &settings) const {
  const Operand *first = llvm::find_if(operands, asTensor);
  if (first == operands.end())
    return Access::wrap(strayMistake(errorAt(caller, function + ": one operand must be a Tensor")),
                        Tensor());
  auto [result, inexact, numberDType] = attempt(*this, op, operands, settings, *asTensor(*first));
  if (!inexact || !result.status())
    return result;

  // PyTorch computes f16 and bf16 in f32, and gives a number to that arithmetic unrounded.
  DType dtype = result.dtype();
  SmallVector<Operand, 3> changed(operands);
  if ((dtype == DType::F16 || dtype == DType::BF16) && !roundsNumbers(op)) {
    for (Operand &operand : changed)
      if (const Tensor *tensor = asTensor(operand); tensor && tensor->dtype() != DType::Bool)
        operand.value = to(to(*tensor, dtype), DType::F32);
    return to(elementwise(op, changed, settings), dtype);
  }

  if (numberDType >= DType::F16 || wrapsAnyway(op))
    return result;
  const auto *number = std::get_if<int64_t>(&inexact->value);
  if (dtype == DType::F32) {
    // The op computes integers as floats, so the number need not fit the integers' dtype.
    changed[inexact - operands.begin()].value =
        number ? double(*number) : double(std::get<uint64_t>(inexact->value));
    return elementwise(op, changed, settings);
  }
  std::string text =
      number ? std::to_string(*number) : std::to_string(std::get<uint64_t>(inexact->value));
  return fail(result, "the number " + Twine(text) + " does not fit in " + nameOf(numberDType) +
                          ": convert the tensor first");
}

} // namespace weft::detail
