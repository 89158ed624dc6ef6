// The devices that a graph names, and the places that these turn out to be.
#pragma once

#include "weft/abi.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <optional>

namespace weft::ir {

/// A GPU's ordinal, or `host`.
using Place = int64_t;
inline constexpr Place host = WEFT_HOST;

/// From and to an op's optional attribute `gpu`.
inline Place placeOf(std::optional<uint64_t> gpu) { return gpu ? static_cast<Place>(*gpu) : host; }
mlir::IntegerAttr gpuAttribute(mlir::MLIRContext *context, Place place);
/// "cpu", "cuda:0" and so on.
std::string nameOf(Place place);

struct Device {
  enum Kind { Cpu, Cuda, Default };
  Kind kind = Cpu;
  std::optional<int64_t> ordinal = std::nullopt;

  /// In a graph that is compiled for `usual`.
  Place place(Place usual = host) const;
};

std::optional<Device> parseDevice(llvm::StringRef name);
/// What `parseDevice` takes, for messages.
inline constexpr llvm::StringLiteral deviceChoices = R"("cpu", "cuda", "cuda:N" or "default")";

/// Of an argument or a result. Once devices are assigned, only those on a GPU have it, and so does
/// the graph if it is compiled for one.
inline constexpr llvm::StringLiteral deviceAttribute = "weft.device";
/// The place in the dictionary's `deviceAttribute`, once devices are assigned. It may be null.
Place assignedPlace(mlir::DictionaryAttr attributes);

/// The name by which `to` reaches each value's device, before it is known what the graph is
/// compiled for.
class DeviceNames {
public:
  using ArgumentAttributes = llvm::function_ref<mlir::DictionaryAttr(unsigned)>;

  /// Knows no value yet, for a graph that still grows.
  DeviceNames() = default;
  explicit DeviceNames(mlir::func::FuncOp graph);

  /// Empty for a value that goes with any device.
  llvm::StringRef of(mlir::Value tensor) const { return known.lookup(tensor).name; }

  /// Adds the value and all that it depends on, in time for those that are new.
  void learn(mlir::Value tensor, ArgumentAttributes attributes);
  /// An argument that names no device goes with any, once an `item` reads it.
  void noteItemOf(mlir::Value argument);

private:
  struct Entry {
    llvm::StringRef name;
    /// What is made of scalars and constants alone counts as a scalar.
    bool isFromScalars = false;
  };
  Entry entryOf(mlir::Operation *op) const;

  llvm::DenseMap<mlir::Value, Entry> known;
};

} // namespace weft::ir
