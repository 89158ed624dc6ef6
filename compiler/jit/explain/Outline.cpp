#include "compiler/jit/explain/Outline.h"

#include "dialects/weft/DTypes.h"
#include "dialects/weft/ShapeRule.h"
#include "passes/graph/Places.h"
#include "weft/Array.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace weft {

using Bytes = Outline::Bytes;
using Step = Outline::Step;

void Bytes::add(Bytes more) {
  count = count && more.count ? std::optional(*count + *more.count) : std::nullopt;
}

std::string Bytes::text() const {
  return count ? llvm::formatv("{0:N} bytes", *count).str() : "a size known at run time";
}

namespace {
class Outliner {
public:
  explicit Outliner(func::FuncOp graph) : graph(graph), shapes(graph) {}
  Outline run();

private:
  Bytes bytesOf(Value tensor);
  std::string describe(Value tensor);
  size_t numberOf(Value stored);
  std::string fateOf(Operation *op, StringRef name);
  void addOp(Step &step, Operation *op, StringRef name);
  void addKernels(Step &step, ArrayRef<ir::KernelOp> unit);
  void addCopy(Step &step, ir::KernelOp kernel);
  void connect(Step &step, ArrayRef<ir::KernelOp> unit);

  func::FuncOp graph;
  ir::Shapes shapes;
  Outline outline;
  DenseMap<Value, size_t> numbers;
  /// A map may be inlined into several kernels, and saves its bytes once.
  DenseSet<std::pair<StringRef, Location>> counted;
};
} // namespace

static bool isPart(Operation *op) { return !ir::wholeName(op->getLoc()).empty(); }

/// The user's op that `op` is, or is a part of.
static std::pair<StringRef, Location> originOf(Operation *op) {
  return {ir::userName(op), op->getLoc()};
}

Bytes Outliner::bytesOf(Value tensor) {
  return {(ir::product(shapes.of(tensor)) * ir::bytesOf(getElementTypeOrSelf(tensor))).constant()};
}

std::string Outliner::describe(Value tensor) {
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

size_t Outliner::numberOf(Value stored) {
  auto [place, isNew] = numbers.try_emplace(stored, outline.tensors.size());
  if (auto kernel = stored.getDefiningOp<ir::KernelOp>(); isNew)
    outline.tensors.push_back(describe(kernel ? kernel.root() : stored));
  return place->second;
}

/// Also counts its bytes.
std::string Outliner::fateOf(Operation *op, StringRef name) {
  auto kernel = cast<ir::KernelOp>(op->getParentOp());
  Value result = op->getResult(0);
  if (isStored(op) && kernel.getHome() == ir::Home::Arena) {
    outline.stored.add(bytesOf(result));
    ++outline.intermediates;
    return "stored intermediate: " + kernel.getReason().str();
  }
  if (isStored(op))
    return "stored: " + kernel.getReason().str();
  if (op->hasTrait<ir::View>() && name == op->getName().stripDialect())
    return "a view";
  if (!kernel.getConstant() && counted.insert(originOf(op)).second)
    outline.saved.add(bytesOf(result));
  return result == kernel.root() ? "kept in cache a tile at a time" : "never stored";
}

void Outliner::addOp(Step &step, Operation *op, StringRef name) {
  Value result = op->getResult(0);
  step.details.push_back(ir::prefixFor(op->getLoc()) + name.str() + " -> " + describe(result) +
                         ", " + bytesOf(result).text() + ", " + fateOf(op, name));
}

static bool feedsWinograd(ir::KernelOp kernel) {
  return llvm::any_of(kernel->getUsers(), [&](Operation *user) {
    auto conv = dyn_cast<ir::PackedConvOp>(user);
    return conv && conv.getTransformed() == kernel->getResult(0);
  });
}

void Outliner::addKernels(Step &step, ArrayRef<ir::KernelOp> unit) {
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
  if (feedsWinograd(unit.back()))
    names.back() = "transform the filter of " + names.back();

  step.summary.assign(names.begin(), names.end());
  if (unit.size() > 1)
    step.summary.erase(llvm::unique(step.summary), step.summary.end());
  if (outline.usesGpu)
    step.device = ir::nameOf(ir::KernelOp(unit.front()).place());
  for (auto [op, name] : llvm::zip_equal(ops, names))
    addOp(step, op, name);
  for (ir::KernelOp kernel : unit)
    for (ir::PackedConvOp conv : kernel.getBody()->getOps<ir::PackedConvOp>())
      if (conv.getPairs())
        step.details.emplace_back("by bf16 dot products");
      else if (conv.getTransformed())
        step.details.push_back(llvm::formatv("by Winograd's algorithm, F({0:$[x]}, {1:$[x]})",
                                             llvm::iterator_range(conv.getOutputs().value()),
                                             llvm::iterator_range(conv.getTaps().value())));
}

void Outliner::addCopy(Step &step, ir::KernelOp kernel) {
  auto transfer = kernel.root().getDefiningOp<ir::TransferOp>();
  step.summary = {ir::nameOf(ir::placeOfStored(transfer.getInput())) + " to " +
                  ir::nameOf(kernel.place())};
  if (transfer.getNonBlocking())
    step.summary.emplace_back("non-blocking");
  addOp(step, transfer, originOf(transfer).first);
  if (!kernel.getConstant())
    outline.copied.add(bytesOf(transfer));
}

void Outliner::connect(Step &step, ArrayRef<ir::KernelOp> unit) {
  for (ir::KernelOp kernel : unit) {
    for (Value input : kernel.inputs())
      if (numbers.contains(input) && !step.writes.contains(numberOf(input)))
        step.reads.insert(numberOf(input));
    if (kernel.getHome() != ir::Home::Tile)
      step.writes.insert(numberOf(kernel));
  }
}

Outline Outliner::run() {
  outline.usesGpu = !ir::gpusOf(graph).empty();
  for (BlockArgument input : graph.getArguments())
    outline.inputs.push_back({ir::inputName(graph, input.getArgNumber()), numberOf(input)});
  for (auto &unit : ir::unitsOf(graph)) {
    ir::KernelOp first = unit.front();
    bool isCopy = isa<ir::TransferOp>(first.root().getDefiningOp());
    Step step = first.getConstant()
                    ? Step{Step::Kind::SetUp, "set-up " + std::to_string(++outline.setUps)}
                : isCopy ? Step{Step::Kind::Copy, "copy " + std::to_string(++outline.copies)}
                         : Step{Step::Kind::Kernel, "kernel " + std::to_string(++outline.kernels)};
    if (isCopy)
      addCopy(step, first);
    else
      addKernels(step, unit);
    connect(step, unit);
    outline.steps.push_back(std::move(step));
  }
  for (auto [number, output] : llvm::enumerate(graph.front().getTerminator()->getOperands()))
    outline.outputs.push_back({ir::outputName(graph, number), numberOf(output)});
  return std::move(outline);
}

Outline Outline::of(func::FuncOp graph) { return Outliner(graph).run(); }

} // namespace weft
