// Stopping a compilation, and forking in the middle of one.
#include "Harness.h"

#include <future>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace weft::test {
namespace {

/// It takes many polls to compile.
Graph slowGraph() {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {dynamic, dynamic});
  graph.output("y", softmax(softmax(lgamma(x), 0), 1));
  return graph;
}

bool isInterrupted(const auto &result) {
  return !result && result.error().kind == Error::Kind::Interrupted;
}

class Interrupts : public testing::Test {
protected:
  /// `interrupted` takes effect once the declared layout has been compiled.
  Executable compileWith(std::function<bool()> interrupted) {
    Executable executable = valueOf(compile(graph, {.interrupted = [this] { return hook(); }}));
    hook = std::move(interrupted);
    return executable;
  }

  bool computes(const Executable &executable) const {
    Result<std::vector<Array>> results = executable.run({transposed});
    return results && valueOf(verify(executable, {transposed}, viewsOf(*results)))[0].passed;
  }

  static int statusOf(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  }

  Graph graph = slowGraph();
  Array data = arrayOf({3, 2}, {1, 2, 3, 4, 5, 6});
  ArrayView transposed{data.data(), DType::F32, {2, 3}, {1, 2}};
  std::function<bool()> hook = [] { return false; };
};

TEST_F(Interrupts, AreAskedForOnTheCallingThreadUntilTheFirstYes) {
  std::vector<std::thread::id> askers;
  auto second = [&] {
    askers.push_back(std::this_thread::get_id());
    return askers.size() % 2 == 0;
  };
  EXPECT_TRUE(isInterrupted(compile(graph, {.interrupted = second})));
  EXPECT_TRUE(isInterrupted(emit(graph, Listing::Assembly, {.interrupted = second})));
  EXPECT_TRUE(isInterrupted(compileLibrary(graph, {.interrupted = second})));
  EXPECT_EQ(askers, std::vector(6, std::this_thread::get_id()));
}

TEST_F(Interrupts, StopTheWorkers) {
  int64_t reached = 0;
  LibraryOptions options{
      .progress = [&](int64_t done, int64_t total) { reached = 100 * done / total; },
      .interrupted = [] { return true; }};
  EXPECT_TRUE(isInterrupted(compileLibrary(graph, options)));
  EXPECT_LT(reached, 50);
}

TEST_F(Interrupts, LeaveAVariantForALaterCall) {
  Executable executable = compileWith([] { return true; });
  EXPECT_TRUE(isInterrupted(executable.run({transposed})));
  hook = []() -> bool { throw std::range_error("the host's"); };
  EXPECT_THROW((void)executable.run({transposed}), std::range_error);
  hook = [] { return false; };
  EXPECT_TRUE(computes(executable));
}

TEST_F(Interrupts, ReachACallThatWaitsForAnothersVariant) {
  std::promise<void> started, done;
  std::once_flag once;
  Executable executable = compileWith([&, waiter = std::this_thread::get_id()] {
    if (std::this_thread::get_id() == waiter)
      return true;
    std::call_once(once, [&] {
      started.set_value();
      done.get_future().wait();
    });
    return false;
  });
  std::jthread compiler([&] { EXPECT_TRUE(computes(executable)); });
  started.get_future().wait();
  EXPECT_TRUE(isInterrupted(executable.run({transposed})));
  done.set_value();
}

TEST_F(Interrupts, LetAThreadForkWhileItHoldsALockThatTheyWant) {
  std::mutex interpreter;
  std::promise<void> started;
  std::once_flag once;
  Executable executable = compileWith([&] {
    std::call_once(once, [&] { started.set_value(); });
    std::lock_guard lock(interpreter);
    return false;
  });
  std::unique_lock lock(interpreter);
  std::jthread compiler([&] { EXPECT_TRUE(computes(executable)); });
  started.get_future().wait();
  pid_t child = fork();
  lock.unlock();
  if (child == 0) {
    alarm(60);
    _exit(computes(executable) && compile(graph) ? 0 : 1);
  }
  EXPECT_EQ(statusOf(child), 0);
}

TEST_F(Interrupts, EndTheCallInAChildThatTheyFork) {
  pid_t child = -1;
  Result<Executable> executable = compile(graph, {.interrupted = [&] {
                                            if (child < 0 && (child = fork()) == 0)
                                              alarm(60);
                                            return false;
                                          }});
  if (child == 0)
    _exit(isInterrupted(executable) ? 0 : 1);
  EXPECT_TRUE(executable);
  EXPECT_EQ(statusOf(child), 0);
}

} // namespace
} // namespace weft::test
