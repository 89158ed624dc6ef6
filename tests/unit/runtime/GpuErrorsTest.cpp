// Each failure names its cause, leaks nothing, and leaves the process able to go on.
#include "GpuPrograms.h"

#include <bit>

namespace {

TEST_F(Gpu, SaysWhatIsWrongWithADriver) {
  weft_cuda *other = driver;
  expectErrorWith(weft_cuda_open("./no-such-driver.so", &other),
                  "cannot load the CUDA driver: ./no-such-driver.so", WEFT_DEVICE_ERROR);
  EXPECT_EQ(other, nullptr);
  expectError(weft_cuda_open("libc.so.6", &other),
              "expected a CUDA driver in 'libc.so.6', but it lacks cuDriverGetVersion",
              WEFT_DEVICE_ERROR);
  EXPECT_OK(weft_cuda_open(WEFT_EMULATOR_PATH, &other));
  EXPECT_EQ(other, driver);
}

// In a new process, where the runtime has not opened the driver yet.
TEST(GpuDeathTest, RefusesToStartAnOldOrIdleDriver) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto open = [] {
    weft_cuda *driver = nullptr;
    for (auto [variable, value] : {std::pair{"WEFT_EMULATOR_DRIVER_VERSION", "11080"},
                                   std::pair{"WEFT_EMULATOR_DEVICES", "0"}}) {
      setenv(variable, value, 1);
      if (weft_cuda_open(WEFT_EMULATOR_PATH, &driver) == WEFT_DEVICE_ERROR)
        fprintf(stderr, "%s; ", weft_last_error());
      unsetenv(variable);
    }
    std::_Exit(weft_cuda_open(WEFT_EMULATOR_PATH, &driver));
  };
  EXPECT_EXIT(open(), testing::ExitedWithCode(WEFT_OK),
              "too old: Weft needs one for CUDA 12.0 or newer, and this one is for CUDA 11.8; "
              "the CUDA driver cannot start: CUDA_ERROR_NO_DEVICE");
}

TEST_F(Gpu, RefusesADriverOlderThanTheProgram) {
  program.gpu_driver_version = 12040;
  set("WEFT_EMULATOR_DRIVER_VERSION", "12020");
  expectError(tryToLoad(),
              "the NVIDIA driver is too old: the program needs one for CUDA 12.4 or newer, and "
              "this one is for CUDA 12.2",
              WEFT_DEVICE_ERROR);
}

TEST_F(Gpu, RefusesAnUnfitCard) {
  kernels[AddThroughShared].shared_bytes = 1 << 20;
  expectErrorWith(tryToLoad(), "add_through_shared needs 1048576 bytes of shared memory",
                  WEFT_DEVICE_ERROR);
  set("WEFT_EMULATOR_CAPABILITY", "75");
  expectErrorWith(tryToLoad(), "needs compute capability 8.0 or more, and the card has 7.5",
                  WEFT_DEVICE_ERROR);
  gpus[0].device_index = input.device_index = output.device_index = 2;
  expectError(tryToLoad(), "there is no device cuda:2: the driver finds 2 GPUs", WEFT_DEVICE_ERROR);
}

TEST_F(Gpu, ReportsCodeThatDoesNotLoad) {
  kernels[Add].name = "absent";
  expectErrorWith(tryToLoad(), "cuda:0: cannot load absent: CUDA_ERROR_NOT_FOUND",
                  WEFT_DEVICE_ERROR);
  program.ptx = "nonsense";
  // The log is in the brackets.
  expectErrorWith(tryToLoad(), "cuda:0: the driver cannot load the PTX (", WEFT_DEVICE_ERROR);
}

TEST_F(Gpu, RefusesMalformedPrograms) {
  std::function<void(weft_call &)> mistakes[] = {
      [](weft_call &call) { call.launch_grid(&call, AddOnSecondGpu, nullptr, 1); },
      [](weft_call &call) { call.clear(&call, nullptr, 1, 4); },
      [](weft_call &call) { call.copy(&call, nullptr, 0, nullptr, 0, 4, 0); }};
  load();
  for (const auto &mistake : mistakes) {
    body = mistake;
    expectErrorWith(run(upload({1}), upload({1})), "asks for a malformed", WEFT_BAD_PROGRAM);
  }
  place(output, 1);
  expectError(tryToLoad(), "the program's output 0 is malformed", WEFT_BAD_PROGRAM);
  kernels[Add].gpu = 1;
  expectError(tryToLoad(), "the program's list of GPUs or of their kernels is malformed",
              WEFT_BAD_PROGRAM);
}

