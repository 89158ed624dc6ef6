// Describes a fused graph in the user's own ops.

#include "compiler/graph/Snapshot.h"
#include "compiler/jit/Compilation.h"
#include "compiler/jit/ExecutableImpl.h"
#include "dialects/weft/DTypes.h"
#include "passes/graph/Places.h"
#include "weft/Graph.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace mlir;

namespace weft {

namespace {
/// A number of bytes, which is unknown if it depends on a dynamic size.
struct Bytes {
  void add(Bytes more) {
    count = count && more.count ? std::optional(*count + *more.count) : std::nullopt;
  }
  std::string text() const {
    return count ? llvm::formatv("{0:N} bytes", *count).str() : "a size known at run time";
  }
  std::optional<int64_t> count = 0;
};

class Explainer {
public:
  explicit Explainer(func::FuncOp graph) : graph(graph), shapes(graph), stream(text) {}
  std::string run();

private:
  Bytes bytesOf(Value tensor);
  std::string describe(Value tensor);
  void explainOp(Operation *op, StringRef name, ir::KernelOp kernel);
  void explainUnit(ArrayRef<ir::KernelOp> unit, const Twine &heading);
  void explainCopy(ir::KernelOp kernel, const Twine &heading);

  func::FuncOp graph;
  ir::Shapes shapes;
  std::string text;
  llvm::raw_string_ostream stream;
  /// A map may be inlined into several kernels, and saves its bytes once.
  DenseSet<std::pair<StringRef, Location>> counted;
  Bytes saved, stored, copied;
  int intermediates = 0;
  bool usesGpu = false;
};
} // namespace

static bool isPart(Operation *op) { return !ir::wholeName(op->getLoc()).empty(); }

/// The user's op that `op` is, or is a part of.
static std::pair<StringRef, Location> originOf(Operation *op) {
  return {ir::userName(op), op->getLoc()};
}

Bytes Explainer::bytesOf(Value tensor) {
  return {(ir::product(shapes.of(tensor)) * ir::bytesOf(getElementTypeOrSelf(tensor))).constant()};
}

std::string Explainer::describe(Value tensor) {
  auto sizes = llvm::map_to_vector(shapes.of(tensor), [](ir::Index size) {
    return size.constant() ? std::to_string(size.constant().value_or(0)) : "?";
  });
  auto dtype = static_cast<DType>(ir::dtypeOf(getElementTypeOrSelf(tensor)).value_or(WEFT_BOOL));
  return std::string(nameOf(dtype)) + "[" + llvm::join(sizes, ", ") + "]";
}

/// Whether the op's result outlives the kernels that run with its own.
static bool isStored(Operation *op) {
  auto kernel = cast<ir::KernelOp>(op->getParentOp());
  return op->getResult(0) == kernel.root() && kernel.getHome() != ir::Home::Tile;
}

void Explainer::explainOp(Operation *op, StringRef name, ir::KernelOp kernel) {
  Value result = op->getResult(0);
  stream << "  " << ir::prefixFor(op->getLoc()) << name << " -> " << describe(result) << ", "
         << bytesOf(result).text();
  if (isStored(op) && kernel.getHome() == ir::Home::Arena) {
    stream << ", stored intermediate: " << kernel.getReason() << "\n";
    stored.add(bytesOf(result));
    ++intermediates;
  } else if (isStored(op)) {
    stream << ", stored: " << kernel.getReason() << "\n";
  } else if (op->hasTrait<ir::View>() && name == op->getName().stripDialect()) {
    stream << ", a view\n";
  } else {
    stream << (result == kernel.root() ? ", kept in cache a tile at a time\n" : ", never stored\n");
    if (!kernel.getConstant() && counted.insert(originOf(op)).second)
      saved.add(bytesOf(result));
  }
}

void Explainer::explainUnit(ArrayRef<ir::KernelOp> unit, const Twine &heading) {
  // Of the parts of one op, the last stands for it, and any that is stored is shown too.
  SmallVector<Operation *> ops;
  DenseSet<std::pair<StringRef, Location>> seen;
  for (ir::KernelOp kernel : llvm::reverse(unit)) {
    DenseSet<std::pair<StringRef, Location>> later = seen;
    for (Operation &op : llvm::reverse(kernel.getBody()->without_terminator()))
      if (seen.insert(originOf(&op)).second || isStored(&op) ||
          (!isPart(&op) && !later.contains(originOf(&op))))
        ops.insert(ops.begin(), &op);
  }
  auto names = llvm::map_to_vector(ops, [](Operation *op) { return originOf(op).first.str(); });
  if (isa<ir::PackFilterOp, ir::PackTilesOp>(ops.back()))
    names.back() =
        names.back() == "conv" ? "pack the filter of conv" : "pack an operand of " + names.back();

  auto title = names;
  if (unit.size() > 1)
    title.erase(llvm::unique(title), title.end());
  stream << heading << ": " << llvm::join(title, ", ");
  if (usesGpu)
    stream << " (on " << ir::nameOf(ir::KernelOp(unit.front()).place()) << ")";
  stream << "\n";
  for (auto [op, name] : llvm::zip_equal(ops, names))
    explainOp(op, name, cast<ir::KernelOp>(op->getParentOp()));
}

void Explainer::explainCopy(ir::KernelOp kernel, const Twine &heading) {
  auto transfer = kernel.root().getDefiningOp<ir::TransferOp>();
  stream << heading << ": " << ir::nameOf(ir::placeOfStored(transfer.getInput())) << " to "
         << ir::nameOf(kernel.place()) << (transfer.getNonBlocking() ? ", non-blocking" : "")
         << "\n";
  explainOp(transfer, originOf(transfer).first, kernel);
  if (!kernel.getConstant())
    copied.add(bytesOf(transfer));
}

std::string Explainer::run() {
  auto isCopy = [](ir::KernelOp kernel) {
    return isa<ir::TransferOp>(kernel.root().getDefiningOp());
  };
  usesGpu = !ir::gpusOf(graph).empty();
  int kernels = 0, setUps = 0, copies = 0;
  for (auto &unit : ir::unitsOf(graph)) {
    ir::KernelOp first = unit.front();
    std::string heading = first.getConstant() ? "set-up " + std::to_string(++setUps)
                          : isCopy(first)     ? "copy " + std::to_string(++copies)
                                              : "kernel " + std::to_string(++kernels);
    if (isCopy(first))
      explainCopy(first, heading);
    else
      explainUnit(unit, heading);
  }
  stream << "kernels: " << kernels << "\n";
  if (usesGpu)
    stream << "copies between devices: " << copies << " (" << copied.text() << ")\n";
  if (setUps > 0)
    stream << "set-up, run once before the first call: " << setUps << "\n";
  stream << "stored intermediates: " << intermediates << " (" << stored.text() << ")\n"
         << "saved by fusion: " << saved.text() << "\n";
  return text;
}

template <typename T>
static T read(const void *data, int64_t offset) {
  T value;
  std::memcpy(&value, static_cast<const char *>(data) + offset * int64_t{sizeof(T)}, sizeof(T));
  return value;
}

static TypedAttr valueOf(ir::ItemOp item, const weft_tensor &tensor) {
  int64_t offset = 0;
  for (auto [axis, index] : llvm::enumerate(item.getPosition()))
    offset += index * tensor.strides[axis];
  if (item.getType().isIndex())
    return IntegerAttr::get(item.getType(), tensor.dtype == WEFT_I32
                                                ? read<int32_t>(tensor.data, offset)
                                                : read<int64_t>(tensor.data, offset));
  return FloatAttr::get(item.getType(), tensor.dtype == WEFT_F32
                                            ? read<float>(tensor.data, offset)
                                            : read<double>(tensor.data, offset));
}

/// Puts one call's sizes into a graph that was fused without them.
static void bindSizes(func::FuncOp graph, ArrayRef<weft_tensor> inputs) {
  for (auto [argument, tensor] : llvm::zip_equal(graph.getArguments(), inputs))
    argument.setType(
        RankedTensorType::get(ArrayRef(tensor.sizes, tensor.rank), getElementTypeOrSelf(argument)));
  for (ir::ItemOp item : graph.getOps<ir::ItemOp>()) {
    OpBuilder builder(item);
    const weft_tensor &tensor = inputs[cast<BlockArgument>(item.getInput()).getArgNumber()];
    item.replaceAllUsesWith(
        arith::ConstantOp::create(builder, item.getLoc(), valueOf(item, tensor)).getResult());
  }
}

/// Only compiled code can check the inputs. It has to run here, with or without a driver, and it
/// reads no element but those that `weft.item` names.
static Result<Executable::Impl::Call> checkOnCpu(const Graph &graph, func::FuncOp fused, bool fuse,
                                                 std::vector<ArrayView> inputs) {
  Result<Graph> portable = graph.withoutDevices();
  Result<Executable> executable = portable ? compile(*portable, {.fuse = fuse}) : portable.error();
  if (!executable)
    return executable.error();
  for (auto [argument, view] : llvm::zip(fused.getArguments(), inputs))
    if (ir::placeOfStored(argument) != ir::host)
      view.device = {};
  return executable->state().prepare(inputs);
}

Result<std::string> explain(const Graph &graph, const CompileOptions &options,
                            const std::vector<ArrayView> &inputs) {
  auto bytes = snapshot(graph);
  if (!bytes)
    return bytes.error();
  auto compilation = Compilation::run(*bytes, options, {}, Compilation::Stage::Fusion);
  if (!compilation)
    return compilation.error();
  auto fused = [&] { return *(*compilation)->module().getOps<func::FuncOp>().begin(); };
  if (!inputs.empty()) {
    Result<Executable::Impl::Call> call = checkOnCpu(graph, fused(), options.fuse, inputs);
    if (!call)
      return call.error();
    if (llvm::any_of(call->layouts, [](const auto &layout) { return layout.has_value(); }))
      compilation = Compilation::run(*bytes, options, call->layouts, Compilation::Stage::Fusion);
    if (!compilation)
      return compilation.error();
    bindSizes(fused(), call->inputs);
  }
  return Explainer(fused()).run();
}

} // namespace weft
