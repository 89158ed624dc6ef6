#include "compiler/onnx/Folding.h"

#include "compiler/onnx/Proto.h"
#include "dialects/weft/DTypes.h"

using llvm::ArrayRef;
using llvm::StringRef;
using mlir::Operation;

namespace weft::onnx {

/// The longest list that is followed as sizes, or replaced by a literal.
static constexpr int64_t shortList = 64;
/// The most elements that are interpreted in the hope of a gain, and that are when they must be.
static constexpr double cheap = 4096, mostElements = 0x1p24;

static bool isTensor(mlir::Value value) { return llvm::isa<mlir::ShapedType>(value.getType()); }
static mlir::ShapedType typeOf(mlir::Value value) {
  return llvm::cast<mlir::ShapedType>(value.getType());
}
static DType dtypeIn(mlir::Value value) {
  return static_cast<DType>(*ir::dtypeOf(typeOf(value).getElementType()));
}
static bool isShort(mlir::Value value) {
  return typeOf(value).hasStaticShape() && typeOf(value).getNumElements() <= shortList;
}

/// Visits `root` and the tensors before it that are not done, operands first, with no recursion.
static void visitInOrder(mlir::Value root, llvm::function_ref<bool(mlir::Value)> isDone,
                         llvm::function_ref<void(mlir::Value)> visit) {
  for (std::vector<mlir::Value> stack = {root}; !stack.empty();) {
    mlir::Value value = stack.back();
    size_t height = stack.size();
    if (isDone(value)) {
      stack.pop_back();
      continue;
    }
    if (Operation *op = value.getDefiningOp())
      for (mlir::Value operand : op->getOperands())
        if (isTensor(operand) && !isDone(operand))
          stack.push_back(operand);
    if (stack.size() == height)
      visit(value);
  }
}

const Folding::Facts &Folding::factsOf(mlir::Value root) {
  symbols.check();
  visitInOrder(
      root, [&](mlir::Value value) { return facts.contains(value); },
      [&](mlir::Value value) {
        auto input = llvm::dyn_cast<mlir::BlockArgument>(value);
        Facts found = input ? analyseInput(input) : analyse(value.getDefiningOp());
        facts[value] = std::make_unique<Facts>(std::move(found));
      });
  return *facts[root];
}

Folding::Facts Folding::analyseInput(mlir::BlockArgument input) {
  Facts found{symbols.unknown(input.getArgNumber())};
  if (isShort(input) && (dtypeIn(input) == DType::I32 || dtypeIn(input) == DType::I64)) {
    found.elements.emplace();
    reference::forEachIndex(typeOf(input).getShape(), [&](const reference::Index &index) {
      found.elements->push_back(
          sizeAt(symbols.wrap(input, Tensor()), {index.begin(), index.end()}));
    });
  }
  return found;
}

Folding::Facts Folding::analyse(Operation *op) {
  mlir::Value result = op->getResult(0);
  Facts found{.largest = 1};
  for (const Size &size : symbols.shapeOf(symbols.wrap(result, Tensor())))
    found.largest *= static_cast<double>(size.known().value_or(1));
  for (mlir::Value operand : op->getOperands()) {
    found.unknowns |=
        isTensor(operand) ? facts[operand]->unknowns : symbols.unknownsOfOperand(operand);
    found.largest = std::max(found.largest, isTensor(operand) ? facts[operand]->largest : 0);
  }
  if (found.unknowns.none() || !isShort(result) || !(found.elements = follow(op)))
    return found;

  // It depends on those elements alone that it has kept.
  found.largest = static_cast<double>(found.elements->size());
  found.unknowns.reset();
  for (const Size &size : *found.elements)
    found.unknowns |= symbols.unknownsOf(size);
  if (found.unknowns.none()) {
    const Size *next = found.elements->data();
    frame.tensors[result] = std::make_unique<reference::Tensor>(
        reference::Tensor::generate(dtypeIn(result), typeOf(result).getShape(), [&](auto &) {
          int64_t number = *symbols.simplify(*next++).known();
          return reference::fromNumber(dtypeIn(result), reference::Integer(number));
        }));
  }
  return found;
}

const reference::Tensor &Folding::compute(mlir::Value root) {
  visitInOrder(
      root, [&](mlir::Value value) { return frame.tensors.contains(value); },
      [&](mlir::Value value) {
        Operation *op = value.getDefiningOp();
        for (mlir::Value operand : op->getOperands())
          if (operand.getType().isIndex())
            frame.sizes[operand] = symbols.numberOf(operand);
          else if (!isTensor(operand))
            reference::step(operand.getDefiningOp(), frame);
        if (!reference::step(op, frame))
          throw Error{("the reference interpreter lacks " + op->getName().getStringRef()).str(),
                      Error::Kind::Internal};
        reference::Tensor &result = *frame.tensors[value];
        if (!result.fault.empty())
          fail(result.fault);
        // What rounding might have given instead is of no interest here.
        result = result.map(result.dtype(), [](reference::Element element) {
          element.bound = 0;
          return element;
        });
      });
  return frame[root];
}

const reference::Tensor &Folding::evaluate(const Tensor &x) {
  const Facts &known = factsOf(valueOf(x));
  if (known.unknowns.any())
    throw Unbound{known.unknowns};
  if (known.largest > mostElements)
    fail("an input that decides the graph must be computed from tensors of 2^24 elements at most");
  return compute(valueOf(x));
}

std::optional<Sizes> Folding::elementsOf(mlir::Value value) {
  const Facts &known = factsOf(value);
  if (known.elements || known.unknowns.any() || !isShort(value) || known.largest > cheap ||
      reference::isComplex(dtypeIn(value)))
    return known.elements;
  const reference::Tensor &constant = compute(value);
  Sizes elements;
  for (int64_t offset = 0; offset < constant.count(); ++offset) {
    reference::Element element = constant[offset];
    bool isWhole = std::trunc(element.real) == element.real && std::abs(element.real) < 0x1p53 &&
                   (element.real != 0 || !std::signbit(element.real));
    if (isFloat(constant.dtype()) ? !isWhole : element.integer > INT64_MAX)
      return std::nullopt;
    elements.emplace_back(isFloat(constant.dtype()) ? static_cast<int64_t>(element.real)
                                                    : static_cast<int64_t>(element.integer));
  }
  return elements;
}

/// Numbers the elements of the operands, and lets the interpreter move the numbers.
std::optional<Sizes> Folding::followMove(Operation *op) {
  reference::Frame numbered;
  Sizes all;
  for (mlir::Value operand : op->getOperands()) {
    std::optional<Sizes> elements = isTensor(operand) ? elementsOf(operand) : std::nullopt;
    if (operand.getType().isIndex() && symbols.unknownsOfOperand(operand).none()) {
      numbered.sizes[operand] = symbols.numberOf(operand);
      continue;
    }
    bool isMoved = llvm::isa<ir::ConcatOp>(op) || numbered.tensors.empty();
    if (!elements || (!isMoved && facts[operand]->unknowns.any()))
      return std::nullopt;
    reference::Integer next = all.size();
    auto number = [&](auto &) { return reference::fromNumber(DType::I64, next++); };
    numbered.tensors[operand] = std::make_unique<reference::Tensor>(
        isMoved ? reference::Tensor::generate(DType::I64, typeOf(operand).getShape(), number)
                : compute(operand));
    llvm::append_range(all, *elements);
  }
  if (!reference::step(op, numbered) || !numbered[op->getResult(0)].fault.empty())
    return std::nullopt;
  const reference::Tensor &moved = numbered[op->getResult(0)];
  Sizes elements;
  for (int64_t offset = 0; offset < moved.count(); ++offset)
    elements.push_back(all[static_cast<size_t>(moved[offset].integer)]);
  return elements;
}

std::optional<Sizes> Folding::follow(Operation *op) {
  mlir::Value result = op->getResult(0);
  if (llvm::isa<ir::FromSizeOp>(op))
    return Sizes{symbols.simplify(symbols.wrap(op->getOperand(0), Size(0)))};
  if (llvm::isa<ir::BroadcastToOp, ir::ConcatOp, ir::IndexSelectOp, ir::ReshapeOp, ir::SliceOp,
                ir::TransposeOp>(op))
    return followMove(op);

  // A float is followed only as the conversion of a size, on its way to another conversion.
  std::vector<Sizes> operands;
  for (mlir::Value operand : op->getOperands()) {
    bool isInteger = isTensor(operand) &&
                     llvm::is_contained({DType::Bool, DType::I32, DType::I64}, dtypeIn(operand));
    std::optional<Sizes> elements =
        isInteger || llvm::isa<ir::ToOp>(op) ? elementsOf(operand) : std::nullopt;
    if (!elements)
      return std::nullopt;
    operands.push_back(*elements);
  }

  if (llvm::isa<ir::ProdOp, ir::SumOp, ir::AmaxOp, ir::AminOp, ir::AllOp, ir::AnyOp>(op)) {
    bool isLogical = llvm::isa<ir::AllOp, ir::AnyOp>(op);
    if (typeOf(result).getNumElements() != 1 || operands[0].empty() ||
        (isLogical && dtypeIn(op->getOperand(0)) != DType::Bool))
      return std::nullopt;
    std::optional<Size> total = operands[0][0];
    for (const Size &size : llvm::drop_begin(operands[0]))
      total = total ? followElement(op, {*total, size}) : total;
    return total ? std::optional(Sizes{symbols.simplify(*total)}) : std::nullopt;
  }

  if (operands.empty() || !llvm::all_of(op->getOperandTypes(), [&](mlir::Type type) {
        return llvm::cast<mlir::ShapedType>(type).getRank() <= typeOf(result).getRank();
      }))
    return std::nullopt;
  std::vector<reference::Tensor> layouts;
  for (mlir::Value operand : op->getOperands())
    layouts.emplace_back(DType::Bool, typeOf(operand).getShape());
  std::optional<Sizes> elements = Sizes();
  reference::forEachIndex(typeOf(result).getShape(), [&](const reference::Index &index) {
    Sizes own;
    for (auto [list, layout] : llvm::zip_equal(operands, layouts))
      if (size_t offset = layout.offsetOf(index); offset < list.size())
        own.push_back(list[offset]);
    std::optional<Size> element =
        elements && own.size() == operands.size() ? followElement(op, own) : std::nullopt;
    if (element)
      elements->push_back(llvm::isa<ir::ToOp>(op) ? *element : symbols.simplify(*element));
    else
      elements.reset();
  });
  return elements;
}

/// Sizes are far smaller, so that sums and differences with any other number cannot overflow.
static constexpr int64_t huge = int64_t{1} << 61;
static bool isHuge(const Size &size) {
  return size.known() > huge || size.known().value_or(0) < -huge;
}

std::optional<Size> Folding::followConversion(Operation *op, const Size &size) {
  DType from = dtypeIn(op->getOperand(0)), to = dtypeIn(op->getResult(0));
  if (to == DType::Bool)
    return followComparison("ne", size, 0);
  if (to == DType::I64 || (to == DType::I32 && (from == DType::Bool || from == DType::I32)))
    return size;
  if (symbols.dependsOnValues(size) || (to != DType::I32 && to != DType::F32 && to != DType::F64))
    return std::nullopt;
  int64_t most = to == DType::I32 ? INT32_MAX : int64_t{1} << (to == DType::F32 ? 24 : 40);
  if (std::optional<int64_t> number = size.known())
    return *number >= -most && *number <= most ? std::optional(size) : std::nullopt;
  return symbols.within(size, -most, most, "a size that is cast to " + llvm::Twine(nameOf(to)));
}

std::optional<Size> Folding::followDivision(StringRef name, const Size &a, const Size &b) {
  if (b.known() == 0 || !symbols.isNonNegative(b) || symbols.dependsOnValues(b))
    return std::nullopt;
  Size quotient = floorDiv(a, b);
  if ((name == "trunc_divide" || name == "fmod") && !symbols.isNonNegative(a))
    quotient = floorDiv(maximum(a, 0), b) + ceilDiv(minimum(a, 0), b);
  return name.ends_with("divide") ? quotient : a - quotient * b;
}

std::optional<Size> Folding::followComparison(StringRef name, Size a, Size b) {
  if (symbols.dependsOnValues(a) || symbols.dependsOnValues(b) || (isHuge(a) && isHuge(b)))
    return std::nullopt;
  for (Size *size : {&a, &b})
    if (isHuge(*size))
      *size = std::clamp(*size->known(), -huge, huge);
  auto less = [](const Size &x, const Size &y) { return minimum(maximum(y - x, 0), 1); };
  if (name == "lt" || name == "ge")
    return name == "lt" ? less(a, b) : 1 - less(a, b);
  if (name == "gt" || name == "le")
    return name == "gt" ? less(b, a) : 1 - less(b, a);
  return name == "ne" ? less(a, b) + less(b, a) : 1 - less(a, b) - less(b, a);
}

std::optional<Size> Folding::followElement(Operation *op, ArrayRef<Size> x) {
  StringRef name = op->getName().stripDialect();
  DType dtype = dtypeIn(op->getResult(0));
  if (name == "to")
    return followConversion(op, x[0]);
  if (llvm::is_contained({"eq", "ne", "lt", "le", "gt", "ge"}, name))
    return followComparison(name, x[0], x[1]);
  if (name == "where" && x[0].known())
    return x[0].known() == 0 ? x[2] : x[1];
  if (name == "minimum" || name == "amin" || name == "all")
    return minimum(x[0], x[1]);
  if (name == "maximum" || name == "amax" || name == "any")
    return maximum(x[0], x[1]);
  if (name == "clamp")
    return minimum(maximum(x[0], x[1]), x[2]);
  if (dtype == DType::Bool) {
    if (name == "bitwise_and" || name == "bitwise_or")
      return name == "bitwise_and" ? minimum(x[0], x[1]) : maximum(x[0], x[1]);
    if (name == "bitwise_not" || name == "bitwise_xor")
      return followComparison("ne", x[0], name == "bitwise_not" ? 1 : x[1]);
  }

  // The rest could wrap round, as a size does not.
  auto mayWrap = [&](const Size &size) {
    return isHuge(size) || (dtype != DType::I64 && symbols.dependsOnValues(size));
  };
  if (isFloat(dtype) || op->hasAttr("alpha") || llvm::any_of(x, mayWrap))
    return std::nullopt;
  if (name == "where")
    return x[2] + x[0] * (x[1] - x[2]);
  if (name == "neg" || name == "abs")
    return name == "neg" ? -x[0] : maximum(x[0], -x[0]);
  if (name == "add" || name == "sum" || name == "sub")
    return name == "sub" ? x[0] - x[1] : x[0] + x[1];
  if (int64_t product; name == "mul" || name == "prod")
    return llvm::MulOverflow(x[0].known().value_or(0), x[1].known().value_or(0), product)
               ? std::nullopt
               : std::optional(x[0] * x[1]);
  if (llvm::is_contained({"trunc_divide", "floor_divide", "fmod", "remainder"}, name))
    return followDivision(name, x[0], x[1]);
  return std::nullopt;
}

Tensor Folding::fold(const Tensor &x) {
  mlir::Value value = valueOf(x);
  if (!isShort(value) || value.getDefiningOp<ir::ConstantOp>())
    return x;
  const Facts &known = factsOf(value);
  if (known.unknowns.any()) {
    if (!known.elements || known.elements->size() != 1 ||
        symbols.dependsOnValues(known.elements->front()))
      return x;
    Size size = symbols.simplify(known.elements->front());
    return reshape(to(graph.fromSize(size), x.dtype()), x.shape());
  }
  DType dtype = x.dtype();
  if (known.largest > cheap || (dtype > DType::U64 && dtype != DType::F32 && dtype != DType::F64))
    return x;
  const reference::Tensor &constant = compute(value);
  std::string bytes;
  auto append = [&](auto number) {
    bytes.append(reinterpret_cast<const char *>(&number), bytesOf(dtype));
  };
  for (int64_t offset = 0; offset < constant.count(); ++offset)
    if (dtype == DType::F32)
      append(static_cast<float>(constant[offset].real));
    else if (dtype == DType::F64)
      append(constant[offset].real);
    else
      append(constant[offset].integer);
  return graph.constant({bytes.data(), dtype, x.shape()});
}

} // namespace weft::onnx
