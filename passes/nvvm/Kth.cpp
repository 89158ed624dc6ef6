// Selection by counting. A team finds its row's answer a bit at a time, from the top: the bit is
// set if no more than `rank` keys are smaller than the answer with it.

#include "passes/lowering/Keys.h"
#include "passes/nvvm/RowTeams.h"
#include "passes/nvvm/Schedules.h"

using namespace mlir;

namespace weft::ir::nvvm {

void emitKth(KthOp kth, KernelEmitter &emitter, const Orders &orders) {
  Builder &builder = emitter.builder;
  RowTeams teams({emitter.shapes.of(kth.getInput()), kth.getAxes(), orders.of(kth.getInput()).axes},
                 {.unrolled = 8, .mayCut = false});
  Keys code(builder, kth.getType().getElementType());
  Scalar zero = Scalar::constant(builder, countingType(builder, teams.length), 0);

  auto emitThread = [&](Thread &thread, Elements &source) {
    RowTeams::Share share = teams.shareOf(thread, 1);
    Scalar rank = source.broadcastElement(kth.getRank(), emitter.shapes.of(kth), share.at);
    auto tryBit = [&](Index done, Scalars answer) {
      Scalar trial = answer[0] + code.bitAfter(done);
      auto count = [&](Index step, Scalars smaller) {
        for (const RowTeams::Point &point : teams.pointsOf(share, step)) {
          Scalar isSmaller = code.keyOf(source.element(kth.getInput(), point.at)) < trial;
          smaller[0] = smaller[0] + (isSmaller & Scalar(builder, point.isReal)).to(zero.dtype());
        }
        return smaller;
      };
      Scalar smaller =
          share.team.combine(emitSteps(builder, teams.steps, zero, count), Combiner::Add)[0];
      return Scalars{select(smaller.to(rank.dtype()) <= rank, trial, answer[0])};
    };
    Scalar answer = emitSteps(builder, code.bits, -code.half(), tryBit)[0];
    emitIf(builder, share.isReal & (share.team.rank() == 0),
           [&] { emitter.storeAnchor(source, share.at, code.elementOf(answer)); });
  };
  emitter.emitVariants([&](Elements &source) {
    return emitGrid(builder, emitter.place, teams.blocks, blockThreads,
                    [&](Thread &thread) { emitThread(thread, source); });
  });
}

} // namespace weft::ir::nvvm
