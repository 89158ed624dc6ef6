// The state that the copies of an Executable share.
#pragma once

#include "compiler/jit/VariantTable.h"

namespace weft::detail {

struct Compiled {
  using Tensors = llvm::SmallVector<weft_tensor, 8>;

  /// One call's arguments, and the code that suits their layouts.
  struct Call {
    Tensors inputs, outputs;
    /// Empty if all are as declared.
    Layouts layouts;
    const Variant *variant = nullptr;
  };

  static Result<std::shared_ptr<Compiled>> compile(Recipe recipe);
  static Executable wrap(std::shared_ptr<Compiled> state) { return Executable(std::move(state)); }
  static const Compiled &of(const Executable &executable) { return *executable.impl; }

  /// Fills in a new `call`. The runtime has yet to check its tensors.
  Status bind(Call &call, const std::vector<ArrayView> &inputs,
              const std::vector<MutableArrayView> *outputs = nullptr) const;
  /// Also checks the inputs, and gives the outputs all but their `data`.
  Result<Call> plan(const std::vector<ArrayView> &inputs) const;

  Recipe recipe;
  /// For the layouts that the graph declares.
  std::unique_ptr<const Variant> declared;
  mutable VariantTable variants;
};

} // namespace weft::detail
