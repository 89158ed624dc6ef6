// The ops that move elements, each with its bound and its validity.
#include "compiler/reference/Interpreter.h"

using namespace mlir;

namespace weft::reference {

Tensor run(ir::ReshapeOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  Index sizes = frame.list(op.getStaticSizes(), op.getSizes());
  if (auto *rest = llvm::find(sizes, -1); rest != sizes.end()) {
    int64_t left = x.count();
    for (int64_t size : sizes)
      left /= std::abs(size);
    *rest = left;
  }
  int64_t offset = 0;
  return Tensor::generate(x.dtype(), {sizes.begin(), sizes.end()},
                          [&](const Index &) { return x[offset++]; });
}

Tensor permute(const Tensor &x, ArrayRef<int64_t> axes) {
  Shape shape;
  for (int64_t axis : axes)
    shape.push_back(x.size(fromFront(axis, x.rank())));
  return Tensor::generate(x.dtype(), shape, [&](const Index &index) {
    Index from(x.rank());
    for (auto [i, axis] : llvm::zip(index, axes))
      from[fromFront(axis, x.rank())] = i;
    return x.at(from);
  });
}

Tensor run(ir::TransposeOp op, const Frame &frame) {
  return permute(frame[op.getInput()], op.getPermutation());
}

Tensor run(ir::SliceOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  Index starts = frame.list(op.getStaticStarts(), op.getStarts());
  Index stops = frame.list(op.getStaticStops(), op.getStops());
  Shape shape = x.shape();
  Index firsts(x.rank(), 0), steps(x.rank(), 1);
  for (auto [i, named] : llvm::enumerate(op.getAxes())) {
    int64_t axis = fromFront(named, x.rank()), n = x.size(axis);
    int64_t step = op.getSteps() ? (*op.getSteps())[i] : 1;
    auto place = [&](int64_t end) {
      return step > 0 ? std::clamp<int64_t>(fromFront(end, n), 0, n)
                      : std::clamp<int64_t>(fromFront(end, n), -1, n - 1);
    };
    int64_t length = (place(stops[i]) - place(starts[i])) * (step > 0 ? 1 : -1);
    shape[axis] = length > 0 ? (length - 1) / std::abs(step) + 1 : 0;
    firsts[axis] = place(starts[i]);
    steps[axis] = step;
  }
  return Tensor::generate(x.dtype(), shape, [&](Index index) {
    for (auto [i, first, step] : llvm::zip(index, firsts, steps))
      i = first + i * step;
    return x.at(index);
  });
}

Tensor run(ir::BroadcastToOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  Index sizes = frame.list(op.getStaticSizes(), op.getSizes());
  for (auto [size, own] : llvm::zip(llvm::reverse(sizes), llvm::reverse(x.shape())))
    size = size == -1 ? own : size;
  return Tensor::generate(x.dtype(), {sizes.begin(), sizes.end()},
                          [&](const Index &index) { return x.at(index); });
}

Tensor run(ir::ConcatOp op, const Frame &frame) {
  SmallVector<const Tensor *> parts;
  for (Value input : op.getInputs())
    parts.push_back(&frame[input]);
  int64_t axis = fromFront(static_cast<int64_t>(op.getAxis()), parts[0]->rank());
  Shape shape = parts[0]->shape();
  for (const Tensor *part : llvm::drop_begin(parts))
    shape[axis] += part->size(axis);
  return Tensor::generate(parts[0]->dtype(), shape, [&](Index index) {
    const auto *part = parts.begin();
    for (; index[axis] >= (*part)->size(axis); ++part)
      index[axis] -= (*part)->size(axis);
    return (*part)->at(index);
  });
}

int64_t extend(ir::PadMode mode, int64_t i, int64_t n) {
  auto modulo = [&](int64_t period) { return period == 0 ? 0 : (i % period + period) % period; };
  switch (mode) {
  case ir::PadMode::Constant:
  case ir::PadMode::Masked:
    return i;
  case ir::PadMode::Reflect:
    return std::min(modulo(2 * n - 2), 2 * n - 2 - modulo(2 * n - 2));
  case ir::PadMode::Symmetric:
    return std::min(modulo(2 * n), 2 * n - 1 - modulo(2 * n));
  case ir::PadMode::Replicate:
    return std::clamp<int64_t>(i, 0, n - 1);
  case ir::PadMode::Wrap:
    return modulo(n);
  }
  llvm_unreachable("the verifier knows every mode");
}

Tensor run(ir::PadOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  Index low = frame.list(op.getStaticLow(), op.getLow());
  Index high = frame.list(op.getStaticHigh(), op.getHigh());
  ir::PadMode mode = op.getMode();
  Element value = {.validity = mode == ir::PadMode::Masked ? Validity::Masked : Validity::Valid};
  if (Value given = op.getValue())
    value = convert(frame[given][0], frame[given].dtype(), x.dtype());

  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    shape.push_back(low[axis] + x.size(axis) + high[axis]);
  return Tensor::generate(x.dtype(), shape, [&](Index index) {
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      int64_t first = 0, end = x.size(axis);
      if (mode == ir::PadMode::Wrap) {
        first -= std::min<int64_t>(low[axis], 0);
        end += std::min<int64_t>(high[axis], 0);
      }
      index[axis] = first + extend(mode, index[axis] - low[axis] - first, end - first);
      if (index[axis] < 0 || index[axis] >= x.size(axis))
        return value;
    }
    return x.at(index);
  });
}

} // namespace weft::reference
