// Faults of each kind, planted in a compilation through the hook by which MLIR runs its passes.
#include "compiler/graph/Snapshot.h"
#include "compiler/jit/Compilation.h"
#include "compiler/support/Workers.h"
#include "weft/Weft.h"

#include "mlir/Pass/Pass.h"

#include <gmock/gmock.h>

#include <filesystem>

namespace weft {
namespace {

using testing::HasSubstr;

Graph doubling() {
  Graph graph;
  graph.output("y", graph.input("x", DType::F32, {4}) * 2);
  return graph;
}

/// Calls `fault` in place of the pass `weft-vectorize`.
Error errorAfter(const std::function<void()> &fault) {
  Snapshot taken = *snapshot(doubling());
  Status status = interruptibly({}, [&] {
    auto compilation = *Compilation::run(taken, {}, {}, Compilation::Stage::Graph);
    compilation->workspace().context().registerActionHandler(
        [&](llvm::function_ref<void()> step, const mlir::tracing::Action &action) {
          const auto *running = llvm::dyn_cast<mlir::PassExecutionAction>(&action);
          running && running->getPass().getArgument() == "weft-vectorize" ? fault() : step();
        });
    return compilation->advanceTo(Compilation::Stage::Llvm);
  });
  EXPECT_TRUE(compile(doubling())) << "the host must be able to go on";
  return status.error();
}

void expectReproducer(const Error &error, const std::string &cause) {
  EXPECT_EQ(error.kind, Error::Kind::Internal);
  EXPECT_THAT(error.message, testing::StartsWith("internal compiler error: "));
  EXPECT_THAT(error.message, HasSubstr(cause));
  llvm::StringRef command = llvm::StringRef(error.message).split("To repeat it: ").second;
  // NOLINTNEXTLINE(bugprone-command-processor): the line is meant for a shell.
  EXPECT_EQ(std::system((command + " | grep -q llvm.fmul").str().c_str()), 0) << error.message;
  EXPECT_TRUE(std::filesystem::remove(command.rsplit(' ').second.str()));
}

TEST(Faults, AFailedAssertionLeavesAReproducer) {
  expectReproducer(errorAfter([] { llvm::SmallVector<int>().front() = 1; }), "expected !empty()");
}

TEST(Faults, SoDoesCodeThatShouldNotBeReached) {
  expectReproducer(errorAfter([] { llvm_unreachable("no such mode"); }), "no such mode");
}

TEST(Faults, SoDoesAFatalErrorInLlvm) {
  expectReproducer(errorAfter([] { llvm::report_fatal_error("Cannot select"); }), "Cannot select");
}

TEST(Faults, SoDoesAnException) {
  expectReproducer(errorAfter([] { std::ignore = std::optional<int>().value(); }),
                   "bad optional access");
}

TEST(Faults, SoDoesOneOnAnotherWorker) {
  auto failInOne = [](size_t number) { assert(number != 2); };
  expectReproducer(errorAfter([&] { runInParallel(5, failInOne); }), "number != 2");
}

TEST(Faults, ALackOfMemoryIsNoBug) {
  Error error = errorAfter([] { llvm::report_bad_alloc_error("Allocation failed"); });
  EXPECT_EQ(error.kind, Error::Kind::OutOfMemory);
  EXPECT_EQ(error.message, "out of memory in the compiler");
}

TEST(Faults, TheHostsOwnStillEndIt) {
  EXPECT_DEATH(llvm::report_fatal_error("the host's"), "LLVM ERROR: the host's");
  EXPECT_DEATH(llvm::SmallVector<int>().front() = 1, "Assertion");
  EXPECT_THROW(std::get_new_handler()(), std::bad_alloc);
}

} // namespace
} // namespace weft
