// The public face of the importer: a model's inputs, and its Graph for some bindings.
#include "compiler/graph/DenseCopy.h"
#include "compiler/graph/ListText.h"
#include "compiler/onnx/Importer.h"
#include "compiler/support/Workers.h"
#include "weft/Onnx.h"
#include "weft/abi.h"

#include "llvm/ADT/StringSet.h"

#include <cstring>
#include <set>

using namespace llvm;
using namespace weft::onnx;

namespace weft {

using Bindings = OnnxModel::Bindings;

struct OnnxModel::Impl {
  Impl(std::string name, std::optional<std::string> path)
      : name(std::move(name)), storage(std::move(path)) {}

  std::string name;
  Storage storage;
  ModelProto model;
  /// One for each input of the model's graph. `inputs` lacks those with an initializer.
  std::vector<Input> declared;
  std::vector<Input> inputs;
};

/// What `work` gives or throws. The importer recurses as deep as a model's graphs and sizes go.
template <typename Work>
static Result<std::invoke_result_t<Work>> attempt(const std::string &name, Work work) {
  std::optional<Result<std::invoke_result_t<Work>>> result;
  runOnWorker([&] {
    try {
      result = work();
    } catch (const Error &error) {
      result = Error{name + ": " + error.message, error.kind};
    } catch (const std::bad_alloc &) {
      result = Error{name + ": out of memory in reading the model", Error::Kind::OutOfMemory};
    } catch (const std::length_error &) {
      result = Error{name + ": out of memory in reading the model", Error::Kind::OutOfMemory};
    }
  });
  return *std::move(result);
}

/// `name`, with underscores added until it is not among those taken.
static std::string claim(StringSet<> &taken, std::string name) {
  while (!taken.insert(name).second)
    name += "_";
  return name;
}

static bool isNamed(const ValueInfo::Dimension &dimension) {
  // Some exporters write these for every size that they do not know.
  return !is_contained({"", "?", "-1", "None"}, dimension.name);
}

static void checkIsTensor(const ValueInfo &info, StringRef side) {
  if (!info.kind.empty() && info.kind != "tensor")
    fail(side + " " + quoted(info.name) + " must be a tensor, got the type " + info.kind);
}

static void describeInputs(OnnxModel::Impl &impl) {
  const Body &body = impl.model.graph;
  StringSet<> names, sizeNames;
  StringMap<const TensorProto *> initializers;
  for (const TensorProto &initializer : body.initializers)
    initializers[initializer.name] = &initializer;
  for (const ValueInfo &input : body.inputs)
    for (const ValueInfo::Dimension &dimension :
         input.shape.value_or(std::vector<ValueInfo::Dimension>()))
      sizeNames.insert(printable(dimension.name));

  for (const ValueInfo &info : body.inputs) {
    OnnxModel::Input &input = impl.declared.emplace_back(claim(names, printable(info.name)));
    if (const TensorProto *initializer = initializers.lookup(info.name)) {
      input.dtype = findDType(initializer->type).value_or(DType::F32);
      input.shape.emplace(initializer->shape.begin(), initializer->shape.end());
      continue;
    }
    checkIsTensor(info, "input");
    if (info.kind.empty())
      fail("input " + quoted(info.name) + " has no type");
    input.dtype = dtypeOf(info.type, "input " + quoted(info.name));
    if (info.shape) {
      input.shape.emplace();
      for (auto [axis, dimension] : enumerate(*info.shape))
        input.shape->push_back(
            dimension.size != dynamic ? Dim(dimension.size)
            : isNamed(dimension) ? Dim(printable(dimension.name))
                                 : Dim(claim(sizeNames, input.name + "." + std::to_string(axis))));
    }
    impl.inputs.push_back(input);
  }
  for (const ValueInfo &output : body.outputs)
    checkIsTensor(output, "output");
}

static std::shared_ptr<const OnnxModel::Impl>
read(const std::string &name, std::optional<std::string> path, std::unique_ptr<MemoryBuffer> file) {
  auto impl = std::make_shared<OnnxModel::Impl>(name, std::move(path));
  impl->model = parseModel(impl->storage.keep(std::move(file)), impl->storage);
  orderNodes(impl->model);
  checkOps(impl->model);
  describeInputs(*impl);
  return impl;
}

bool OnnxModel::hasExtension(std::string_view path) {
  return StringRef(path).ends_with_insensitive(".onnx");
}

Result<OnnxModel> OnnxModel::load(const std::string &path) {
  return attempt(path, [&] {
    auto file = readFile(path);
    if (!file)
      throw Error{"cannot read the model: " + file.error().message, file.error().kind};
    return OnnxModel(read(path, path, std::move(*file)));
  });
}

Result<OnnxModel> OnnxModel::parse(std::string_view bytes, const std::string &name) {
  return attempt(name, [&] {
    std::unique_ptr<MemoryBuffer> copy = MemoryBuffer::getMemBufferCopy(bytes);
    if (!copy)
      throw std::bad_alloc();
    return OnnxModel(read(name, std::nullopt, std::move(copy)));
  });
}

const std::vector<OnnxModel::Input> &OnnxModel::inputs() const { return impl->inputs; }

static std::string rankName(const OnnxModel::Input &input) { return input.name + ".rank"; }

/// The sizes of an input that is given `rank` axes where it declares none.
static std::vector<Dim> dimsOf(const OnnxModel::Input &input, size_t rank) {
  std::vector<Dim> dims;
  while (!input.shape && dims.size() < rank)
    dims.emplace_back(input.name + "." + std::to_string(dims.size()));
  return input.shape.value_or(dims);
}

/// Calls `visit` with the name of each size that an argument of `shape` gives, and with that size.
static void forEachSize(const OnnxModel::Input &input, const Shape &shape, auto visit) {
  if (!input.shape)
    visit(rankName(input), std::ssize(shape));
  for (auto [dim, size] : zip(dimsOf(input, shape.size()), shape))
    if (!dim.name.empty())
      visit(dim.name, size);
}

static void checkArgument(const OnnxModel::Input &input, const ArrayView &view,
                          const Bindings &bindings) {
  std::vector<Dim> dims = dimsOf(input, view.shape.size());
  auto fits = [](const Dim &dim, int64_t size) { return dim.size == dynamic || dim.size == size; };
  if (view.dtype != input.dtype || !llvm::equal(dims, view.shape, fits))
    fail(formatv("input '{0}': expected {1} {2}, got {3} {4}", input.name, nameOf(input.dtype),
                 listText(map_to_vector(dims,
                                        [](const Dim &dim) {
                                          return dim.name.empty() ? std::to_string(dim.size)
                                                                  : dim.name;
                                        })),
                 nameOf(view.dtype), listText(view.shape)));
  forEachSize(input, view.shape, [&](const std::string &name, int64_t size) {
    if (auto bound = bindings.sizes.find(name);
        bound != bindings.sizes.end() && bound->second != size)
      fail(formatv("input '{0}': the size '{1}' must be {2}, got {3}", input.name, name,
                   bound->second, size));
  });
}

static void checkBindings(const OnnxModel::Impl &impl, const Bindings &bindings) {
  std::set<std::string> sizes;
  for (const OnnxModel::Input &input : impl.inputs)
    forEachSize(input, Shape(input.shape ? input.shape->size() : WEFT_MAX_RANK),
                [&](const std::string &name, int64_t) { sizes.insert(name); });
  for (const auto &[name, size] : bindings.sizes) {
    if (!sizes.contains(name))
      fail("the model has no size named " + quoted(name) +
           (sizes.empty() ? ": all its sizes are static" : ", only " + join(sizes, ", ")));
    if (size < 0)
      fail("the size " + quoted(name) + " must be 0 or more, got " + Twine(size));
  }
  for (const auto &[name, value] : bindings.values) {
    auto input = std::ranges::find(impl.declared, name, &OnnxModel::Input::name);
    if (input == impl.declared.end())
      fail("the model has no input named " + quoted(name));
    checkArgument(*input, value, bindings);
  }
}

namespace {
/// A Graph, or what it needs.
struct Outcome {
  bool isComplete() const { return needs.sizes.empty() && needs.values.empty(); }
  /// "the graph depends on the value of input 'axes', first in node 'a' (Pad)".
  std::string describeNeeds() const {
    std::vector<std::string> parts;
    parts.reserve(needs.values.size() + needs.sizes.size());
    for (const std::string &name : needs.values)
      parts.push_back("the value of input '" + name + "'");
    for (const std::string &name : needs.sizes)
      parts.push_back("the size '" + name + "'");
    return "the graph depends on " + join(parts, " and ") +
           (node.empty() ? "" : ", first in " + node);
  }

