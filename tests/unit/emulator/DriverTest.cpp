// The driver API: what it refuses, and when work happens.

#include "emulator/Hooks.h"
#include "tests/unit/emulator/Fixture.h"

#include <bit>
#include <thread>

namespace weft::testing {
namespace {

constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

/// Sets each word of %p to that of %q, plus 1.
const std::string increment =
    kernelAround("%x = load i32, ptr %qt\n %y = add i32 %x, 1\n store i32 %y, ptr %pt");

class Driver : public Emulator {
protected:
  static CUstream newStream(unsigned flags = CU_STREAM_NON_BLOCKING) {
    CUstream stream = nullptr;
    ok(cuStreamCreate(&stream, flags));
    return stream;
  }
  static uint32_t *newPinned() {
    void *memory = nullptr;
    ok(cuMemHostAlloc(&memory, 4, 0));
    return static_cast<uint32_t *>(memory);
  }
  static uint32_t wordAt(CUdeviceptr address) { return download(address, 1)[0]; }
};

TEST(DriverDeathTest, NothingWorksBeforeInit) {
  // This style starts the process anew, so that no other test has initialised it.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  int count = 0;
  EXPECT_EXIT(std::exit(cuDeviceGetCount(&count)),
              ::testing::ExitedWithCode(CUDA_ERROR_NOT_INITIALIZED), "");
}

TEST_F(Driver, HostCannotReadDeviceMemory) {
  EXPECT_DEATH((void)*std::bit_cast<volatile char *>(allocate(1)), "");
}

TEST_F(Driver, ContextsAreAStackOnEachThread) {
  CUdeviceptr address = 0;
  std::thread([&] {
    EXPECT_TRUE(fails(cuMemAlloc(&address, 1), CUDA_ERROR_INVALID_CONTEXT));
  }).join();

  CUfunction function = load(kernelAround(""));
  CUcontext primary = nullptr, popped = nullptr;
  CUdevice device = 0;
  ok(cuDevicePrimaryCtxRetain(&primary, 1));
  ok(cuCtxPushCurrent(primary));
  ok(cuCtxGetDevice(&device));
  EXPECT_EQ(device, 1);
  EXPECT_TRUE(fails(launch(function, 0), CUDA_ERROR_INVALID_HANDLE, "the current one"));
  CUstream foreign = newStream();
  ok(cuCtxPopCurrent(&popped));
  EXPECT_EQ(popped, primary);
  EXPECT_TRUE(fails(launch(function, 0, 0, {}, foreign), CUDA_ERROR_INVALID_HANDLE, "stream's"));
  ok(launch(function, 0));

  ok(cuDevicePrimaryCtxRelease(1));
  EXPECT_TRUE(fails(cuStreamSynchronize(foreign), CUDA_ERROR_INVALID_HANDLE));
  EXPECT_TRUE(fails(cuCtxPushCurrent(primary), CUDA_ERROR_INVALID_CONTEXT));
  EXPECT_TRUE(fails(cuDevicePrimaryCtxRetain(&primary, 2), CUDA_ERROR_INVALID_DEVICE));
}

TEST_F(Driver, ImagesMustSuitTheDeviceAndTheDriver) {
  CUmodule module = nullptr;
  std::string image = imageOf(increment, "sm_90");
  EXPECT_TRUE(fails(cuModuleLoadData(&module, image.c_str()), CUDA_ERROR_INVALID_PTX, "sm_90"));
  Variable hopper("WEFT_EMULATOR_CAPABILITY", "90");
  ok(cuModuleLoadData(&module, image.c_str()));
  EXPECT_EQ(weft_emulator_last_image(), image);
  CUfunction function = nullptr;
  EXPECT_TRUE(fails(cuModuleGetFunction(&function, module, "absent"), CUDA_ERROR_NOT_FOUND));

  EXPECT_TRUE(fails(cuModuleLoadData(&module, "text"), CUDA_ERROR_INVALID_IMAGE));
  size_t bitcode = image.find("// nvvm-ir:");
  EXPECT_TRUE(fails(cuModuleLoadData(&module, image.substr(0, bitcode).c_str()),
                    CUDA_ERROR_NOT_SUPPORTED, "cuda-emulated"));
  EXPECT_TRUE(fails(cuModuleLoadData(&module, image.substr(0, bitcode + 52).c_str()),
                    CUDA_ERROR_INVALID_PTX, "damaged"));

  Variable old("WEFT_EMULATOR_DRIVER_VERSION", "11070");
  char log[8] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, std::bit_cast<void *>(sizeof log)};
  EXPECT_TRUE(fails(cuModuleLoadDataEx(&module, image.c_str(), 2, options, values),
                    CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "needs driver 11080"));
  EXPECT_STREQ(log, "PTX 7.8");
}

TEST_F(Driver, LaunchesHaveLimits) {
  int64_t compiled = weft_emulator_count("kernels_compiled");
  CUfunction function = load(kernelAround(""));
  for (Shape shape :
       {Shape{1025}, Shape{0}, Shape{32, 0}, Shape{32, 1U << 31}, Shape{32, 1, 49153}})
    EXPECT_TRUE(fails(launch(function, 0, 0, shape), invalid));
  EXPECT_EQ(weft_emulator_count("kernels_compiled"), compiled);

  auto optIn = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  EXPECT_TRUE(fails(cuFuncSetAttribute(function, optIn, 101377), invalid));
  ok(cuFuncSetAttribute(function, optIn, 101376));
  ok(launch(function, 0, 0, {1024, 1, 101376}));
  ok(cuCtxSynchronize());

  function = load(R"(define ptx_kernel void @k(ptr, ptr) "nvvm.maxntid"="64" { ret void })");
  EXPECT_TRUE(fails(launch(function, 0, 0, {96}), invalid, "1 to 64 threads, got 96"));
  ok(launch(function, 0, 0, {64}));
}

TEST_F(Driver, StreamsAreOrderedOnlyByEvents) {
  CUfunction function = load(increment);
  for (bool waits : {false, true}) {
    CUdeviceptr a = upload(Words{1}), b = upload(Words{10}), c = allocate(4);
    CUstream first = newStream(), second = newStream();
    CUevent event = nullptr;
    ok(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    ok(launch(function, b, a, {1}, first));
    ok(cuEventRecord(event, first));
    if (waits)
      ok(cuStreamWaitEvent(second, event, 0));
    ok(cuEventDestroy(event));
    ok(launch(function, c, b, {1}, second));
    ok(cuStreamSynchronize(second));
    EXPECT_EQ(wordAt(c), waits ? 3U : 11U);
  }
}

TEST_F(Driver, LegacyStreamWaitsForBlockingStreamsAlone) {
  CUdeviceptr words = upload(Words{0, 0});
  CUstream loose = newStream();
  ok(cuMemsetD8Async(words, 1, 1, newStream(CU_STREAM_DEFAULT)));
  ok(cuMemsetD8Async(words + 4, 2, 1, loose));
  EXPECT_EQ(download(words, 2), (Words{1, 0}));
  EXPECT_EQ(cuStreamQuery(loose), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(cuStreamQuery(loose), CUDA_SUCCESS);
  EXPECT_EQ(download(words, 2), (Words{1, 2}));
}

TEST_F(Driver, OnlyPinnedCopiesAreAsynchronous) {
  CUdeviceptr words = allocate(8);
  CUstream stream = newStream();
  uint32_t pageable = 1, *in = newPinned(), *out = newPinned();
  int64_t copies = weft_emulator_count("copies"), bytes = weft_emulator_count("bytes_to_host");
  *in = 1;
  ok(cuMemcpyHtoDAsync(words, &pageable, 4, stream));
  ok(cuMemcpyHtoDAsync(words + 4, in, 4, stream));
  ok(cuMemcpyDtoHAsync(out, words + 4, 4, stream));
  pageable = *in = 2;
  EXPECT_EQ(*out, poisonWord);
  ok(cuMemcpyDtoHAsync(&pageable, words, 4, stream));
  EXPECT_EQ(pageable, 1U);
  EXPECT_EQ(*out, 2U);
  EXPECT_EQ(weft_emulator_count("copies") - copies, 4);
  EXPECT_EQ(weft_emulator_count("bytes_to_host") - bytes, 8);

  EXPECT_TRUE(fails(cuMemcpyHtoDAsync(words + 6, in, 4, stream), invalid));
  EXPECT_TRUE(fails(cuMemcpyHtoDAsync(words, in, 8, stream), invalid, "pinned"));
  EXPECT_TRUE(fails(cuMemcpyDtoHAsync(std::bit_cast<void *>(words), words, 4, stream), invalid));
}

TEST_F(Driver, CopiesCrossDevices) {
  CUdeviceptr here = upload(Words{7});
  CUcontext other = nullptr;
  ok(cuCtxCreate(&other, nullptr, 0, 1));
  CUdeviceptr there = allocate(4);
  EXPECT_TRUE(fails(cuMemcpyPeerAsync(there, context, here, other, 4, nullptr), invalid));
  ok(cuMemcpyPeerAsync(there, other, here, context, 4, nullptr));
  EXPECT_EQ(wordAt(there), 7U);
  ok(cuCtxDestroy(other));
}

TEST_F(Driver, PoolMemoryLivesInStreamOrder) {
  CUfunction function = load(increment);
  CUstream first = newStream(), second = newStream();
  CUdeviceptr in = upload(Words{1}), out = allocate(4), memory = 0, again = 0;
  ok(cuMemAllocAsync(&memory, 4, first));
  ok(launch(function, memory, in, {1}, second));
  EXPECT_TRUE(fails(cuStreamSynchronize(second), CUDA_ERROR_ILLEGAL_ADDRESS, "another stream"));

  ok(launch(function, memory, in, {1}, first));
  ok(launch(function, out, memory, {1}, first));
  ok(cuMemFreeAsync(memory, first));
  EXPECT_TRUE(fails(cuMemFreeAsync(memory, first), invalid));
  ok(cuMemAllocAsync(&again, 4, first));
  EXPECT_EQ(again, memory);
  ok(cuStreamSynchronize(first));
  EXPECT_EQ(wordAt(out), 3U);
  EXPECT_EQ(wordAt(again), poisonWord);

  ok(launch(function, again, in, {1}, second));
  ok(cuMemFreeAsync(again, first));
  ok(cuStreamSynchronize(first));
  EXPECT_TRUE(fails(cuStreamSynchronize(second), CUDA_ERROR_ILLEGAL_ADDRESS, "freed"));
}

TEST_F(Driver, MemoryRunsOutAndComesBack) {
  Variable small("WEFT_EMULATOR_MEMORY", "1000");
  int64_t live = weft_emulator_count("live_allocations");
  CUdeviceptr first = allocate(600), second = 0;
  EXPECT_EQ(weft_emulator_count("live_allocations"), live + 1);
  EXPECT_TRUE(fails(cuMemAlloc(&second, 600), CUDA_ERROR_OUT_OF_MEMORY, "400 free"));
  EXPECT_TRUE(fails(cuMemAllocAsync(&second, 600, nullptr), CUDA_ERROR_OUT_OF_MEMORY));
  ok(cuMemFree(first));
  EXPECT_EQ(weft_emulator_count("live_allocations"), live);
  ok(cuMemAlloc(&second, 600));

  Variable malformed("WEFT_EMULATOR_MEMORY", "1 GB");
  EXPECT_TRUE(fails(cuMemAlloc(&second, 1), invalid, "WEFT_EMULATOR_MEMORY"));
}

TEST_F(Driver, PointersHaveAttributes) {
  auto factsOf = [](auto pointer) {
    Words facts(2, 99);
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *results[] = {&facts[0], &facts[1]};
    ok(cuPointerGetAttributes(2, names, results, std::bit_cast<CUdeviceptr>(pointer)));
    return facts;
  };
  CUdeviceptr plain = upload(Words{4}), managed = 0;
  ok(cuMemAllocManaged(&managed, 4, CU_MEM_ATTACH_GLOBAL));
  EXPECT_EQ(factsOf(plain + 3), (Words{CU_MEMORYTYPE_DEVICE, 0}));
  EXPECT_EQ(factsOf(plain + 4), (Words{0, 0}));
  EXPECT_EQ(factsOf(managed), (Words{CU_MEMORYTYPE_DEVICE, 1}));
  EXPECT_EQ(factsOf(newPinned()), (Words{CU_MEMORYTYPE_HOST, 0}));
  EXPECT_EQ(factsOf(&plain), (Words{0, 0}));

  CUpointer_attribute name = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
  CUdeviceptr reached = 0;
  void *result = &reached;
  ok(cuPointerGetAttributes(1, &name, &result, plain));
  EXPECT_EQ(reached, plain);
  CUcontext other = nullptr;
  ok(cuCtxCreate(&other, nullptr, 0, 0));
  ok(cuPointerGetAttributes(1, &name, &result, plain));
  EXPECT_EQ(reached, 0U);
  ok(cuCtxDestroy(other));

  ok(launch(load(increment), managed, plain, {1}));
  ok(cuCtxSynchronize());
  EXPECT_EQ(*std::bit_cast<uint32_t *>(managed), 5U);
  ok(cuMemFree(managed));
}

TEST_F(Driver, GraphsFollowTheirEdgesAndUpdatesSpareEarlierLaunches) {
  for (bool hasEdge : {false, true}) {
    CUdeviceptr in = upload(Words{0}), outs = allocate(8), out = outs;
    CUgraph graph = nullptr;
    CUgraphNode fillNode = nullptr, kernelNode = nullptr;
    CUgraphExec executable = nullptr;
    CUDA_MEMSET_NODE_PARAMS fill = {
        .dst = in, .value = 10, .elementSize = 1, .width = 1, .height = 1};
    void *arguments[] = {&out, &in};
    CUDA_KERNEL_NODE_PARAMS kernel = {load(increment), 1, 1, 1, 1, 1, 1, 0, arguments};
    ok(cuGraphCreate(&graph, 0));
    ok(cuGraphAddMemsetNode(&fillNode, graph, nullptr, 0, &fill, context));
    ok(cuGraphAddKernelNode(&kernelNode, graph, &fillNode, hasEdge, &kernel));
    ok(cuGraphInstantiate(&executable, graph, 0));

    int64_t launches = weft_emulator_count("launches");
    ok(cuGraphLaunch(executable, newStream()));
    out += 4;
    fill.value = 20;
    ok(cuGraphExecKernelNodeSetParams(executable, kernelNode, &kernel));
    ok(cuGraphExecMemsetNodeSetParams(executable, fillNode, &fill, context));
    ok(cuGraphLaunch(executable, nullptr));
    ok(cuGraphDestroy(graph));
    EXPECT_TRUE(fails(cuGraphExecKernelNodeSetParams(executable, kernelNode, &kernel), invalid));
    ok(cuGraphExecDestroy(executable));
    EXPECT_EQ(download(outs, 2), (hasEdge ? Words{11, 21} : Words{1, 11}));
    EXPECT_EQ(weft_emulator_count("launches") - launches, 2);
  }
}

TEST_F(Driver, CaptureRecordsWorkWithoutRunningIt) {
  CUfunction function = load(increment);
  CUstream stream = newStream();
  CUdeviceptr word = upload(Words{0}), temporary = 0;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  ok(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  ok(cuMemAllocAsync(&temporary, 4, stream));
  ok(launch(function, temporary, word, {1}, stream));
  ok(launch(function, word, temporary, {1}, stream));
  ok(cuMemFreeAsync(temporary, stream));
  ok(cuStreamEndCapture(stream, &graph));
  ok(cuGraphInstantiate(&executable, graph, 0));
  for (int i = 0; i < 2; ++i)
    ok(cuGraphLaunch(executable, nullptr));
  EXPECT_EQ(wordAt(word), 4U);

  ok(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  ok(cuThreadExchangeStreamCaptureMode(&mode));
  ok(cuMemAlloc(&temporary, 4));
  ok(cuThreadExchangeStreamCaptureMode(&mode));
  EXPECT_TRUE(fails(cuMemAlloc(&temporary, 4), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
  EXPECT_TRUE(fails(cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED));
}

TEST_F(Driver, ThreadsShareAContext) {
  CUfunction function = load(increment);
  constexpr uint32_t steps = 200;
  CUdeviceptr words = upload(Words(4));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (CUdeviceptr word = words; word < words + 16; word += 4)
    threads.emplace_back([&, word] {
      ok(cuCtxSetCurrent(context));
      for (uint32_t i = 0; i < steps; ++i) {
        ok(launch(function, word, word, {1}, CU_STREAM_PER_THREAD));
        ok(cuStreamSynchronize(CU_STREAM_PER_THREAD));
      }
    });
  threads.clear();
  EXPECT_EQ(download(words, 4), Words(4, steps));
}

TEST_F(Driver, TestsCanCountCallsAndMakeOneFail) {
  int64_t calls = weft_emulator_count("cuMemAlloc");
  CUdeviceptr address = 0;
  weft_emulator_fail("cuMemAlloc", CUDA_ERROR_UNKNOWN, 1);
  for (CUresult expected : {CUDA_SUCCESS, CUDA_ERROR_UNKNOWN, CUDA_SUCCESS})
    EXPECT_EQ(cuMemAlloc(&address, 1), expected);
  EXPECT_EQ(weft_emulator_count("cuMemAlloc") - calls, 3);
  EXPECT_EQ(weft_emulator_count("lanches"), -1);
}

} // namespace
} // namespace weft::testing
