// A graph of tensor ops, and the values from which a host builds one. The ops are in weft/Ops.h.
//
// A mistake in building never throws or aborts. It gives a Tensor that carries the error, with the
// caller's file and line. Ops pass that error on, the Graph keeps its first, and `compile` returns
// it. Every class here may be used from several threads at once.
#pragma once

#include "weft/Array.h"
#include "weft/Result.h"

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// Where the host called a function. Leave it at its default, or pass your own caller's.
using Caller = std::source_location;

/// Not part of the API.
namespace detail {
struct Access;
struct GraphState;
struct Node;

template <std::integral T>
constexpr int64_t saturate(T number) {
  return number > 0 && static_cast<uint64_t>(number) > INT64_MAX ? INT64_MAX
                                                                 : static_cast<int64_t>(number);
}
} // namespace detail

/// While it lives, `text` stands for the caller's file and line in what this thread builds. If it
/// is empty, messages name no place. They nest, and each must end on the thread that made it.
class WEFT_EXPORT Origin {
public:
  explicit Origin(std::string text);
  Origin(const Origin &) = delete;
  Origin &operator=(const Origin &) = delete;
  ~Origin();

private:
  std::string text;
  const std::string *outer;
};

/// A vector that can also be made from a vector of anything that converts, such as a Shape.
template <typename T>
struct List : std::vector<T> {
  List() = default;
  List(std::initializer_list<T> items) : std::vector<T>(items) {}
  template <std::convertible_to<T> U>
  List(const std::vector<U> &items) : std::vector<T>(items.begin(), items.end()) {}
};

/// A size, pad or index: a number, or a value that the graph computes on each call.
class Size {
public:
  template <std::integral T>
  Size(T number) : number(detail::saturate(number)) {}

  /// The number, if it is known while the graph is built.
  std::optional<int64_t> known() const { return node ? std::nullopt : std::optional(number); }

private:
  friend detail::Access;
  int64_t number;
  std::shared_ptr<const detail::Node> node;
};

/// A factor for `resize`: a number, or a value from `scaleAt`.
class Scale {
public:
  Scale(double number) : number(number) {}

private:
  friend detail::Access;
  double number;
  std::shared_ptr<const detail::Node> node;
};

/// A value in a graph, or the mistake that stands in its place. It holds no data, is cheap to copy,
/// and stays usable after its Graph is destroyed.
class WEFT_EXPORT Tensor {
public:
  /// Holds nothing: to use it in an op is a mistake.
  Tensor() = default;

  Status status() const;
  /// F32 after a mistake.
  DType dtype() const;
  /// False after a mistake.
  bool isMasked() const;
  /// May hold `dynamic`. Empty after a mistake.
  Shape shape() const;
  /// A negative axis counts from the end.
  Size size(int64_t axis, Caller caller = Caller::current()) const;
  /// Whether both are one value of one graph. `==` compares the elements.
  bool is(const Tensor &other) const { return node == other.node; }

private:
  friend detail::Access;
  std::shared_ptr<const detail::Node> node;
};

/// The results of an op that has several. After a mistake their number may be unknown, so any index
/// is safe: it gives that mistake, or else a Tensor that holds nothing if it is beyond the end.
struct Tensors : std::vector<Tensor> {
  using std::vector<Tensor>::vector;

  const Tensor &operator[](size_t index) const {
    static const Tensor nothing;
    return index < size() ? data()[index] : empty() || front().status() ? nothing : front();
  }
};

/// One size of an input: a number, `dynamic`, or a name. Sizes with one name must be equal.
struct Dim {
  template <std::integral T>
  Dim(T size) : size(detail::saturate(size)) {}
  Dim(std::string name) : name(std::move(name)) {}
  Dim(const char *name) : name(name ? name : "") {}

  int64_t size = dynamic;
  std::string name;
};

/// Where an input or output is, and the layout for which it is compiled first. A call may still
/// bring any other layout.
struct ParameterOptions {
  enum class Packing {
    Dense,   ///< No gaps.
    Pitched, ///< Stride 1 along the innermost axis, and any other strides.
    Strided, ///< Any strides.
  };
  /// The axes as they lie in memory, outermost first: {0, 2, 3, 1} is channels-last. If empty, an
  /// input is row-major, and a dense output lies as the ops before it give it.
  std::vector<int32_t> order = {};
  Packing packing = Packing::Dense;
  /// If not given, an input is on CompileOptions::device, and an output is where its value is.
  std::optional<Device> device = {};

  /// The order and packing for which a call with these strides would compile. It names no device.
  static WEFT_EXPORT Result<ParameterOptions> like(const ArrayView &view);
};

/// Inputs, ops and outputs. Copies share one graph.
class WEFT_EXPORT Graph {
public:
  Graph();
  // With no move operations, no Graph is ever hollow.
  Graph(const Graph &) = default;
  Graph &operator=(const Graph &) = default;

  /// Reads a .mlir file, or an .onnx file that needs no binding: see OnnxModel.
  static Result<Graph> load(const std::string &path);
  /// `name` stands for the file in messages.
  static Result<Graph> parse(std::string_view text, const std::string &name = "<text>");

  /// Adds the next input. No two inputs may have one name.
  Tensor input(const std::string &name, DType dtype, const List<Dim> &shape,
               const ParameterOptions &options = {}, Caller caller = Caller::current());

  /// The same for a masked tensor. At a call it is two consecutive arguments of one shape: the
  /// data, and then a bool mask named `name.mask`, in which true means valid.
  Tensor maskedInput(const std::string &name, DType dtype, const List<Dim> &shape,
                     const ParameterOptions &options = {}, Caller caller = Caller::current());

  /// Copies the elements.
  Tensor constant(const ArrayView &value, Caller caller = Caller::current());

  /// An I64 of rank 0 that holds `size`.
  Tensor fromSize(const Size &size, Caller caller = Caller::current());

  /// Each element is its own index along `axis`.
  Tensor iota(const List<Size> &shape, int64_t axis, DType dtype = DType::I64,
              Caller caller = Caller::current());
  /// The integers from 0 to before `end`.
  Tensor arange(const Size &end, DType dtype = DType::I64, Caller caller = Caller::current());
  /// Only `end` may be dynamic. It may not lie behind `start`.
  Tensor arange(const Size &start, const Size &end, const Size &step = 1, DType dtype = DType::I64,
                Caller caller = Caller::current());

  /// Adds the next output. No two outputs may have one name. A masked one is two, as an input is.
  void output(const std::string &name, const Tensor &value, const ParameterOptions &options = {},
              Caller caller = Caller::current());

  /// The graph as `parse` reads it, without the ops that no output needs; or its first mistake.
  Result<std::string> text() const;

  /// A new graph that names no device, so that all of it runs on CompileOptions::device.
  Result<Graph> withoutDevices() const;

private:
  friend detail::Access;
  std::shared_ptr<detail::GraphState> state;
};

} // namespace weft
