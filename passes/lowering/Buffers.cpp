#include "passes/lowering/Buffers.h"

#include "dialects/nest/Ops.h"
#include "dialects/weft/Constants.h"
#include "dialects/weft/DTypes.h"
#include "passes/graph/Places.h"

using namespace mlir;

namespace weft::ir {

// The schedules cast one to the other.
static_assert(std::array{int(Combiner::Add), int(Combiner::Mul), int(Combiner::Max),
                         int(Combiner::Min)} ==
              std::array{int(nest::Combiner::Add), int(nest::Combiner::Mul),
                         int(nest::Combiner::Max), int(nest::Combiner::Min)});

static Type pointerType(Builder &builder) {
  return LLVM::LLVMPointerType::get(builder.getContext());
}

/// A bool takes a byte, and a complex number two elements.
static Type storageType(Type dtype) {
  return dtype.isInteger(1) ? IntegerType::get(dtype.getContext(), 8) : dtype;
}

Index Buffer::offsetOf(ArrayRef<Index> at) const {
  Indices own(at);
  for (auto [index, start] : llvm::zip(own, origin))
    index = index - start;
  return dot(own, strides);
}

Scalar Buffer::load(Builder &builder, ArrayRef<Index> at) const {
  Type stored = storageType(dtype);
  Index offset = offsetOf(at);
  // Nothing that a nest reads changes while it runs, so equal loads can be one.
  auto part = [&](Index position) {
    return builder.pure<nest::LoadOp>(Scalar::partType(stored), base, position.value(builder));
  };
  if (!isa<ComplexType>(dtype))
    return Scalar(builder, stored, part(offset)).to(dtype);
  Value real = part(offset * 2);
  return {builder, dtype, real, part(offset * 2 + 1)};
}

void Buffer::store(Scalar value, ArrayRef<Index> at) const {
  Builder &builder = value.builder();
  auto parts = value.to(storageType(dtype)).parts();
  Index offset = offsetOf(at) * std::ssize(parts);
  for (auto [number, part] : llvm::enumerate(parts))
    nest::StoreOp::create(builder, part, base,
                          (offset + static_cast<int64_t>(number)).value(builder));
}

void Buffer::accumulate(Combiner combiner, Scalar value, ArrayRef<Index> at) const {
  Builder &builder = value.builder();
  auto complex = dyn_cast<ComplexType>(dtype);
  // The parts of a product do not accumulate apart.
  if (complex && combiner == Combiner::Mul) {
    cast<nest::ForEachOp>(builder.getBlock()->getParentOp()).setScalar(true);
    return store(load(builder, at) * value, at);
  }
  auto parts = value.parts();
  Index offset = offsetOf(at) * std::ssize(parts);
  for (auto [number, part] : llvm::enumerate(parts))
    nest::AccumulateOp::create(builder, static_cast<nest::Combiner>(combiner), part, base,
                               (offset + static_cast<int64_t>(number)).value(builder),
                               complex ? complex.getElementType() : dtype);
}

Value advance(Builder &builder, Value pointer, Index bytes) {
  if (bytes.is(0))
    return pointer;
  Value offset = builder.pure<arith::IndexCastOp>(builder.getI64Type(), bytes.value(builder));
  return builder.pure<LLVM::GEPOp>(pointer.getType(), builder.getI8Type(), pointer,
                                   ValueRange(offset));
}

Buffer parameterBuffer(Builder &builder, Value tensor, ArrayRef<Index> shape, bool isInput,
                       int64_t number) {
  nest::Memory memory = isInput ? nest::Memory::Input : nest::Memory::Output;
  LayoutAttr layout = layoutOf(tensor);
  Indices strides = denseStrides(shape, layout.getOrder());
  if (layout.getPacking() != Packing::Dense)
    for (int64_t axis : layout.getOrder())
      if (layout.getPacking() == Packing::Strided || axis != layout.getOrder().back())
        strides[axis] = {
            builder, builder.pure<nest::StrideOp>(builder.getIndexType(), memory, number, axis)};
  auto address = nest::AddressOp::create(builder, pointerType(builder), memory, number);
  if (layout.getPacking() != Packing::Dense && placeOfStored(tensor) != host)
    address->setAttr(unalignedAttribute, builder.getUnitAttr());
  return {builder.intern(address), getElementTypeOrSelf(tensor), strides};
}

static std::pair<nest::Memory, int64_t> memoryOf(Home home, Place place) {
  if (place == host)
    return {home == Home::Arena ? nest::Memory::Arena : nest::Memory::Constants, 0};
  return {home == Home::Arena ? nest::Memory::GpuArena : nest::Memory::GpuConstants, place};
}

static Value startOf(Builder &builder, Home home, Place place) {
  auto [memory, number] = memoryOf(home, place);
  return builder.pure<nest::AddressOp>(pointerType(builder), memory, number);
}

static void reserve(Builder &builder, Home home, Place place, Index bytes) {
  auto [memory, number] = memoryOf(home, place);
  if (!bytes.is(0))
    nest::ReserveOp::create(builder, memory, number, bytes.value(builder));
}

Buffers::Buffers(func::FuncOp graph, Shapes &shapes) : shapes(shapes), builder(*shapes.builder()) {
  for (BlockArgument argument : graph.getArguments())
    buffers[argument] = parameterBuffer(builder, argument, shapes.of(argument), /*isInput=*/true,
                                        argument.getArgNumber());
  for (auto [number, value] : llvm::enumerate(graph.front().getTerminator()->getOperands())) {
    buffers[value] = parameterBuffer(builder, value, shapes.of(value), /*isInput=*/false,
                                     static_cast<int64_t>(number));
    nest::ReserveOp::create(builder, nest::Memory::Output, number,
                            valuesOf(builder, shapes.of(value)));
  }
  for (auto [number, constant] : llvm::enumerate(graph.getOps<ConstantOp>()))
    addConstant(constant, static_cast<int64_t>(number));
  graph.walk([&](CheckOp check) { checks.try_emplace(check, checks.size(), Value()); });
  SmallVector<Place> places = gpusOf(graph);
  places.push_back(host);
  for (Place place : places) {
    reserve(builder, Home::Constants, place, addSlots(graph, Home::Constants, place));
    Index used = addSlots(graph, Home::Arena, place);
    arenas[place] = {used, checks.empty() ? used : roundUp(used + flagBytes(), WEFT_ALIGNMENT), 0};
  }
  graph.walk([&](CheckOp check) {
    Place place = cast<KernelOp>(check->getParentOp()).place();
    checks[check].second = advance(builder, flags(place), flagNumber(check));
  });
}

Value Buffers::flags(Place place) const {
  return advance(builder, startOf(builder, Home::Arena, place), arenas.at(place).flagsStart);
}

Value Buffers::workspace(Index bytes, Place place) {
  Arena &arena = arenas.at(place);
  arena.workspaceBytes = arena.workspaceBytes.is(0) ? bytes : max(arena.workspaceBytes, bytes);
  return advance(builder, startOf(builder, Home::Arena, place), arena.workspaceStart);
}

void Buffers::reserveArenas() {
  for (const auto &[place, arena] : arenas)
    reserve(builder, Home::Arena, place, arena.workspaceStart + arena.workspaceBytes);
}

const Buffer *Buffers::find(Value tensor) const {
  auto found = buffers.find(tensor);
  return found == buffers.end() ? nullptr : &found->second;
}

std::optional<Buffer> Buffers::findView(Value tensor) const {
  if (const Buffer *buffer = find(tensor)) {
    Buffer whole{buffer->base, buffer->dtype, buffer->strides};
    if (!buffer->origin.empty())
      whole.base = advance(builder, whole.base,
                           (0 - dot(buffer->origin, whole.strides)) * bytesOf(whole.dtype));
    return whole;
  }
  Operation *op = tensor.getDefiningOp();
  std::optional<Buffer> view =
      isa<TransposeOp, ReshapeOp>(op) ? findView(op->getOperand(0)) : std::nullopt;
  if (!view)
    return std::nullopt;
  Indices from = shapes.of(op->getOperand(0)), to = shapes.of(tensor), strides(to.size());
  if (auto axes = cast<MapOp>(op).footprint(op->getOpOperand(0), shapes).axes) {
    for (auto [axis, stride] : llvm::zip_equal(*axes, view->strides))
      if (axis >= 0)
        strides[axis] = stride;
  } else {
    for (auto [size, own, dense] : llvm::zip_equal(from, view->strides, rowMajorStrides(from)))
      if (!size.is(1) && !own.sameAs(dense))
        return std::nullopt;
    strides = rowMajorStrides(to);
  }
  view->strides = strides;
  return view;
}

void Buffers::add(Value tensor, Value base, Indices strides) {
  buffers[tensor] = {base, getElementTypeOrSelf(tensor), std::move(strides)};
}

void Buffers::addConstant(ConstantOp constant, int64_t number) {
  if (!constant.isInMemory())
    return;
  auto module = constant->getParentOfType<ModuleOp>();
  OpBuilder atModule(constant->getParentOp());
  LLVM::GlobalOp global;
  if (DenseResourceElementsAttr resource = constant.resource()) {
    global = module.lookupSymbol<LLVM::GlobalOp>(symbolOf(resource));
    if (!global)
      global = LLVM::GlobalOp::create(atModule, constant.getLoc(), builder.getI8Type(),
                                      /*isConstant=*/true, LLVM::Linkage::External,
                                      symbolOf(resource), Attribute());
  } else {
    auto elements = cast<DenseElementsAttr>(constant.getValue());
    std::string bytes;
    if (elements.getElementType().isInteger(1))
      llvm::append_range(bytes, elements.getValues<bool>());
    else
      llvm::append_range(bytes, elements.getRawData());
    global = LLVM::GlobalOp::create(
        atModule, constant.getLoc(), LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Private, "constant" + std::to_string(number),
        builder.getStringAttr(bytes), WEFT_ALIGNMENT);
  }
  add(constant, LLVM::AddressOfOp::create(builder, global),
      denseStrides(shapes.of(constant), layoutOf(constant).getOrder()));
}

Index Buffers::addSlots(func::FuncOp graph, Home home, Place place) {
  auto tenants = llvm::filter_to_vector(graph.getOps<KernelOp>(), [&](KernelOp kernel) {
    return kernel.getHome() == home && kernel.place() == place;
  });
  std::map<uint64_t, Index> bytes;
  for (KernelOp kernel : tenants) {
    Index needed = product(shapes.of(kernel)) * bytesOf(kernel.getType().getElementType());
    auto [slot, isNew] = bytes.try_emplace(kernel.getSlot().value_or(0), needed);
    slot->second = max(slot->second, needed);
  }
  std::map<uint64_t, Value> bases;
  Index total = 0;
  for (auto [slot, size] : bytes) {
    bases[slot] = advance(builder, startOf(builder, home, place), total);
    total = total + roundUp(size, WEFT_ALIGNMENT);
  }
  for (KernelOp kernel : tenants)
    add(kernel, bases[kernel.getSlot().value_or(0)],
        denseStrides(shapes.of(kernel), kernel.getLayout().getOrder()));
  return total;
}

} // namespace weft::ir
