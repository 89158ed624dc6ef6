// Arrays, graphs and calls on the stand-in CUDA driver.
#include "Harness.h"

#include "emulator/Counters.h"

#include <cuda.h>

#include <thread>

namespace weft::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// As a graph names them, and as arrays do.
const Device cpu, cuda("cuda"), cuda1("cuda:1");
const Device gpu("cuda-emulated"), gpu1("cuda-emulated:1");

/// How far one of the stand-in's totals has grown since this was made.
class Growth {
public:
  explicit Growth(const char *name) : name(name), start(weft_emulator_count(name)) {
    EXPECT_GE(start, 0) << name;
  }
  int64_t operator*() const { return weft_emulator_count(name) - start; }

private:
  const char *name;
  int64_t start;
};

/// A stream of the host's own, which does not wait for the default one.
class OwnStream {
public:
  OwnStream() {
    CUcontext context = nullptr;
    EXPECT_EQ(cuInit(0), CUDA_SUCCESS);
    EXPECT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    EXPECT_EQ(cuCtxPushCurrent(context), CUDA_SUCCESS);
    EXPECT_EQ(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    EXPECT_EQ(cuCtxPopCurrent(&context), CUDA_SUCCESS);
  }
  OwnStream(const OwnStream &) = delete;
  ~OwnStream() { EXPECT_EQ(cuStreamDestroy(stream), CUDA_SUCCESS); }
  operator Stream() const { return Stream(stream); }

private:
  CUstream stream = nullptr;
};

Executable emulated(const Graph &graph) { return valueOf(compile(graph, {.device = gpu.name})); }

Array onGpu(const std::vector<float> &values, const Device &device = gpu) {
  return valueOf(arrayOf({std::ssize(values)}, values).to(device));
}

Array pinned(const std::vector<float> &values) {
  Array array = valueOf(Array::allocatePinned(DType::F32, {std::ssize(values)}, {}, gpu));
  std::ranges::copy(values, elementsOf(array).begin());
  return array;
}

template <typename T = float>
std::vector<T> read(const Array &array, Stream stream = Stream(nullptr)) {
  Array onHost = valueOf(array.to(cpu, {.stream = stream}));
  return {elementsOf<T>(onHost).begin(), elementsOf<T>(onHost).end()};
}

Executable doubling() {
  Graph graph;
  graph.output("y", graph.input("x", DType::F32, {dynamic}) * 2);
  return emulated(graph);
}

TEST(Devices, AreEqualWhereArraysAreInOnePlace) {
  EXPECT_EQ(cuda, Device("cuda:0"));
  EXPECT_EQ(cpu, Device("cpu:0"));
  EXPECT_NE(cuda, cuda1);
  EXPECT_NE(cuda, gpu);
  for (const char *name : {"tpu", "default", "cuda:", "cuda:-1", "cuda-emulated1", "cpu:1"})
    EXPECT_THAT(errorOf(Array::allocate(DType::F32, {1}, {}, Device(name))),
                HasSubstr("cuda-emulated[:N], got '" + std::string(name) + "'"));
  EXPECT_THAT(errorOf(Array::allocatePinned(DType::F32, {1}, {}, cpu)), HasSubstr("of a GPU"));
}

TEST(Devices, ArraysTravelAndAreFreed) {
  Growth allocations("live_allocations"), between("bytes_between_devices");
  {
    Array first = onGpu({1, 2, 3}), second = valueOf(first.to(gpu1));
    EXPECT_EQ(first.device().name, "cuda-emulated:0");
    EXPECT_EQ(valueOf(first.to(gpu)).data(), first.data());
    EXPECT_NE(valueOf(Array::copyOf(first, gpu)).data(), first.data());
    EXPECT_THAT(read(second), ElementsAre(1, 2, 3));
    EXPECT_THAT(read(onGpu({})), ElementsAre());
    EXPECT_GE(*between, 12);
    EXPECT_EQ(*allocations, 2);
  }
  EXPECT_EQ(*allocations, 0);
}

TEST(Devices, ACopyKeepsItsStrides) {
  float values[] = {0, 1, 2, 3, 4, 5, 6};
  Growth sent("bytes_to_device");
  Array there = valueOf(Array::copyOf({&values[5], DType::F32, {2, 3}, {0, -2}}, gpu));
  EXPECT_EQ(*sent, 5 * 4);
  EXPECT_THAT(there.strides(), ElementsAre(0, -2));

  Graph graph;
  graph.output("y", graph.constant(there));
  EXPECT_THAT(read(valueOf(valueOf(compile(graph)).run({}))[0]), ElementsAre(5, 3, 1, 5, 3, 1));
  EXPECT_THAT(errorOf(Array::copyOf({values, DType::F32, {3}, {INT64_MIN}}, gpu)),
              HasSubstr("beyond any address"));
  EXPECT_THAT(errorOf(Array::copyOf({nullptr, DType::F32, {3}}, gpu)), HasSubstr("null"));
}

TEST(Devices, CopiesAndCallsFollowTheHostsStream) {
  OwnStream stream;
  Executable executable = doubling();
  Array source = pinned({1, 2, 3});
  Growth waits("synchronizations"), pins("live_pinned_allocations");
  CopyOptions later{.nonBlocking = true, .stream = stream};
  Array x = valueOf(source.to(gpu, later));
  Array y = valueOf(executable.run({x}, stream))[0];
  Array result = valueOf(y.to(cpu, later));
  EXPECT_EQ(*waits, 0);
  EXPECT_EQ(*pins, 1);
  ASSERT_EQ(errorOf(synchronize(gpu, stream)), "no error");
  EXPECT_THAT(read(result), ElementsAre(2, 4, 6));
}

TEST(Devices, ToGivesTheSameTensorWhereNothingChanges) {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {2}), half = graph.input("half", DType::F16, {2});
  Tensor host = graph.input("host", DType::F32, {2}, {.device = cpu});
  Tensor moved = to(host, cuda);
  EXPECT_TRUE(to(host, Device("cpu:0"), {}, {.nonBlocking = true}).is(host));
  EXPECT_TRUE(to(moved, cuda, DType::F32).is(moved));
  EXPECT_TRUE(to(moved, moved + 1).is(moved));
  EXPECT_TRUE(to(x, x * 2).is(x));
  EXPECT_FALSE(moved.is(host));
  EXPECT_FALSE(to(moved, cuda, {}, {.copy = true}).is(moved));
  EXPECT_FALSE(to(moved, cuda1).is(moved));
  EXPECT_FALSE(to(x, host).is(x));
  EXPECT_FALSE(to(x, half).is(x));
  EXPECT_THAT(errorOf(graph.input("z", DType::F32, {}, {.device = gpu}).status()),
              AllOf(HasSubstr("input 'z'"), HasSubstr(R"(or "default", got "cuda-emulated")")));
}

