#include "passes/cpu/conv/ConvChoice.h"

#include "passes/cpu/conv/WinogradChoice.h"

using namespace mlir;

namespace weft::ir {

ConvChoices::ConvChoices(ArrayRef<std::string> tuned, int64_t trial, bool isPrecise)
    : trial(trial), isPrecise(isPrecise) {
  for (StringRef entry : tuned) {
    auto [signature, digits] = entry.rsplit('@');
    if (unsigned number = 0; llvm::to_integer(digits, number) && number < ConvChoice::count)
      numbers[signature] = number;
  }
}

/// Such as "f32:1x64x58x58*64x64x3x3:stride2x2:channels-last:constant".
static std::string signatureOf(const BareConv &conv, bool isPrecise) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  auto sizes = [&](StringRef before, Expr tensor) {
    stream << before;
    llvm::interleave(
        tensor.shape(), stream,
        [&](Index size) { size.constant() ? stream << *size.constant() : stream << '?'; }, "x");
  };
  auto steps = [&](StringRef name, ArrayRef<int64_t> list) {
    if (llvm::count(list, 1) != std::ssize(list))
      llvm::interleave(list, stream << name, "x");
  };
  stream << conv.input.dtype();
  sizes(":", conv.input);
  sizes("*", conv.filter);
  steps(":stride", conv.strides);
  steps(":dilation", conv.dilations);
  steps(":groups", conv.groups);
  stream << (conv.isChannelsLast ? ":channels-last" : "") << (isDoubled(conv) ? ":doubled" : "")
         << (hasConstantFilter(conv) ? ":constant" : "") << (isPrecise ? ":precise" : "");
  return text;
}

ConvChoice ConvChoices::of(const BareConv &conv) const {
  if (numbers.empty() && trial < 0)
    return {.isPrecise = isPrecise};
  std::string signature = signatureOf(conv, isPrecise);
  auto tuned = numbers.find(signature);
  int64_t number = tuned != numbers.end() ? tuned->second : std::max<int64_t>(trial, 0);
  // The transform of a filter that each call brings is another kernel, which no trial times.
  return {hasConstantFilter(conv) ? number / 3 : 0, (number + 1) % 3 - 1, isPrecise,
          trial < 0 ? "" : signature};
}

} // namespace weft::ir
