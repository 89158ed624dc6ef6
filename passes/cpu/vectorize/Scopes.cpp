#include "passes/cpu/vectorize/Scopes.h"

using namespace mlir;

namespace weft::ir {

void Scopes::nested(Axes axes, function_ref<void()> body) {
  stack.push_back({axes, builder.getInsertionBlock()});
  body();
  stack.pop_back();
}

void Scopes::inLoop(unsigned axis, Index position, function_ref<void()> body) {
  positions[axis] = position;
  nested(stack.back().axes | only(axis), body);
  positions[axis] = 0;
}

void Scopes::inBranch(function_ref<void()> body) { nested(stack.back().axes, body); }

void Scopes::inBranchAt(Axes axes, function_ref<void()> body) {
  auto deeper = stack.begin() + (&scopeFor(axes) - stack.data()) + 1;
  std::vector<Scope> hidden(std::make_move_iterator(deeper), std::make_move_iterator(stack.end()));
  stack.erase(deeper, stack.end());
  inBranch(body);
  std::ranges::move(hidden, std::back_inserter(stack));
}

Scopes::Scope &Scopes::scopeFor(Axes axes) {
  auto scope = llvm::find_if(stack, [&](const Scope &outer) { return (axes & ~outer.axes) == 0; });
  while (scope + 1 != stack.end() && (scope + 1)->axes == scope->axes)
    ++scope;
  return *scope;
}

void Scopes::moveTo(Axes axes) {
  Block *block = scopeFor(axes).block;
  if (block != builder.getInsertionBlock())
    builder.setInsertionPoint(block->findAncestorOpInBlock(*builder.getBlock()->getParentOp()));
}

Value Scopes::find(Value scalar) const {
  for (const Scope &scope : llvm::reverse(stack))
    if (Value emitted = scope.values.lookup(scalar))
      return emitted;
  return {};
}

void Scopes::remember(Value scalar, Axes axes, Value emitted) {
  scopeFor(axes).values[scalar] = emitted;
}

} // namespace weft::ir
