#include "passes/targets/Checks.h"

#include "dialects/nest/Ops.h"

using namespace mlir;

namespace weft::ir {

static SmallVector<CheckOp> checksIn(ArrayRef<KernelOp> unit) {
  SmallVector<CheckOp> checks;
  for (KernelOp kernel : unit)
    llvm::append_range(checks, kernel.getBody()->getOps<CheckOp>());
  return checks;
}

void Checks::before(ArrayRef<KernelOp> unit) {
  KernelOp first = unit.front();
  SmallVector<CheckOp> checks = checksIn(unit);
  if (first.place() != host) {
    if (!checks.empty() && untested.try_emplace(first.place()).second)
      nest::ClearOp::create(builder, buffers.flags(first.place()), first.place(),
                            Index(buffers.flagBytes()).value(builder));
    return;
  }
  if (!first.getConstant())
    finish();
  for (CheckOp check : checks)
    nest::StoreOp::create(builder, builder.integer(builder.getI8Type(), 0), buffers.flagOf(check),
                          Index(0).value(builder));
}

void Checks::after(ArrayRef<KernelOp> unit) {
  Place place = KernelOp(unit.front()).place();
  if (place == host)
    test(checksIn(unit));
  else if (untested.contains(place))
    untested[place].append(checksIn(unit));
}

void Checks::finish() {
  for (const auto &[gpu, checks] : untested) {
    nest::CopyOp::create(builder, buffers.flags(gpu), gpu, buffers.flags(host), host,
                         Index(buffers.flagBytes()).value(builder), /*waits=*/true);
    test(checks);
  }
  untested.clear();
}

void Checks::test(ArrayRef<CheckOp> checks) {
  for (CheckOp check : checks) {
    Value clear = builder.integer(builder.getI8Type(), 0);
    Value flag = nest::LoadOp::create(builder, clear.getType(), buffers.flags(host),
                                      Index(buffers.flagNumber(check)).value(builder));
    Value holds = builder.pure<arith::CmpIOp>(arith::CmpIPredicate::eq, flag, clear);
    RequireOp::create(builder, holds, check.getValues(), check.getMessage(), /*late=*/true);
  }
}

} // namespace weft::ir