TEST_F(Gpu, RefusesTensorsInTheWrongPlace) {
  load();
  Floats host(8);
  weft_tensor x = upload(host), y = upload(host), onSecond = upload(host, 1);
  auto *bytes = static_cast<char *>(x.data);
  std::pair<weft_tensor, std::string> cases[] = {
      {view(host.data(), 8, WEFT_HOST), "a tensor on cuda:0, got one on cpu"},
      {onSecond, "a tensor on cuda:0, got one on cuda:1"},
      {view(host.data(), 8), "memory on cuda:0, got host memory, or memory that has been freed"},
      {view(pin(host), 8), "memory on cuda:0, got pinned host memory"},
      {view(onSecond.data, 8), "memory on cuda:0, got memory on cuda:1"},
      {view(bytes + 4, 8), "32 bytes on cuda:0, but its allocation ends after 28"},
      {view(bytes + 2, 8),
       "f32 data on a GPU to be aligned to 4 bytes, got an address 2 past that"}};
  for (const auto &[wrong, message] : cases) {
    expectError(run(wrong, y), "input 'x': expected " + message);
    expectError(run(y, wrong), "output 'y': expected " + message);
  }
  expectError(run(x, x), "output 'y': expected memory of its own, but it overlaps input 'x'");
  expectError(run(x, y, newStream(1)), "expected a stream on cuda:0, got one on another device");
  expectToAdd(1);
}

TEST_F(Gpu, ChecksTheLastByteOfPooledMemory) {
  load();
  CUstream stream = newStream();
  CUdeviceptr pooled = 0;
  ASSERT_EQ(cuMemAllocAsync(&pooled, 32, stream), CUDA_SUCCESS);
  auto *data = std::bit_cast<void *>(pooled);
  EXPECT_OK(run(upload(ramp(8)), view(data, 8), stream));
  EXPECT_EQ(download(view(data, 8), stream), ramp(8, 1));
  expectError(run(upload(ramp(1000)), view(data, 1000), stream),
              "output 'y': expected 4000 bytes on cuda:0, but its allocation ends after 32");
  EXPECT_CUDA(cuMemFreeAsync(pooled, stream));
}

TEST_F(Gpu, RefusesWhatACaptureCannotHold) {
  weft_tensor x = upload({1}), y = upload({1});
  CUstream stream = newStream();
  auto expectRefusal = [&](const std::string &cause) {
    EXPECT_CUDA(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    expectErrorWith(run(x, y, stream), cause, WEFT_BAD_INPUT);
    CUgraph graph = nullptr;
    EXPECT_CUDA(cuStreamEndCapture(stream, &graph));
    EXPECT_CUDA(cuGraphDestroy(graph));
  };
  CUcontext own = nullptr;
  ASSERT_EQ(cuCtxCreate(&own, nullptr, 0, 0), CUDA_SUCCESS);
  load();
  EXPECT_CUDA(cuCtxSetCurrent(nullptr));
  expectRefusal("cannot load the module into a new context");
  set("WEFT_EMULATOR_POOLS", "0");
  load();
  expectRefusal("the device has no memory pools");
  module.reset();
  arenaTensors = 0;
  useTwoGpus();
  load();
  expectRefusal("cannot use both cuda:0 and cuda:1");
  EXPECT_CUDA(cuCtxDestroy(own));
}

TEST_F(Gpu, RefusesDeviceMemoryAsACpuTensor) {
  place(input, WEFT_HOST);
  place(output, WEFT_HOST);
  load();
  float host = 0;
  weft_tensor right = view(&host, 1, WEFT_HOST), wrong = view(upload({1}).data, 1, WEFT_HOST), y;
  std::string message = "': expected host memory, got memory on cuda:0";
  expectError(weft_module_plan(module.get(), &wrong, 1, &y, 1), "input 'x" + message);
  expectError(run(wrong, right), "input 'x" + message);
  expectError(run(right, wrong), "output 'y" + message);
}

TEST_F(Gpu, RefusesBadCopies) {
  float host[2] = {};
  void *device = upload({1}).data;
  auto copy = [&](void *to, int32_t toDevice, void *from, int32_t fromDevice, size_t bytes = 4) {
    return weft_cuda_copy(driver, to, toDevice, from, fromDevice, bytes, nullptr, 1);
  };
  expectError(copy(host, WEFT_HOST, host, WEFT_HOST),
              "expected a copy to or from a GPU, got the host on both sides");
  expectError(copy(device, 0, nullptr, WEFT_HOST),
              "argument 'from': expected 4 bytes, got a null pointer");
  expectError(copy(device, WEFT_HOST, host, 0),
              "argument 'to': expected host memory, got memory on cuda:0");
  expectError(copy(device, 0, host, WEFT_HOST, 8),
              "argument 'to': expected 8 bytes on cuda:0, but its allocation ends after 4");
  expectError(copy(device, -2, host, WEFT_HOST),
              "there is no device cuda:-2: the driver finds 2 GPUs", WEFT_DEVICE_ERROR);
}

TEST_F(Gpu, GoesOnAfterMemoryRunsOut) {
  set("WEFT_EMULATOR_MEMORY", "100000000");
  void *memory = &memory;
  expectErrorWith(weft_cuda_allocate(driver, 0, 200000000, &memory),
                  "cuda:0: cannot allocate 200000000 bytes for a buffer: CUDA_ERROR_OUT_OF_MEMORY",
                  WEFT_OUT_OF_MEMORY);
  EXPECT_EQ(memory, nullptr);
  gpus[0].constant_bytes = 200000000;
  expectErrorWith(tryToLoad(), "200000000 bytes for the constants", WEFT_OUT_OF_MEMORY);
  gpus[0].constant_bytes = 0;
  load();
  arenaTensors = 50000000;
  expectErrorWith(run(upload({1}), upload({1})), "200000000 bytes for the intermediates",
                  WEFT_OUT_OF_MEMORY);
  arenaTensors = 1;
  expectToAdd(1);
}

TEST_F(Gpu, RefusesTooManyBlocks) {
  body = [](weft_call &call) { call.launch_grid(&call, Add, nullptr, int64_t(1) << 31); };
  load();
  expectError(run(upload({1}), upload({1})), "the tensors are too large for cuda:0: add needs "
                                             "2147483648 blocks, and a grid holds 2147483647");
}

TEST_F(Gpu, ReportsAFaultAndSkipsTheRestOfTheCall) {
  bool ranOnHost = false;
  body = [&](weft_call &call) {
    add(call, static_cast<char *>(call.inputs[0].data) + 4, call.outputs[0].data);
    float flag = 0;
    call.copy(&call, &flag, WEFT_HOST, call.outputs[0].data, 0, 4, 1);
    bool *closure = &ranOnHost;
    call.launch(
        &call, [](const void *ran, int64_t, void *) { **static_cast<bool *const *>(ran) = true; },
        &closure, 1);
    addOnce(call);
    call.fail(&call, "a consequence", nullptr, 0);
  };
  load();
  Growth launches("launches");
  expectErrorWith(run(upload({1}), upload({1})), "CUDA_ERROR_ILLEGAL_ADDRESS: ", WEFT_DEVICE_ERROR);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "kernel 'add'", weft_last_error());
  EXPECT_FALSE(ranOnHost);
  EXPECT_EQ(launches(), 1);
  body = addOnce;
  expectToAdd(1);
}

