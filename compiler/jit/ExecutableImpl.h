// The state that the copies of an Executable share.
#pragma once

#include "compiler/jit/Variant.h"

#include <map>
#include <mutex>
#include <span>

namespace weft {

struct Executable::Impl {
  using Tensors = llvm::SmallVector<weft_tensor, 4>;

  /// One call's arguments, and the code that suits their layouts.
  struct Call {
    Tensors inputs, outputs;
    Layouts layouts;
    const Variant *variant = nullptr;
  };

  /// Without `outputs`, the call's are planned: all but their `data` is filled in.
  Result<Call> prepare(const std::vector<ArrayView> &inputs,
                       const std::vector<MutableArrayView> *outputs = nullptr) const;
  Status execute(const Call &call, Stream stream) const;

  Snapshot snapshot;
  CompileOptions options;
  std::vector<Parameter> inputs, outputs;
  /// For the layouts that the graph declares.
  std::shared_ptr<const Variant> declared;

private:
  struct Slot {
    /// Held while compiling, so that other layouts' calls go on.
    std::mutex mutex;
    std::shared_ptr<const Variant> variant;
  };
  Result<const Variant *> variantFor(const Layouts &layouts) const;

  mutable std::mutex slotsMutex;
  mutable std::map<Layouts, Slot> slots;
};

} // namespace weft
