// Calls in memory that the host gives.
#include "Programs.h"

#include <atomic>
#include <cstring>
#include <span>

namespace {

weft_run_options inArena(std::span<char> arena, int32_t threads) {
  weft_run_options options = onThreads(threads);
  options.arena = arena.data();
  options.arena_bytes = arena.size();
  return options;
}

TEST(Arena, HoldsTheIntermediatesAndAllScratchAtAnyAlignment) {
  Launcher launcher;
  Launcher::Job job{.tasks = 50, .arenaBytes = 1000, .scratchBytes = 300};
  weft_run_options options = onThreads(3);
  size_t bytes = 0;
  ASSERT_EQ(launcher.arenaBytes(job, &options, &bytes), WEFT_OK);
  EXPECT_GE(bytes, 1000 + 3 * 300);
  EXPECT_LT(bytes, 1000 + 3 * 300 + 1024);

  for (size_t offset : {0, 1, 63, 127}) {
    std::vector<char> memory(offset + bytes + 256, 7);
    std::span<char> arena(memory.data() + offset, bytes);
    std::atomic<int> inside = 0;
    job.body = [&](weft_call &call, int64_t, void *scratch) {
      auto *first = static_cast<char *>(call.arena), *own = static_cast<char *>(scratch);
      inside += first >= arena.data() && own >= first + 1000 && own + 300 <= arena.data() + bytes &&
                reinterpret_cast<uintptr_t>(first) % WEFT_ALIGNMENT == 0;
      std::memset(scratch, 1, 300);
    };
    ASSERT_EQ(launcher.run(job, inArena(arena, 3)), WEFT_OK) << weft_last_error();
    EXPECT_EQ(inside, 50);
    EXPECT_EQ(std::count(memory.end() - 256, memory.end(), 7), 256);
  }
}

TEST(Arena, MustBeLargeEnough) {
  Launcher launcher;
  Launcher::Job job{1, [](weft_call &, int64_t, void *) { FAIL() << "ran"; }, 1000};
  weft_run_options options = onThreads(1);
  size_t bytes = 0;
  ASSERT_EQ(launcher.arenaBytes(job, &options, &bytes), WEFT_OK);
  std::vector<char> arena(bytes - 1);
  expectError(launcher.run(job, inArena(arena, 1)),
              "expected an arena of " + std::to_string(bytes) + " bytes or more, got " +
                  std::to_string(bytes - 1));
}

TEST(Arena, SizeThatOverflowsIsAnError) {
  size_t bytes = 1;
  weft_run_options options = onThreads(4);
  EXPECT_EQ(Launcher().arenaBytes({.scratchBytes = INT64_MAX / 2}, &options, &bytes),
            WEFT_OUT_OF_MEMORY);
  EXPECT_EQ(bytes, 0);
  EXPECT_EQ(Launcher().arenaBytes({}, nullptr, nullptr), WEFT_BAD_INPUT);
}

TEST(Arena, HoldsTheListOfManyOutputsAndMayOverlapNone) {
  constexpr int count = 40;
  std::vector<weft_parameter> parameters(count, parameter("y", {}));
  weft_program program = emptyProgram();
  program.output_count = count;
  program.outputs = parameters.data();
  program.run = [](weft_call *call) {
    for (int i = 0; i < count; ++i)
      *static_cast<float *>(call->outputs[i].data) = static_cast<float>(i);
    return static_cast<void *>(call->outputs + count) <= call->arena ? 0 : 1;
  };
  Module module = create(program);
  weft_run_options options = onThreads(1);
  size_t bytes = 0;
  ASSERT_EQ(weft_module_arena_bytes(module.get(), nullptr, 0, &options, &bytes), WEFT_OK);
  EXPECT_GT(bytes, count * sizeof(weft_tensor));

  std::vector<char> arena(bytes);
  std::vector<float> values(count);
  std::vector<weft_tensor> outputs(count);
  std::ranges::transform(values, outputs.begin(), [](float &y) { return tensor(&y, {}, {}); });
  options = inArena(arena, 1);
  ASSERT_EQ(weft_module_run(module.get(), nullptr, 0, outputs.data(), count, &options), WEFT_OK);
  EXPECT_EQ(values.back(), count - 1);

  outputs[3].data = &arena[bytes - 2];
  expectError(weft_module_run(module.get(), nullptr, 0, outputs.data(), count, &options),
              "expected an arena of its own, but it overlaps output 'y'");
}

} // namespace