TEST_F(Gpu, LeavesNoWorkBehindAFailedCall) {
  place(output, WEFT_HOST);
  body = [](weft_call &call) {
    call.copy(&call, call.outputs[0].data, WEFT_HOST, call.inputs[0].data, 0, 4, 0);
    call.fail(&call, "the masks differ", nullptr, 0);
  };
  load();
  float *y = pin({0});
  expectError(run(upload({7}), view(y, 1, WEFT_HOST)), "the masks differ");
  EXPECT_EQ(*y, 7);
}

TEST_F(Gpu, SurvivesTheFailureOfAnyStep) {
  useTwoGpus();
  gpus[0].constant_bytes = gpus[1].constant_bytes = 4;
  body = [](weft_call &call) {
    call.clear(&call, call.gpus[0].arena, 0, bytesOf(call));
    call.copy(&call, call.gpus[1].arena, 1, call.gpus[0].arena, 0, bytesOf(call), 1);
    call.copy(&call, call.gpus[0].arena, 0, call.gpus[1].arena, 1, bytesOf(call), 0);
    call.clear(&call, call.gpus[0].arena, 0, bytesOf(call));
    addRepeatedly(call, 2);
  };
  weft_tensor x = upload({1}), y = upload({1});
  for (const char *function :
       {"cuDeviceGet", "cuDeviceGetAttribute", "cuModuleLoadDataEx", "cuModuleGetFunction",
        "cuMemAlloc", "cuMemAllocFromPoolAsync", "cuEventCreate", "cuEventRecord",
        "cuStreamWaitEvent", "cuMemsetD8Async", "cuMemcpyPeerAsync", "cuLaunchKernel",
        "cuStreamSynchronize"})
    for (int skipped : {0, 1}) {
      SCOPED_TRACE(function);
      weft_emulator_fail(function, CUDA_ERROR_UNKNOWN, skipped);
      weft_status status = tryToLoad();
      expectErrorWith(status ? status : run(x, y), "CUDA_ERROR_UNKNOWN", WEFT_DEVICE_ERROR);
      load();
      expectToAdd(2);
    }
}

} // namespace