TEST(Devices, ToFollowsAGraphAsItGrows) {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {2}, {.device = cuda1});
  for (int step = 0; step < 20'000; ++step) {
    x = x + graph.input("w" + std::to_string(step), DType::F32, {}, {.device = cpu});
    ASSERT_TRUE(to(x, cuda1).is(x));
  }
  // An input goes with any device once a size is read from it, and so does what is made of it.
  Tensor sizes = graph.input("sizes", DType::I64, {2}), like = to(sizes, DType::F32);
  EXPECT_FALSE(to(x, like).is(x));
  sizeAt(sizes, {0});
  EXPECT_TRUE(to(x, like).is(x));
}

TEST(Devices, EachFormOfToReachesItsDevice) {
  Graph graph;
  Tensor host = graph.input("host", DType::F32, {2}, {.device = cpu});
  Tensor whole = graph.input("whole", DType::I32, {2});
  graph.output("device", to(host, cuda1) + 1);
  graph.output("dtype", to(host, cuda, DType::F64));
  graph.output("other", to(host, whole) + whole);
  graph.output("back", to(whole, host) * host);
  graph.output("copy", to(whole, cuda, {}, {.copy = true}));
  graph.output("declared", whole * 2, {.device = cpu});
  graph.output("across", to(to(host, cuda1) * 2, cuda) + whole);
  std::vector<Array> inputs = {arrayOf({2}, {1.5, -2}),
                               valueOf(arrayOf<int32_t>({2}, {10, 20}).to(gpu))};
  Executable executable = emulated(graph);
  std::vector<Array> y = valueOf(executable.run(viewsOf(inputs)));

  std::vector<Device> devices;
  std::ranges::transform(y, std::back_inserter(devices), &Array::device);
  EXPECT_THAT(devices, ElementsAre(gpu1, gpu, gpu, cpu, gpu, cpu, gpu));
  EXPECT_THAT(read(y[0]), ElementsAre(2.5, -1));
  EXPECT_THAT(read<double>(y[1]), ElementsAre(1.5, -2));
  EXPECT_THAT(read<int32_t>(y[2]), ElementsAre(11, 18));
  EXPECT_THAT(read(y[3]), ElementsAre(15, -40));
  EXPECT_THAT(read<int32_t>(y[4]), ElementsAre(10, 20));
  EXPECT_THAT(read<int32_t>(y[5]), ElementsAre(20, 40));
  EXPECT_THAT(read(y[6]), ElementsAre(13, 16));

  // Wherever the arrays are.
  std::vector<Array> swapped = {valueOf(inputs[0].to(gpu1)), valueOf(inputs[1].to(cpu))};
  for (const Comparison &comparison : valueOf(verify(executable, viewsOf(swapped), viewsOf(y))))
    EXPECT_TRUE(comparison.passed) << comparison.name;
  EXPECT_THAT(valueOf(explain(graph, {.device = gpu.name}, viewsOf(inputs))),
              HasSubstr(": cuda:1 to cuda:0\n"));

  Executable portable = valueOf(compile(valueOf(graph.withoutDevices())));
  EXPECT_THAT(read(valueOf(portable.run({inputs[0], swapped[1]}))[6]), ElementsAre(13, 16));
}

