// Many threads at once, and many compilations one after another.
#include "Harness.h"

#include <barrier>
#include <filesystem>
#include <fstream>
#include <malloc.h>
#include <thread>

namespace weft::test {
namespace {

constexpr int threadCount = 16;

/// For an `x` of ones, every element of its result is `factor`.
Tensor scaledMean(const Tensor &x, int factor) { return mean(x * factor, 1); }

Graph scaling(int factor) {
  Graph graph;
  graph.output("y", scaledMean(graph.input("x", DType::F32, {dynamic, 64}), factor));
  return graph;
}

void expectGives(const Executable &executable, int factor, int64_t rows,
                 bool isTransposed = false) {
  std::vector<float> ones(rows * 64, 1);
  ArrayView x{ones.data(), DType::F32, {rows, 64}};
  if (isTransposed)
    x.strides = {1, rows};
  EXPECT_THAT(elementsOf(valueOf(executable.run({x}))[0]), testing::Each(factor));
}

class Endurance : public testing::TestWithParam<bool> {
protected:
  void SetUp() override {
    std::string pattern = std::filesystem::temp_directory_path() / "weft-test-XXXXXX";
    folder = mkdtemp(pattern.data());
    setenv("WEFT_CACHE_DIR", folder.c_str(), 1);
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  static void atOnce(const std::function<void(int)> &work) {
    std::barrier start(threadCount);
    std::vector<std::jthread> threads;
    threads.reserve(threadCount);
    for (int number = 0; number < threadCount; ++number)
      threads.emplace_back([&, number] {
        start.arrive_and_wait();
        work(number);
      });
  }

  std::string folder;
  CompileOptions options{.threads = 3, .cache = GetParam()};
};

TEST_P(Endurance, ThreadsCompileAndCallOneGraph) {
  Graph graph = scaling(3);
  Executable shared = valueOf(compile(graph, options));
  atOnce([&](int number) {
    Executable own = valueOf(compile(graph, options));
    for (int call = 0; call < 10; ++call) {
      expectGives(own, 3, 1 + call);
      expectGives(shared, 3, 2000 + number, /*isTransposed=*/number % 2 == 1);
    }
  });
}

TEST_P(Endurance, ThreadsCompileAndCallManyGraphs) {
  atOnce([&](int number) {
    Graph graph = valueOf(Graph::parse(valueOf(scaling(number).text())));
    Executable executable = valueOf(compile(graph, options));
    EXPECT_TRUE(vjp(graph));
    for (int call = 0; call < 10; ++call)
      expectGives(executable, number, 2000 + call);
  });
}

TEST_P(Endurance, ThreadsBuildOneGraph) {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {1, 64});
  atOnce([&](int number) { graph.output(std::to_string(number), scaledMean(x, number)); });
  Executable executable = valueOf(compile(graph, options));
  std::vector<Array> results = valueOf(executable.run({arrayOf({1, 64}, std::vector(64, 1.0F))}));
  ASSERT_EQ(results.size(), threadCount);
  for (int number = 0; number < threadCount; ++number)
    EXPECT_EQ(elementsOf(results[number])[0], std::stoi(executable.outputs()[number].name));
}

/// The bytes that are allocated, and those that are mapped but for the allocator's, such as code.
int64_t bytesInUse() {
  struct mallinfo2 heap = mallinfo2();
  auto total = static_cast<int64_t>(heap.uordblks + heap.hblkhd);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);)
    if (line.find(" rw-p ") == std::string::npos && line.find(" ---p ") == std::string::npos)
      total += std::stoull(line.substr(line.find('-') + 1), nullptr, 16) -
               std::stoull(line, nullptr, 16);
  return total;
}

/// Without the cache, 10,000 cycles take minutes, and need WEFT_TEST_ALL.
TEST_P(Endurance, CyclesLeaveMemoryFlat) {
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  GTEST_SKIP() << "a sanitizer has its own allocator, and ASan its own check for leaks";
#endif
  int cycles = options.cache || std::getenv("WEFT_TEST_ALL") ? 10'000 : 200;
  auto repeat = [&](int count) {
    for (int cycle = 0; cycle < count; ++cycle) {
      Graph graph;
      graph.output("y", -graph.input("x", DType::F32, {2}));
      Result<std::vector<Array>> y = valueOf(compile(graph, options)).run({arrayOf({2}, {1, 2})});
      ASSERT_THAT(elementsOf(valueOf(y)[0]), testing::ElementsAre(-1, -2));
    }
  };
  repeat(20);
  int64_t before = bytesInUse();
  repeat(cycles);
  EXPECT_LT(bytesInUse() - before, 32 << 10);
}

INSTANTIATE_TEST_SUITE_P(Cache, Endurance, testing::Bool(), testing::PrintToStringParamName());

} // namespace
} // namespace weft::test
