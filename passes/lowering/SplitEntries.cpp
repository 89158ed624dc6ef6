// Gives the graph's function the form that abi.h describes.

#include "passes/Passes.h"
#include "passes/lowering/Buffers.h"
#include "passes/lowering/Remap.h"
#include "passes/lowering/Signature.h"

#include "weft/abi.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

#include <cstddef>

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_SPLITENTRIES
#include "passes/Passes.h.inc"

/// Each value in a closure or a message's list takes this many bytes.
static constexpr int64_t slotBytes = 8;

namespace {

/// The functions for tasks, of which no two are equal.
class Tasks {
public:
  /// Gives `task`, or erases it and gives an earlier one that is equal.
  func::FuncOp intern(func::FuncOp task);

private:
  DenseMap<size_t, SmallVector<func::FuncOp, 1>> byHash;
};

/// One of the program's entry functions, as it is being filled.
class Entry {
public:
  Entry(func::FuncOp graph, StringRef name, Tasks &tasks);

  /// Copies the graph's scalar arithmetic, and takes the other ops for which `takes` holds.
  void fill(func::FuncOp graph, function_ref<bool(Operation *)> takes);
  /// Replaces each op that speaks to the runtime.
  void lower();

private:
  static func::FuncOp declare(func::FuncOp before, const Twine &name, TypeRange arguments,
                              TypeRange results);
  Value field(Value pointer, size_t offset) { return advance(builder, pointer, offset); }
  Value tensor(nest::Memory memory, uint64_t number);
  ModuleOp module() { return function->getParentOfType<ModuleOp>(); }
  Value gpuMemory(Place gpu, size_t member);
  Value integer(Index value) {
    return builder.pure<arith::IndexCastOp>(builder.getI64Type(), value.value(builder));
  }
  Value placeNumber(uint64_t place) {
    return integer(numberOf(static_cast<Place>(place), module()));
  }
  bool lowerGpuWork(Operation *op);
  Value pack(ValueRange values);
  Value string(StringRef text);
  void callRuntime(size_t function, ValueRange arguments);
  Value lowerQuery(Operation *op);
  void lowerReserve(nest::ReserveOp reserve);
  void lowerRequire(RequireOp require);
  void lowerLaunch(nest::LaunchOp launch);

  Type pointer;
  func::FuncOp function;
  Value call;
  Builder builder;
  Tasks &tasks;
  int symbols = 0;
  Index scratchBytes = 0;
};

} // namespace

func::FuncOp Tasks::intern(func::FuncOp task) {
  auto flags = OperationEquivalence::IgnoreLocations;
  llvm::hash_code hash(0);
  task.getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(
        hash, OperationEquivalence::computeHash(op, OperationEquivalence::ignoreHashValue,
                                                OperationEquivalence::ignoreHashValue, flags));
  });
  auto &candidates = byHash[hash >> 1]; // DenseMap reserves the two largest keys.
  for (func::FuncOp other : candidates) {
    if (OperationEquivalence::isRegionEquivalentTo(&task.getBody(), &other.getBody(), flags)) {
      task.erase();
      return other;
    }
  }
  return candidates.emplace_back(task);
}

static void store(Builder &builder, Value value, Value address) {
  if (value.getType().isIndex())
    value = builder.pure<arith::IndexCastOp>(builder.getI64Type(), value);
  LLVM::StoreOp::create(builder, value, address);
}

static Value load(Builder &builder, Type type, Value address) {
  if (!type.isIndex())
    return LLVM::LoadOp::create(builder, type, address);
  return builder.pure<arith::IndexCastOp>(type, load(builder, builder.getI64Type(), address));
}

func::FuncOp Entry::declare(func::FuncOp before, const Twine &name, TypeRange arguments,
                            TypeRange results) {
  OpBuilder atModule(before);
  auto function = func::FuncOp::create(atModule, before.getLoc(), name.str(),
                                       atModule.getFunctionType(arguments, results));
  function.addEntryBlock();
  return function;
}

Entry::Entry(func::FuncOp graph, StringRef name, Tasks &tasks)
    : pointer(LLVM::LLVMPointerType::get(graph.getContext())),
      function(declare(graph, name, pointer, IntegerType::get(graph.getContext(), 32))),
      call(function.getArgument(0)), builder(graph.getLoc(), function.front()), tasks(tasks) {}

void Entry::fill(func::FuncOp graph, function_ref<bool(Operation *)> takes) {
  builder.setInsertionPointToEnd(&function.front());
  IRMapping mapping;
  auto move = [&](Operation &op) {
    op.moveBefore(&function.front(), function.front().end());
    op.setOperands(llvm::map_to_vector(op.getOperands(),
                                       [&](Value own) { return mapping.lookupOrDefault(own); }));
    remapInRegions(&op, mapping);
  };
  for (Operation &op : llvm::make_early_inc_range(graph.front().without_terminator())) {
    if (op.getNumResults() == 0 && !takes(&op))
      continue;
    if (auto prepare = dyn_cast<nest::PrepareOp>(op))
      for (Operation &inner : llvm::make_early_inc_range(*prepare.getBody()))
        move(inner);
    else if (op.getNumResults() == 0)
      move(op);
    else
      builder.clone(op, mapping);
  }
  func::ReturnOp::create(builder, arith::ConstantIntOp::create(builder, 0, 32).getResult());
  eraseDeadOps(function);
}