TEST(Devices, TheOptionsOrdinalIsWhatCudaMeans) {
  Graph graph;
  graph.output("y", to(graph.input("x", DType::F32, {2}), cuda) + 1);
  Growth copies("copies");
  Executable executable = valueOf(compile(graph, {.device = gpu1.name}));
  EXPECT_EQ(executable.outputs()[0].device.name, gpu1.name);
  Array y = valueOf(executable.run({onGpu({1, 2}, gpu1)}))[0];
  EXPECT_EQ(*copies, 1);
  EXPECT_THAT(read(y), ElementsAre(2, 3));
}

TEST(Devices, NonBlockingCopiesInAGraph) {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {3}, {.device = cpu});
  graph.output("y", to(to(x, cuda, {}, {.nonBlocking = true}) * 2, cpu, {}, {.nonBlocking = true}));
  Executable executable = emulated(graph);
  OwnStream stream;

  Array in = pinned({1, 2, 3}), out = pinned({0, 0, 0});
  Growth waits("synchronizations");
  ASSERT_EQ(errorOf(executable.run({in}, {out}, stream)), "no error");
  EXPECT_EQ(*waits, 0);
  ASSERT_EQ(errorOf(synchronize(gpu, stream)), "no error");
  EXPECT_THAT(read(out), ElementsAre(2, 4, 6));

  // Pageable memory is the host's again as soon as the call returns.
  Array pageable = arrayOf({3}, {4, 5, 6});
  ASSERT_EQ(errorOf(executable.run({pageable}, {out}, stream)), "no error");
  std::ranges::fill(elementsOf(pageable), nan);
  ASSERT_EQ(errorOf(synchronize(gpu, stream)), "no error");
  EXPECT_THAT(read(out), ElementsAre(8, 10, 12));
  ASSERT_EQ(errorOf(executable.run({in}, {pageable}, stream)), "no error");
  EXPECT_THAT(read(pageable), ElementsAre(2, 4, 6));
}

/// The bytes that one call moves to the GPU and back, for 100 elements that start on `device`.
std::pair<int64_t, int64_t> traffic(DType dtype, const Device &device,
                                    const std::function<Tensor(const Tensor &)> &build) {
  Graph graph;
  graph.output("y", build(graph.input("x", dtype, {100}, {.device = device})));
  Executable executable = emulated(graph);
  std::vector<char> ones(100 * bytesOf(dtype), 1);
  Array x = valueOf(Array::copyOf({ones.data(), dtype, {100}}, executable.inputs()[0].device));
  Growth sent("bytes_to_device"), fetched("bytes_to_host");
  Array y = valueOf(executable.run({x}))[0];
  std::pair bytes(*sent, *fetched);
  EXPECT_TRUE(valueOf(verify(executable, {x}, {y}))[0].passed);
  return bytes;
}