  Graph graph;
  OnnxModel::Needs needs;
  std::string node;
};
} // namespace

/// One for each input of the model's graph. Nothing for a bound one, or one with an initializer.
static std::vector<Value> addInputs(const OnnxModel::Impl &impl, const Bindings &bindings,
                                    Outcome &outcome) {
  Origin origin("the model");
  std::vector<Value> values;
  auto next = impl.inputs.begin();
  for (const OnnxModel::Input &input : impl.declared) {
    Value &value = values.emplace_back();
    if (next == impl.inputs.end() || next->name != input.name)
      continue;
    ++next;
    if (bindings.values.contains(input.name))
      continue;
    auto rank = bindings.sizes.find(rankName(input));
    if (!input.shape && rank == bindings.sizes.end()) {
      outcome.needs.sizes.push_back(rankName(input));
      continue;
    }
    // The builder refuses a rank that is too high.
    std::vector<Dim> dims =
        dimsOf(input, input.shape ? 0 : std::min<int64_t>(rank->second, WEFT_MAX_RANK + 1));
    for (Dim &dim : dims)
      if (auto bound = bindings.sizes.find(dim.name); bound != bindings.sizes.end())
        dim = bound->second;
    value = outcome.graph.input(input.name, input.dtype, dims);
    valueOf(value.tensor);
  }
  return values;
}

static Outcome import(const OnnxModel::Impl &impl, Bindings bindings) {
  checkBindings(impl, bindings);
  // A bound value fixes the sizes that it shares with other inputs.
  for (const OnnxModel::Input &input : impl.inputs)
    if (auto bound = bindings.values.find(input.name); bound != bindings.values.end()) {
      checkArgument(input, bound->second, bindings);
      forEachSize(input, bound->second.shape(),
                  [&](const std::string &name, int64_t size) { bindings.sizes[name] = size; });
    }

  Outcome outcome;
  std::vector<Value> inputs = addInputs(impl, bindings, outcome);
  if (!outcome.isComplete())
    return outcome;
  Importer importer(impl.model, outcome.graph, !bindings.sizes.empty() || !bindings.values.empty());
  for (auto [input, value] : zip_equal(impl.declared, inputs))
    if (auto bound = bindings.values.find(input.name); bound != bindings.values.end()) {
      Origin origin("input '" + input.name + "'");
      value = outcome.graph.constant(bound->second);
    }

  const Body &body = impl.model.graph;
  Origin origin("the model");
  std::vector<Value> outputs = importer.run(body, inputs);
  for (size_t bit : importer.unbound.set_bits())
    (importer.symbols.isValue(bit) ? outcome.needs.values : outcome.needs.sizes)
        .push_back(importer.symbols.nameOf(bit));
  outcome.node = importer.firstUnbound;
  if (!outcome.isComplete())
    return outcome;
  StringSet<> names;
  for (auto [info, value] : zip_equal(body.outputs, outputs))
    outcome.graph.output(claim(names, printable(info.name)),
                         value.asTensor("output " + quoted(info.name)));
  importer.symbols.check();
  return outcome;
}

Result<Graph> OnnxModel::graph(const Bindings &bindings) const {
  return attempt(impl->name, [&] {
    Outcome outcome = import(*impl, bindings);
    if (!outcome.isComplete())
      fail(outcome.describeNeeds() + ": bind each, or give inputs for which to specialise it");
    return outcome.graph;
  });
}

Result<OnnxModel::Needs> OnnxModel::needs(const Bindings &bindings) const {
  return attempt(impl->name, [&] { return import(*impl, bindings).needs; });
}

static bool holdsSame(const ArrayView &view, const Array &bound) {
  if (view.dtype != bound.dtype() || view.shape != bound.shape())
    return false;
  Result<Array> a = denseCopy(view), b = denseCopy(bound);
  return a && b && std::memcmp(a->data(), b->data(), a->elementCount() * bytesOf(a->dtype())) == 0;
}

Result<OnnxModel::Specialization> OnnxModel::specialize(const std::vector<ArrayView> &arguments,
                                                        const Bindings &given) const {
  return attempt(impl->name, [&]() -> Specialization {
    if (arguments.size() != inputs().size())
      fail(formatv("expected {0} inputs, got {1}", inputs().size(), arguments.size()));
    Bindings bindings = given;
    for (;;) {
      for (auto [input, view] : zip_equal(inputs(), arguments)) {
        checkArgument(input, view, bindings);
        if (auto bound = bindings.values.find(input.name);
            bound != bindings.values.end() && !holdsSame(view, bound->second))
          fail("input '" + input.name + "' differs from the value that is bound to it");
      }
      Outcome outcome = import(*impl, bindings);
      if (outcome.isComplete())
        return {outcome.graph, bindings};
      for (auto [input, view] : zip_equal(inputs(), arguments)) {
        forEachSize(input, view.shape, [&](const std::string &name, int64_t size) {
          if (is_contained(outcome.needs.sizes, name))
            bindings.sizes.try_emplace(name, size);
        });
        if (!is_contained(outcome.needs.values, input.name))
          continue;
        // Beyond this, it is the data that decides, and each call would be compiled anew.
        constexpr int64_t mostElements = 1024;
        Result<Array> copy = denseCopy(view);
        if (!copy)
          throw Error{"input '" + input.name + "': " + copy.error().message, copy.error().kind};
        if (copy->elementCount() > mostElements)
          fail(formatv("{0}: a graph is specialised for inputs of {1} elements at most, but '{2}' "
                       "has {3}",
                       outcome.describeNeeds(), mostElements, input.name, copy->elementCount()));
        bindings.values.try_emplace(input.name, *copy);
      }
    }
  });
}

bool OnnxModel::fits(const std::vector<ArrayView> &arguments, const Bindings &bindings) const {
  bool fit = arguments.size() == inputs().size();
  for (auto [input, view] : zip(inputs(), arguments)) {
    forEachSize(input, view.shape, [&](const std::string &name, int64_t size) {
      auto bound = bindings.sizes.find(name);
      fit &= bound == bindings.sizes.end() || bound->second == size;
    });
    auto bound = bindings.values.find(input.name);
    fit = fit && (bound == bindings.values.end() || holdsSame(view, bound->second));
  }
  return fit;
}

} // namespace weft
