// The scheduler. Blocks run one after another. In a block, each warp runs as far as the next
// barrier, and in a warp, each lane as far as the next warp-wide instruction.

#include "emulator/Counters.h"
#include "emulator/kernel/Instructions.h"

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <cfenv>
#include <numeric>
#include <optional>
#include <random>
#include <utility>

namespace weft::emulator {
namespace {

// boost::context::fiber unwinds a stack that is abandoned, which compiled kernels do not allow.
using boost::context::detail::fcontext_t;
using boost::context::detail::transfer_t;

struct Fiber {
  fcontext_t context = nullptr;
  /// Who runs when this one waits: the next lane, or the scheduler.
  Fiber *next = nullptr;
  char *stackTop = nullptr;
};

void switchTo(Fiber &to, Fiber &from) {
  transfer_t previous = boost::context::detail::jump_fcontext(to.context, &from);
  static_cast<Fiber *>(previous.data)->context = previous.fctx;
}

std::vector<uint32_t> inOrder(uint32_t count, Order::Kind kind, std::minstd_rand &random) {
  std::vector<uint32_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  if (kind == Order::Backward)
    std::ranges::reverse(indices);
  if (kind == Order::Shuffled)
    std::ranges::shuffle(indices, random);
  return indices;
}

bool areTogether(const Thread &first, const Thread &other) {
  return first.meeting == other.meeting && (!first.meeting || first.site == other.site);
}

std::string whereIs(const Thread &thread) {
  return thread.meeting ? join("waits at ", thread.meeting->name, " #", thread.site)
                        : "has returned";
}

class Scheduler {
public:
  void run(const Launch &launch);
  void suspend(Thread &thread) {
    Fiber &fiber = fibers[thread.registers.threadIndex];
    switchTo(*fiber.next, fiber);
  }
  [[noreturn]] void abandon(Thread &thread, Error error) {
    failure = locate(thread, std::move(error));
    for (;;)
      switchTo(own, fibers[thread.registers.threadIndex]);
  }

private:
  static void enter(transfer_t previous);
  void start(uint32_t index);
  void resume(uint32_t index);
  void runToEnd(Thread &thread);
  void runBlock();
  void runWarp(uint32_t first);
  [[noreturn]] void failDivergence(const Thread &first, const Thread &other) const;
  Error locate(const Thread &thread, Error error) const;

  std::array<Thread, maxThreads> threads;
  std::array<Fiber, maxThreads> fibers;
  Fiber own;
  SharedMemory shared;
  uint64_t launchCount = 0;