TEST(Devices, NeedlessCopiesFoldAway) {
  using testing::Pair;
  EXPECT_THAT(traffic(DType::F32, cuda, [](auto &x) { return to(to(x, cpu), cuda) + 1; }),
              Pair(0, 0));
  EXPECT_THAT(traffic(DType::F32, cpu, [](auto &x) { return to(to(x, cuda), cpu) + 1; }),
              Pair(0, 0));
  EXPECT_THAT(
      traffic(DType::F32, cpu, [](auto &x) { return to(x, cuda) * to(x, Device("cuda:0")); }),
      Pair(400, 0));
}

TEST(Devices, ACastRunsOnTheSideThatMovesFewerBytes) {
  using testing::Pair;
  EXPECT_THAT(traffic(DType::U8, cpu, [](auto &x) { return to(x, cuda, DType::F32); }),
              Pair(100, 0));
  EXPECT_THAT(traffic(DType::U8, cpu, [](auto &x) { return to(to(x, DType::F32), cuda); }),
              Pair(100, 0));
  EXPECT_THAT(traffic(DType::F64, cpu, [](auto &x) { return to(to(x, cuda), DType::F16); }),
              Pair(200, 0));
  EXPECT_THAT(traffic(DType::F32, cuda, [](auto &x) { return to(x, cpu, DType::U8); }),
              Pair(0, 100));
  EXPECT_THAT(traffic(DType::F16, cuda, [](auto &x) { return to(x, cpu, DType::F32); }),
              Pair(0, 200));
}

TEST(Devices, AGradientReturnsToItsInputsDevice) {
  Graph graph;
  Tensor x = graph.input("x", DType::F64, {3}, {.device = cpu}),
         w = graph.input("w", DType::F32, {3});
  graph.output("loss", sum(square(to(x, w)) * w));
  std::vector<Array> gradients = valueOf(
      emulated(valueOf(grad(graph))).run({arrayOf<double>({3}, {1, 2, 3}), onGpu({5, 6, 7})}));
  EXPECT_EQ(gradients[0].device(), cpu);
  EXPECT_EQ(gradients[1].device(), gpu);
  EXPECT_THAT(read<double>(gradients[0]), ElementsAre(10, 24, 42));
  EXPECT_THAT(read(gradients[1]), ElementsAre(1, 4, 9));
}

TEST(Devices, ArgumentsMayBeStridedOrStartAnywhere) {
  Executable executable = doubling();
  Array x = onGpu({0, 1, 2, 3, 4, 5, 6, 7, 8, 9}), y = onGpu(std::vector<float>(10, -1));
  auto part = [](const Array &array, int64_t first, int64_t count, int64_t step) {
    return MutableArrayView{
        static_cast<float *>(array.data()) + first, DType::F32, {count}, {step}, array.device()};
  };
  ASSERT_EQ(errorOf(executable.run({part(x, 1, 8, 1)}, {part(y, 1, 8, 1)})), "no error");
  EXPECT_THAT(read(y), ElementsAre(-1, 2, 4, 6, 8, 10, 12, 14, 16, -1));
  ASSERT_EQ(errorOf(executable.run({part(x, 9, 3, -1)}, {part(y, 0, 3, 4)})), "no error");
  EXPECT_THAT(read(y), ElementsAre(18, 2, 4, 6, 16, 10, 12, 14, 14, -1));
}

constexpr int steps = 24;

/// Unfused, so that it has many kernels.
Executable counting() {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {dynamic}), y = x;
  for (int step = 0; step < steps; ++step)
    y = y + x;
  graph.output("y", y);
  return valueOf(compile(graph, {.fuse = false, .device = gpu.name}));
}

