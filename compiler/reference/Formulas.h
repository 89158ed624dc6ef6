// The formulas of the elementwise ops, by the op's name.
#pragma once

#include "compiler/reference/Element.h"

#include "mlir/IR/BuiltinAttributes.h"

#include <array>
#include <functional>

namespace weft::reference {

/// One op's operands, in the dtype `from`, which give an element of dtype `to`.
struct Operands {
  std::optional<double> option(llvm::StringRef name) const {
    auto number = attributes.getAs<mlir::FloatAttr>(name);
    return number ? std::optional(number.getValueAsDouble()) : std::nullopt;
  }

  DType from, to;
  mlir::DictionaryAttr attributes;
  std::array<Element, 3> values;
};

using Formula = std::function<Element(const Operands &)>;

// Each is empty for an op that it does not have.

/// The ops on bools, integers and floats whose every bit the contract gives.
Formula exactFormula(llvm::StringRef op);
/// The ops on floats that are promised to within some units in the last place.
Formula functionFormula(llvm::StringRef op);
Formula complexFormula(llvm::StringRef op);

} // namespace weft::reference
