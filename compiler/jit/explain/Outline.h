// A fused graph in the user's own ops, from which both the text and the picture are made.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <optional>
#include <string>
#include <vector>

namespace weft {

struct Outline {
  static Outline of(mlir::func::FuncOp graph);

  /// A number of bytes, which is unknown if it depends on a dynamic size.
  struct Bytes {
    void add(Bytes more);
    std::string text() const;
    std::optional<int64_t> count = 0;
  };

  /// An input or an output, and its place in `tensors`.
  struct Port {
    std::string name;
    size_t tensor;
  };

  /// Kernels that run together, or one copy between devices.
  struct Step {
    enum class Kind { Kernel, SetUp, Copy };
    Kind kind;
    /// Such as "kernel 2".
    std::string heading;
    /// The names of its ops, or the way that a copy goes.
    std::vector<std::string> summary;
    /// Empty for a copy, and in a graph for the CPU alone.
    std::string device;
    /// For each op: where it is from, what it gives, and whether that is stored.
    std::vector<std::string> details;
    /// Places in `tensors`.
    llvm::SetVector<size_t> reads, writes;
  };

  /// The dtype and shape of each input, and of each result that outlives its step.
  std::vector<std::string> tensors;
  std::vector<Port> inputs, outputs;
  /// In the order in which they run.
  std::vector<Step> steps;

  int kernels = 0, setUps = 0, copies = 0, intermediates = 0;
  Bytes saved, stored, copied;
  bool usesGpu = false;
};

std::string asText(const Outline &outline);
std::string asSvg(const Outline &outline);

} // namespace weft