TEST(Devices, ManyKernelsAreReplayedWithEachCallsPointersAndSizes) {
  Executable executable = counting();
  Growth replays("graph_launches");
  // All stay alive, so that no call has another's addresses, and none is read before the last call.
  std::vector<Array> inputs, outputs;
  for (size_t size : {5, 5, 5, 5, 3000, 3000, 3000, 0, 5, 5}) {
    inputs.push_back(onGpu(std::vector(size, static_cast<float>(inputs.size()))));
    outputs.push_back(valueOf(executable.run({inputs.back()}))[0]);
  }
  for (size_t call = 0; call < outputs.size(); ++call)
    EXPECT_EQ(read(outputs[call]),
              std::vector(inputs[call].elementCount(), static_cast<float>(call * (steps + 1))));
  EXPECT_GE(*replays, 3);
}

TEST(Devices, ThreadsCallAtOnceOnTheirOwnStreamsOrTheDefaultOne) {
  Executable executable = counting();
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int number = 0; number < 4; ++number)
    threads.emplace_back([&executable, number] {
      OwnStream own;
      Stream stream = number % 2 ? Stream(own) : Stream(nullptr);
      for (int call = 0; call < 6; ++call) {
        auto value = static_cast<float>(number * 10 + call);
        Array x = onGpu(std::vector(7 + number, value));
        EXPECT_EQ(read(valueOf(executable.run({x}, stream))[0], stream),
                  std::vector(7 + number, value * (steps + 1)));
      }
    });
}

TEST(Devices, AnArrayInTheWrongPlaceIsRefusedByName) {
  Executable executable = doubling();
  Array host = arrayOf({2}, {1, 2}), there = onGpu({1, 2}), other = onGpu({1, 2}, gpu1);
  auto labelled = [](MutableArrayView view, const Device &device) {
    view.device = device;
    return view;
  };
  EXPECT_EQ(errorOf(executable.run({host})),
            "input 'x': expected an array on cuda-emulated:0, got one on cpu");
  EXPECT_EQ(errorOf(executable.run({there}, {other})),
            "output 'y': expected an array on cuda-emulated:0, got one on cuda-emulated:1");
  EXPECT_THAT(errorOf(executable.run({labelled(there, cuda)})), HasSubstr("got one on cuda"));
  EXPECT_THAT(errorOf(there.to(cuda)), HasSubstr("another driver"));

  // Here only the driver can tell that the label is false.
  EXPECT_THAT(errorOf(executable.run({labelled(host, gpu)})),
              AllOf(HasSubstr("input 'x'"), HasSubstr("host")));
  EXPECT_THAT(errorOf(executable.run({there}, {labelled(host, gpu)})), HasSubstr("output 'y'"));
  EXPECT_THAT(errorOf(executable.run({labelled(other, gpu)})), HasSubstr("input 'x'"));
  EXPECT_FALSE(Array::copyOf(labelled(host, gpu), cpu));
  EXPECT_THAT(read(valueOf(executable.run({there}))[0]), ElementsAre(2, 4));
}

TEST(Devices, ExhaustedMemoryIsAnErrorAndTheNextCallWorks) {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {dynamic});
  graph.output("y", sum(x * 2));
  // The product is stored, and a broadcast input makes it as large as one likes.
  Executable summing = valueOf(compile(graph, {.fuse = false, .device = gpu.name}));
  Array one = onGpu({3});
  ArrayView huge{one.data(), DType::F32, {int64_t{1} << 40}, {0}, gpu};

  for (const Error &error : {Array::allocate(DType::F32, huge.shape, {}, gpu).error(),
                             doubling().run({huge}).error(), summing.run({huge}).error()}) {
    EXPECT_EQ(error.kind, Error::Kind::OutOfMemory) << error.message;
    EXPECT_THAT(error.message, HasSubstr("memory"));
  }
  EXPECT_THAT(read(valueOf(summing.run({one}))[0]), ElementsAre(6));
}

TEST(Devices, OperandsOnTwoDevicesAreAMistakeAtTheirOp) {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {2});
  graph.output("y", x + graph.input("host", DType::F32, {2}, {.device = cpu}));
  EXPECT_THAT(errorOf(compile(graph, {.device = gpu.name})),
              AllOf(HasSubstr("DevicesTest.cpp"), HasSubstr("cuda:0"), HasSubstr("cpu")));
  EXPECT_EQ(errorOf(compile(graph)), "no error");
}

} // namespace
} // namespace weft::test
