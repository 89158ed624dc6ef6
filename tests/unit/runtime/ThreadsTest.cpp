// How tasks reach threads, and the memory that they get.
#include "Programs.h"

#include <atomic>
#include <barrier>
#include <cfenv>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <latch>
#include <set>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

namespace {

/// Whether `tasks` tasks each ran once.
bool runsEachOnce(const Launcher &launcher, int64_t tasks, const weft_run_options &options) {
  std::vector<int> counts(tasks);
  auto body = [&](weft_call &, int64_t task, void *) { ++counts.at(task); };
  return launcher.run({tasks, body}, options) == WEFT_OK && std::ranges::count(counts, 1) == tasks;
}

/// Runs one task on each of `threads` threads. Each waits for all, so this hangs with fewer.
void runTogether(const Launcher &launcher, int32_t threads, Launcher::Job job) {
  std::barrier all(threads);
  job.tasks = threads;
  job.body = [&, body = job.body](weft_call &call, int64_t task, void *scratch) {
    all.arrive_and_wait();
    if (body)
      body(call, task, scratch);
  };
  EXPECT_EQ(launcher.run(job, onThreads(threads)), WEFT_OK);
}

int64_t threadsInProcess() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// The child of a fork starts with no workers, whatever ran before.
void expectInChild(const std::function<bool()> &check) {
  pid_t child = fork();
  if (child == 0)
    _exit(check() ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

void runInTurn(void *calls, void (*work)(void *, int32_t), void *job, int32_t count) {
  *static_cast<int *>(calls) += count;
  while (count-- > 0)
    work(job, count);
}

TEST(Threads, EveryTaskRunsOnce) {
  Launcher launcher;
  for (int32_t threads : {0, 1, 2, 3, 7, 40})
    for (int64_t tasks : {0, 1, 2, 3, 39, 40, 41, 10007})
      EXPECT_TRUE(runsEachOnce(launcher, tasks, onThreads(threads))) << threads << " " << tasks;
}

TEST(Threads, SleepingWorkersWakeForTheNextCall) {
  Launcher launcher;
  for (int round = 0; round < 20; ++round) {
    runTogether(launcher, 2 + round, {});
    std::this_thread::sleep_for(std::chrono::microseconds(50 * round));
  }
}

TEST(Threads, ACallUsesNoMoreThreadsThanItAsksFor) {
  Launcher launcher;
  runTogether(launcher, 8, {});
  std::vector<std::thread::id> ran(300);
  auto body = [&](weft_call &, int64_t task, void *) {
    ran[task] = std::this_thread::get_id();
    std::this_thread::yield();
  };
  ASSERT_EQ(launcher.run({300, body}, onThreads(3)), WEFT_OK);
  EXPECT_LE(std::set(ran.begin(), ran.end()).size(), 3U);
}

TEST(Threads, OthersTakeOverFromAStalledThread) {
  std::latch rest(99);
  auto body = [&](weft_call &, int64_t task, void *) {
    task == 0 ? rest.wait() : rest.count_down();
  };
  EXPECT_EQ(Launcher().run({100, body}, onThreads(2)), WEFT_OK);
}

TEST(Threads, AThreadTakesRunsOfNeighbouringTasks) {
  std::vector<int64_t> order;
  int calls = 0;
  auto body = [&](weft_call &, int64_t task, void *) { order.push_back(task); };
  ASSERT_EQ(Launcher().run({16, body}, {sizeof(weft_run_options), 2, runInTurn, &calls}), WEFT_OK);
  EXPECT_EQ(order, (Sizes{8, 9, 10, 11, 12, 13, 14, 15, 4, 5, 6, 7, 2, 3, 1, 0}));
  EXPECT_EQ(calls, 2);
}

TEST(Threads, NoneStartsForOneTaskOneThreadOrALentPool) {
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "TSan has a thread of its own";
#endif
  expectInChild([] {
    Launcher launcher;
    int calls = 0;
    int64_t before = threadsInProcess();
    return runsEachOnce(launcher, 1, onThreads(4)) && runsEachOnce(launcher, 100, onThreads(1)) &&
           runsEachOnce(launcher, 100, {sizeof(weft_run_options), 4, runInTurn, &calls}) &&
           threadsInProcess() == before && runsEachOnce(launcher, 100, onThreads(4)) &&
           threadsInProcess() == before + 3;
  });
}

TEST(Threads, AHostsPoolMayRunTheWorkAtOnce) {
  auto spawn = [](void *, void (*work)(void *, int32_t), void *job, int32_t count) {
    std::vector<std::jthread> threads(count);
    for (int32_t i = 0; i < count; ++i)
      threads[i] = std::jthread(work, job, i);
  };
  EXPECT_TRUE(runsEachOnce(Launcher(), 100003, {sizeof(weft_run_options), 5, spawn}));
}

TEST(Threads, ACallerThatFindsThePoolBusyRunsItsOwnTasks) {
  Launcher launcher;
  auto callAgain = [&](weft_call &, int64_t, void *) {
    auto body = [caller = std::this_thread::get_id()](weft_call &, int64_t, void *) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
    };
    EXPECT_EQ(launcher.run({50, body}, onThreads(4)), WEFT_OK);
  };
  runTogether(launcher, 3, {.body = callAgain});
}

TEST(Threads, ManyCallOneModuleAtOnce) {
  Launcher launcher;
  std::atomic<int> wrong = 0;
  auto caller = [&](int id) {
    for (int64_t round = 0; round < 200; ++round) {
      int64_t tasks = 1 + (round * 7 + id) % 50, scratchBytes = 1 + round;
      std::atomic<int64_t> done = 0;
      auto body = [&](weft_call &call, int64_t task, void *scratch) {
        char *cell = static_cast<char *>(call.arena) + task, *own = static_cast<char *>(scratch);
        std::memset(own, *cell = static_cast<char>(id), scratchBytes);
        if (task % 16 == 0)
          std::this_thread::yield();
        done += *cell == id && std::count(own, own + scratchBytes, id) == scratchBytes;
      };
      weft_status status = launcher.run({tasks, body, tasks, scratchBytes}, onThreads(1 + id % 4));
      wrong += status != WEFT_OK || done != tasks;
    }
  };
  std::vector<std::jthread> callers(24);
  for (int id = 0; id < 24; ++id)
    callers[id] = std::jthread(caller, id);
  callers.clear();
  EXPECT_EQ(wrong, 0);
}

TEST(Threads, WorkersComputeInTheCallersFloatMode) {
  Launcher launcher;
  for (int mode : {FE_TONEAREST, FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    auto body = [&](weft_call &, int64_t, void *) {
      volatile float one = 1, tiny = 1e-20F;
      EXPECT_EQ(one + tiny > 1, mode == FE_UPWARD);
    };
    runTogether(launcher, 4, {.body = body});
  }
}

TEST(Threads, WorkersLeaveSignalsToTheHost) {
  auto body = [caller = std::this_thread::get_id()](weft_call &, int64_t, void *) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    EXPECT_EQ(sigismember(&blocked, SIGINT), std::this_thread::get_id() != caller);
  };
  runTogether(Launcher(), 3, {.body = body});
}

TEST(Threads, ATaskOnAnyThreadCanFailTheCall) {
  auto body = [](weft_call &call, int64_t task, void *) {
    if (task == 77)
      call.fail(&call, "bad index at {}", &task, 1);
  };
  EXPECT_EQ(Launcher().run({100, body}, onThreads(4)), WEFT_BAD_INPUT);
  EXPECT_STREQ(weft_last_error(), "bad index at 77");
}

TEST(Threads, AChildForkedDuringACallGetsWorkersOfItsOwn) {
  Launcher launcher;
  auto body = [&](weft_call &, int64_t task, void *) {
    if (task == 0)
      expectInChild([&] {
        runTogether(launcher, 3, {});
        return runsEachOnce(launcher, 1000, onThreads(3));
      });
  };
  runTogether(launcher, 3, {.body = body});
}

TEST(Threads, TheCallerWorksAloneIfNoneCanBeCreated) {
  expectInChild([] {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size_t{1} << 60);
    pthread_setattr_default_np(&attributes);
    int64_t before = threadsInProcess();
    return runsEachOnce(Launcher(), 1000, onThreads(4)) && threadsInProcess() == before;
  });
}

TEST(Memory, ArenaAndScratchAreAlignedAndApart) {
  constexpr int32_t threads = 5;
  constexpr uintptr_t bytes = 65, line = 128;
  std::vector<uintptr_t> starts(threads + 1);
  auto body = [&](weft_call &call, int64_t task, void *scratch) {
    starts[task] = reinterpret_cast<uintptr_t>(scratch);
    if (task == 0)
      starts[threads] = reinterpret_cast<uintptr_t>(call.arena);
  };
  runTogether(Launcher(), threads, {0, body, bytes, bytes});
  std::set<uintptr_t> lines;
  for (uintptr_t start : starts) {
    EXPECT_EQ(start % WEFT_ALIGNMENT, 0U);
    for (uintptr_t at = start / line; at <= (start + bytes - 1) / line; ++at)
      EXPECT_TRUE(lines.insert(at).second);
  }
}

TEST(Memory, TheNextCallReusesThePages) {
  // So large that malloc would hand out fresh, zeroed pages.
  constexpr int64_t bytes = 100 << 20;
  Launcher launcher;
  auto last = [](weft_call &call) { return static_cast<char *>(call.arena) + bytes - 1; };
  auto mark = [&](weft_call &call, int64_t, void *) { *last(call) = 42; };
  auto look = [&](weft_call &call, int64_t, void *) { EXPECT_EQ(*last(call), 42); };
  ASSERT_EQ(launcher.run({1, mark, bytes}, onThreads(1)), WEFT_OK);
  ASSERT_EQ(launcher.run({1, look, bytes}, onThreads(1)), WEFT_OK);
}

TEST(Memory, TooMuchIsAnError) {
  Launcher launcher;
  EXPECT_EQ(launcher.run({.arenaBytes = INT64_MAX, .scratchBytes = INT64_MAX}, onThreads(1)),
            WEFT_OUT_OF_MEMORY);
  EXPECT_EQ(launcher.run({.scratchBytes = int64_t{1} << 62}, onThreads(4)), WEFT_OUT_OF_MEMORY);
  EXPECT_EQ(launcher.run({.arenaBytes = int64_t{1} << 60}, onThreads(2)), WEFT_OUT_OF_MEMORY);
  EXPECT_STREQ(weft_last_error(), "out of memory: the call needs 1152921504606846976 bytes for "
                                  "intermediates, and 0 of scratch for each of 2 threads");
  EXPECT_TRUE(runsEachOnce(launcher, 10, onThreads(2)));
}

} // namespace