Value Entry::tensor(nest::Memory memory, uint64_t number) {
  size_t list =
      memory == nest::Memory::Input ? offsetof(weft_call, inputs) : offsetof(weft_call, outputs);
  return field(load(builder, pointer, field(call, list)), number * sizeof(weft_tensor));
}

Value Entry::gpuMemory(Place gpu, size_t member) {
  return field(load(builder, pointer, field(call, offsetof(weft_call, gpus))),
               numberOf(gpu, module()) * sizeof(weft_gpu_memory) + member);
}

/// The values side by side on the stack.
Value Entry::pack(ValueRange values) {
  Value block;
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&function.front());
    Value count = arith::ConstantIntOp::create(builder, static_cast<int64_t>(values.size()), 64);
    block = LLVM::AllocaOp::create(builder, pointer, builder.getI64Type(), count);
  }
  for (auto [number, value] : llvm::enumerate(values))
    store(builder, value, field(block, number * slotBytes));
  return block;
}

Value Entry::string(StringRef text) {
  std::string name = (function.getName() + ".message" + Twine(symbols++)).str();
  return LLVM::createGlobalString(builder.getLoc(), builder, name, text.str() + '\0',
                                  LLVM::Linkage::Private);
}

void Entry::callRuntime(size_t function, ValueRange arguments) {
  SmallVector<Value> operands = {load(builder, pointer, field(call, function)), call};
  llvm::append_range(operands, arguments);
  auto type =
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(builder.getContext()),
                                  llvm::to_vector(ValueRange(operands).drop_front().getTypes()));
  LLVM::CallOp::create(builder, type, operands);
}

/// Null for any other op than one that asks about the call's memory.
Value Entry::lowerQuery(Operation *op) {
  auto axisOf = [&](auto query, size_t array) {
    Value owner = tensor(query.getMemory(), query.getNumber());
    return load(builder, query.getType(), field(owner, array + query.getAxis() * sizeof(int64_t)));
  };
  if (auto size = dyn_cast<nest::SizeOp>(op))
    return axisOf(size, offsetof(weft_tensor, sizes));
  if (auto stride = dyn_cast<nest::StrideOp>(op))
    return axisOf(stride, offsetof(weft_tensor, strides));
  auto address = dyn_cast<nest::AddressOp>(op);
  if (!address)
    return {};
  if (address.getMemory() == nest::Memory::Arena)
    return load(builder, pointer, field(call, offsetof(weft_call, arena)));
  if (address.getMemory() == nest::Memory::Constants)
    return load(builder, pointer, field(call, offsetof(weft_call, constants)));
  if (address.getMemory() == nest::Memory::GpuArena)
    return load(builder, pointer, gpuMemory(address.getNumber(), offsetof(weft_gpu_memory, arena)));
  if (address.getMemory() == nest::Memory::GpuConstants)
    return load(builder, pointer,
                gpuMemory(address.getNumber(), offsetof(weft_gpu_memory, constants)));
  return load(builder, pointer,
              field(tensor(address.getMemory(), address.getNumber()), offsetof(weft_tensor, data)));
}

void Entry::lowerReserve(nest::ReserveOp reserve) {
  if (reserve.getMemory() == nest::Memory::Output) {
    Value sizes =
        field(tensor(nest::Memory::Output, reserve.getNumber()), offsetof(weft_tensor, sizes));
    for (auto [axis, size] : llvm::enumerate(reserve.getSizes()))
      store(builder, size, field(sizes, axis * sizeof(int64_t)));
    return;
  }
  Index bytes(builder, reserve.getSizes()[0]);
  if (reserve.getMemory() == nest::Memory::Arena) {
    store(builder, bytes.value(builder), field(call, offsetof(weft_call, arena_bytes)));
  } else if (reserve.getMemory() == nest::Memory::Scratch) {
    scratchBytes = max(scratchBytes, bytes);
    store(builder, scratchBytes.value(builder), field(call, offsetof(weft_call, scratch_bytes)));
  } else if (reserve.getMemory() == nest::Memory::GpuArena) {
    store(builder, bytes.value(builder),
          gpuMemory(reserve.getNumber(), offsetof(weft_gpu_memory, arena_bytes)));
  } else {
    Place place =
        reserve.getMemory() == nest::Memory::Constants ? host : placeOf(reserve.getNumber());
    module()->setAttr(constantBytesAttribute(place),
                      builder.getI64IntegerAttr(bytes.constant().value()));
  }
}