  const Launch *launch = nullptr;
  /// The block's threads in the order in which they run, warp by warp.
  std::vector<uint32_t> order;
  /// The first of each warp in `order`.
  std::vector<uint32_t> leaders;
  /// The fiber that the scheduler resumed last.
  uint32_t resumed = 0;
  std::optional<Error> failure;
};

// Never destroyed, since a program may still call the driver while it exits.
Scheduler &scheduler = *new Scheduler;

void Scheduler::enter(transfer_t previous) {
  auto *from = static_cast<Fiber *>(previous.data);
  from->context = previous.fctx;
  Scheduler &self = scheduler;
  uint32_t index = from == &self.own ? self.resumed : from->next - self.fibers.data();
  if (self.launch->threadsMeet) {
    self.runToEnd(self.threads[index]);
    self.suspend(self.threads[index]);
    return;
  }
  // No thread waits for another, so one fiber serves them all.
  for (uint32_t thread : self.order)
    self.runToEnd(self.threads[thread]);
  switchTo(self.own, self.fibers[index]);
}

void Scheduler::start(uint32_t index) {
  constexpr size_t stackSize = 1 << 20, stagger = 5 * 64, staggers = 128;
  Fiber &fiber = fibers[index];
  if (!fiber.stackTop) {
    void *top = boost::context::protected_fixedsize_stack(stackSize).allocate().sp;
    // Stacks that all begin at a page's end would compete for the same few cache sets.
    fiber.stackTop = static_cast<char *>(top) - index % staggers * stagger;
  }
  fiber.context =
      boost::context::detail::make_fcontext(fiber.stackTop, stackSize - staggers * stagger, enter);
}

void Scheduler::resume(uint32_t index) {
  resumed = index;
  switchTo(fibers[index], own);
  if (failure)
    throw *std::exchange(failure, std::nullopt);
}

void Scheduler::runToEnd(Thread &thread) {
  launch->entry(&thread, launch->arguments);
  if (!thread.copies.empty())
    waitForAllCopies(thread);
  thread.meeting = nullptr;
}

Error Scheduler::locate(const Thread &thread, Error error) const {
  error.detail = join("kernel '", launch->name, "', block ", thread.registers.blockIndex,
                      ", thread ", thread.registers.threadIndex, ": ", error.detail,
                      " (WEFT_EMULATOR_ORDER=", launch->order.name(), ")");
  return error;
}

void Scheduler::failDivergence(const Thread &first, const Thread &other) const {
  throw locate(first,
               {CUDA_ERROR_LAUNCH_FAILED, join("divergence: it ", whereIs(first), ", and thread ",
                                               other.registers.threadIndex, " ", whereIs(other))});
}

void Scheduler::runWarp(uint32_t first) {
  uint32_t base = first - first % warpSize, count = std::min(warpSize, launch->threads - base);
  const Thread &leader = threads[first];
  for (;;) {
    resume(first);
    for (uint32_t lane = 0; lane < count; ++lane)
      if (!areTogether(leader, threads[base + lane]))
        failDivergence(leader, threads[base + lane]);
    if (!leader.meeting || !leader.meeting->compute)
      return;
    if (count < warpSize)
      throw locate(leader, {CUDA_ERROR_LAUNCH_FAILED,
                            join("divergence: it ", whereIs(leader), " in a warp of ", count)});
    leader.meeting->compute(&threads[base]);
  }
}

void Scheduler::runBlock() {
  shared.beginBlock(launch->sharedBytes);
  if (!launch->threadsMeet) {
    start(0);
    return resume(0);
  }
  for (uint32_t index : order)
    start(index);
  do {
    for (uint32_t leader : leaders) {
      runWarp(leader);
      if (!areTogether(threads[leaders[0]], threads[leader]))
        failDivergence(threads[leaders[0]], threads[leader]);
    }
    shared.passBarrier();
  } while (threads[leaders[0]].meeting);
}

void Scheduler::run(const Launch &next) {
  launch = &next;
  Block block{next, ++launchCount, shared};
  std::minstd_rand random(next.order.seed);
  order.clear();
  leaders.clear();
  for (uint32_t warp : inOrder((next.threads + warpSize - 1) / warpSize, next.order.kind, random)) {
    uint32_t base = warp * warpSize;
    auto lanes = inOrder(std::min(warpSize, next.threads - base), next.order.kind, random);
    leaders.push_back(base + lanes[0]);
    for (size_t i = 0; i < lanes.size(); ++i) {
      order.push_back(base + lanes[i]);
      fibers[order.back()].next = i + 1 < lanes.size() ? &fibers[base + lanes[i + 1]] : &own;
    }
  }
  for (uint32_t index : order) {
    Thread &thread = threads[index];
    thread.block = &block;
    thread.registers = {
        .threadIndex = index, .threadCount = next.threads, .blockCount = next.blocks};
  }

  // The caller may flush subnormals or round another way. A GPU would not know.
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  auto finish = [&] {
    std::fesetenv(&callers);
    counters.bytesLoaded += block.bytesLoaded;
    counters.bytesStored += block.bytesStored;
  };
  try {
    for (uint32_t blockIndex : inOrder(next.blocks, next.order.kind, random)) {
      for (uint32_t index = 0; index < next.threads; ++index)
        threads[index].registers.blockIndex = blockIndex;
      runBlock();
    }
  } catch (...) {
    // Copies left in flight would look like races to the next launch.
    for (uint32_t index : order)
      waitForAllCopies(threads[index]);
    finish();
    throw;
  }
  finish();
}

} // namespace

void run(const Launch &launch) { scheduler.run(launch); }

void meet(Thread &thread, const Meeting &meeting, uint32_t site) {
  thread.meeting = &meeting;
  thread.site = site;
  scheduler.suspend(thread);
}

void fault(Thread &thread, CUresult code, std::string detail) {
  scheduler.abandon(thread, {code, std::move(detail)});
}

} // namespace weft::emulator
