#include "compiler/jit/explain/Outline.h"

namespace weft {

std::string asText(const Outline &outline) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  for (const Outline::Step &step : outline.steps) {
    stream << step.heading << ": " << llvm::join(step.summary, ", ");
    if (!step.device.empty())
      stream << " (on " << step.device << ")";
    stream << "\n";
    for (const std::string &detail : step.details)
      stream << "  " << detail << "\n";
  }
  stream << "kernels: " << outline.kernels << "\n";
  if (outline.usesGpu)
    stream << "copies between devices: " << outline.copies << " (" << outline.copied.text()
           << ")\n";
  if (outline.setUps > 0)
    stream << "set-up, run once before the first call: " << outline.setUps << "\n";
  stream << "stored intermediates: " << outline.intermediates << " (" << outline.stored.text()
         << ")\n"
         << "saved by fusion: " << outline.saved.text() << "\n";
  return text;
}

} // namespace weft