void Entry::lowerRequire(RequireOp require) {
  Block *before = require->getBlock();
  Block *after = before->splitBlock(require);
  Block *failure = builder.createBlock(&function.getBody(), function.getBody().end());
  Value message = string(require.getMessage());
  Value count = builder.integer(builder.getI64Type(), std::ssize(require.getValues()));
  callRuntime(offsetof(weft_call, fail), {message, pack(require.getValues()), count});
  func::ReturnOp::create(builder, builder.integer(builder.getI32Type(), 1));
  builder.setInsertionPointToEnd(before);
  cf::CondBranchOp::create(builder, require.getCondition(), after, failure);
}

void Entry::lowerLaunch(nest::LaunchOp launch) {
  func::FuncOp task = declare(function, function.getName() + ".kernel" + Twine(symbols++),
                              {pointer, builder.getIndexType(), pointer}, {});
  Builder inside(launch.getLoc(), task.front());
  SetVector<Value> used;
  getUsedValuesDefinedAbove(launch.getRegion(), used);
  SmallVector<Value> captured;
  IRMapping mapping;
  for (Value value : used) {
    Value own;
    // An address is passed, so that kernels which differ only in their weights are equal.
    if (matchPattern(value, m_Constant()) && value.getType() != pointer) {
      own = inside.clone(*value.getDefiningOp())->getResult(0);
    } else {
      own = load(inside, value.getType(),
                 advance(inside, task.getArgument(0), std::ssize(captured) * slotBytes));
      captured.push_back(value);
    }
    mapping.map(value, own);
  }
  remapInRegions(launch, mapping);
  Block &body = *launch.getBody();
  body.getArgument(0).replaceAllUsesWith(task.getArgument(1));
  body.getArgument(1).replaceAllUsesWith(task.getArgument(2));
  task.front().getOperations().splice(task.front().end(), body.getOperations());
  func::ReturnOp::create(inside);
  task = tasks.intern(task);

  Value address = func::ConstantOp::create(builder, task.getFunctionType(), task.getName());
  address = UnrealizedConversionCastOp::create(builder, pointer, address).getResult(0);
  Value count = integer({builder, launch.getCount()});
  if (auto mark = launch->getAttrOfType<StringAttr>(markAttribute))
    callRuntime(offsetof(weft_call, launch),
                {LLVM::ZeroOp::create(builder, pointer), string(mark), integer(0)});
  callRuntime(offsetof(weft_call, launch), {address, pack(captured), count});
}

/// False for any other op than one that a GPU's stream takes.
bool Entry::lowerGpuWork(Operation *op) {
  if (auto launch = dyn_cast<nest::LaunchGridOp>(op))
    callRuntime(offsetof(weft_call, launch_grid),
                {integer(launch.getKernelAttr().getInt()), pack(launch.getArguments()),
                 integer({builder, launch.getBlocks()})});
  else if (auto copy = dyn_cast<nest::CopyOp>(op))
    callRuntime(offsetof(weft_call, copy),
                {copy.getTo(), placeNumber(copy.getToPlace()), copy.getFrom(),
                 placeNumber(copy.getFromPlace()), integer({builder, copy.getBytes()}),
                 integer(copy.getWaits() ? 1 : 0)});
  else if (auto clear = dyn_cast<nest::ClearOp>(op))
    callRuntime(offsetof(weft_call, clear), {clear.getMemory(), placeNumber(clear.getGpu()),
                                             integer({builder, clear.getBytes()})});
  else
    return false;
  return true;
}

void Entry::lower() {
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return isa<nest::LaunchOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  for (Operation *op : ops) {
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    if (auto launch = dyn_cast<nest::LaunchOp>(op))
      lowerLaunch(launch);
    else if (auto reserve = dyn_cast<nest::ReserveOp>(op))
      lowerReserve(reserve);
    else if (auto require = dyn_cast<RequireOp>(op))
      lowerRequire(require);
    else if (Value answer = lowerQuery(op))
      op->getResult(0).replaceAllUsesWith(answer);
    else if (!lowerGpuWork(op))
      continue;
    op->erase();
  }
}

static bool isForPlan(Operation *op) {
  auto require = dyn_cast<RequireOp>(op);
  return require ? !require.getLate() : isa<nest::ReserveOp>(op);
}
static bool isForPrepare(Operation *op) { return isa<nest::PrepareOp>(op); }
static bool isForRun(Operation *op) { return !isForPlan(op) && !isForPrepare(op); }

namespace {
struct SplitEntries : impl::SplitEntriesBase<SplitEntries> {
  void runOnOperation() override {
    FailureOr<func::FuncOp> graph = onlyFunction(getOperation());
    if (failed(graph))
      return signalPassFailure();
    if (graph->isExternal() || graph->getNumArguments() + graph->getNumResults() != 0) {
      graph->emitOpError("must go through weft-lower-kernels first");
      return signalPassFailure();
    }
    Tasks tasks;
    for (auto [name, takes] :
         {std::pair(prepareFunction, &isForPrepare), std::pair(planFunction, &isForPlan),
          std::pair(runFunction, &isForRun)}) {
      Entry entry(*graph, name, tasks);
      entry.fill(*graph, takes);
      entry.lower();
    }
    graph->erase();
  }
};
} // namespace

} // namespace weft::ir
