#include "compiler/aot/Programs.h"

#include "compiler/aot/FoldConstants.h"
#include "compiler/graph/Snapshot.h"
#include "compiler/jit/CodeGenerator.h"
#include "compiler/support/ForkGate.h"
#include "compiler/support/Workers.h"
#include "dialects/weft/DTypes.h"
#include "dialects/weft/ParameterEdits.h"
#include "passes/lowering/Signature.h"

#include "llvm/Support/Path.h"

#include <mutex>

using namespace mlir;

namespace weft {

using Stage = Compilation::Stage;

/// A C caller has no strides to read, and the messages in the code may not show this machine's
/// folders.
static void makePortable(func::FuncOp graph) {
  ir::ParameterEdits edits(graph);
  for (auto [output, type] : llvm::zip_equal(edits.outputs, graph.getResultTypes())) {
    ir::Order order = ir::Order::rowMajor(cast<ShapedType>(type).getRank());
    if (!output.get(ir::layoutAttribute))
      output.set(ir::layoutAttribute,
                 ir::LayoutAttr::get(graph.getContext(), order.axes, ir::Packing::Dense));
  }
  edits.apply();
  AttrTypeReplacer replacer;
  replacer.addReplacement([](FileLineColLoc place) {
    // With no line, it names a model's node.
    StringRef file = place.getLine() == 0 ? place.getFilename().getValue()
                                          : llvm::sys::path::filename(place.getFilename());
    return FileLineColLoc::get(place.getContext(), file, place.getLine(), place.getColumn());
  });
  replacer.recursivelyReplaceElementsIn(graph, /*replaceAttrs=*/false, /*replaceLocs=*/true);
}

static std::vector<Parameter> describe(ArrayRef<ir::Signature::Entry> entries) {
  std::vector<Parameter> parameters;
  for (const ir::Signature::Entry &entry : entries) {
    if (entry.isMask)
      parameters.back().role = Parameter::Role::Data;
    Shape shape(entry.type.getShape());
    llvm::replace(shape, ShapedType::kDynamic, dynamic);
    ArrayRef<int64_t> order = entry.layout.getOrder();
    parameters.push_back(
        {entry.name.str(),
         static_cast<DType>(ir::dtypeOf(entry.type.getElementType()).value_or(WEFT_BOOL)),
         shape,
         {order.begin(), order.end()},
         entry.isMask ? Parameter::Role::Mask : Parameter::Role::Plain,
         Device(ir::nameOf(entry.place))});
  }
  return parameters;
}

namespace {
/// Gives equal data one symbol, whichever programs use it.
class SharedData {
public:
  SharedData(std::string prefix, std::shared_ptr<const void> owner)
      : prefix(std::move(prefix)), owner(std::move(owner)) {}

  /// In an order that does not depend on the threads.
  void addConstantsOf(func::FuncOp graph) {
    for (ir::ConstantOp constant : graph.getOps<ir::ConstantOp>()) {
      if (!constant.resource())
        continue;
      ArrayRef<char> bytes = constant.resource().getData();
      auto [byPlace, isNewPlace] = numbersByPlace.try_emplace(placeOf(bytes));
      if (!isNewPlace)
        continue;
      auto [byContents, isNew] = numbersByContents.try_emplace(bytes, all.size());
      if (isNew)
        all.push_back({prefix + std::to_string(all.size()), bytes, owner});
      byPlace->second = byContents->second;
    }
  }
  std::string symbolOf(ArrayRef<char> bytes) const {
    return all[numbersByPlace.at(placeOf(bytes))].symbol;
  }

  std::vector<LinkedData> all;

private:
  using Place = std::pair<const char *, size_t>;
  static Place placeOf(ArrayRef<char> bytes) { return {bytes.data(), bytes.size()}; }

  std::string prefix;
  std::shared_ptr<const void> owner;
  DenseMap<Place, size_t> numbersByPlace;
  DenseMap<ArrayRef<char>, size_t> numbersByContents;
};

class Progress {
public:
  explicit Progress(const ProgressReport &report) : report(report) {}
  void add(double share) {
    // `report` is the host's code.
    ForkGate::Open open;
    std::lock_guard lock(mutex);
    done += share;
    if (report)
      report(std::lround(done * total), total);
  }

private:
  static constexpr int64_t total = 1000;
  const ProgressReport &report;
  std::mutex mutex;
  double done = 0;
};
} // namespace

/// Runs `step` for each number before `count`, and gives the first error in that order.
static Status forEachInParallel(size_t count, function_ref<Status(size_t)> step) {
  std::vector<Status> statuses(count);
  runInParallel(count, [&](size_t number) { statuses[number] = step(number); });
  auto failure = llvm::find_if(statuses, std::logical_not());
  return failure == statuses.end() ? Status() : *failure;
}

Result<Programs> compilePrograms(const Graph &graph, const CompileOptions &options,
                                 ArrayRef<ProgramRequest> requests, const std::string &dataPrefix,
                                 const ProgressReport &report) {
  constexpr double foldingShare = 0.2, passesShare = 0.3, codeShare = 0.5;
  Result<Snapshot> taken = snapshot(graph);
  if (!taken)
    return taken.error();
  size_t count = requests.size();
  Progress progress(report);

  std::vector<std::unique_ptr<Compilation>> compilations(count);
  Status status = forEachInParallel(count, [&](size_t number) -> Status {
    CompileOptions own = options;
    own.target = requests[number].target;
    auto compilation = Compilation::run(*taken, own, {}, Stage::Graph);
    if (!compilation)
      return compilation.error();
    compilations[number] = *std::move(compilation);
    makePortable(compilations[number]->graph());
    return compilations[number]->advanceTo(Stage::Fusion);
  });
  if (!status)
    return status.error();

  Result<std::vector<Array>> folded =
      foldConstants(llvm::map_to_vector(compilations, [](const auto &own) { return own.get(); }));
  if (!folded)
    return folded.error();
  SharedData data(dataPrefix,
                  std::make_shared<std::pair<std::vector<Array>, Snapshot>>(*folded, *taken));
  for (const auto &compilation : compilations)
    data.addConstantsOf(compilation->graph());
  progress.add(foldingShare);

  std::vector<ObjectCode> codes(count);
  auto symbolOf = [&](ArrayRef<char> bytes) { return data.symbolOf(bytes); };
  auto advance = [&](double share) { progress.add(share / static_cast<double>(count)); };
  status = forEachInParallel(count, [&](size_t number) -> Status {
    if (Status lowered = compilations[number]->advanceTo(Stage::Llvm); !lowered)
      return lowered;
    advance(passesShare);
    Result<ObjectCode> code =
        CodeGenerator(*compilations[number])
            .objects({.program = requests[number].symbol, .isHidden = true, .data = symbolOf},
                     [&](double share) { advance(share * codeShare); });
    if (!code)
      return code.error();
    codes[number] = *std::move(code);
    return {};
  });
  if (!status)
    return status.error();

  Programs programs;
  for (ObjectCode &code : codes)
    llvm::move(code.files, std::back_inserter(programs.objects));
  programs.data = std::move(data.all);
  ir::Signature signature = ir::readSignature(compilations.front()->module());
  programs.usesGpu = !ir::readGpus(compilations.front()->module()).empty();
  programs.inputs = describe(signature.inputs);
  programs.outputs = describe(signature.outputs);
  return programs;
}

} // namespace weft
