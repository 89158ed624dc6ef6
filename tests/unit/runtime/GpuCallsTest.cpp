// Calls that succeed, on the stand-in driver. It defers all work, so a missing wait shows.
#include "GpuPrograms.h"

#include <bit>
#include <thread>

namespace {

CUcontext currentContext() {
  CUcontext context = nullptr;
  EXPECT_CUDA(cuCtxGetCurrent(&context));
  return context;
}

TEST_F(Gpu, RunsOnTheStreamWithoutWaiting) {
  body = [](weft_call &call) { addRepeatedly(call, 3); };
  load();
  weft_tensor x = upload(ramp(70)), y = upload(Floats(70));
  CUstream stream = newStream();
  Growth waits("synchronizations"), pooled("cuMemAllocFromPoolAsync");
  EXPECT_OK(run(x, y, stream));
  EXPECT_EQ(waits(), 0);
  EXPECT_EQ(pooled(), 1);
  EXPECT_EQ(currentContext(), nullptr);
  EXPECT_EQ(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(download(y, stream), ramp(70, 3));
  EXPECT_OK(run(x, y, CU_STREAM_PER_THREAD));
  EXPECT_OK(weft_cuda_wait(driver, 0, CU_STREAM_PER_THREAD));
}

TEST_F(Gpu, PlansWithoutLookingAtDeviceMemory) {
  useTwoGpus();
  place(output, 1);
  load();
  float host = 0;
  weft_tensor x = view(&host, 9), y;
  EXPECT_OK(weft_module_plan(module.get(), &x, 1, &y, 1));
  EXPECT_EQ(std::tuple(y.device_kind, y.device_index, y.sizes[0]), std::tuple(WEFT_CUDA, 1, 9));
}

TEST_F(Gpu, DoesNothingForEmptyTensors) {
  body = [](weft_call &call) {
    addOnce(call);
    call.clear(&call, call.outputs[0].data, 0, 0);
    call.copy(&call, nullptr, WEFT_HOST, nullptr, 0, 0, 1);
  };
  load();
  Growth launches("launches"), copies("copies"), clears("cuMemsetD8Async");
  EXPECT_OK(run(view(nullptr, 0), view(nullptr, 0)));
  EXPECT_EQ(launches() + copies() + clears(), 0);
}

TEST_F(Gpu, AsksForLargeSharedMemory) {
  body = [](weft_call &call) {
    add(call, call.inputs[0].data, call.outputs[0].data, AddThroughShared);
  };
  load();
  expectToAdd(1);
}

TEST_F(Gpu, AlignsDenseTensorsThroughACopy) {
  body = [](weft_call &call) {
    add(call, call.inputs[0].data, call.gpus[0].arena, AddAligned);
    add(call, call.gpus[0].arena, call.outputs[0].data, AddAligned);
  };
  load();
  for (int from : {0, 1})
    for (int to : {0, 3}) {
      weft_tensor x = upload(ramp(12)), y = upload(Floats(12));
      Growth copies("copies");
      EXPECT_OK(run(view(static_cast<float *>(x.data) + from, 7),
                    view(static_cast<float *>(y.data) + to, 7)));
      EXPECT_EQ(copies(), (from != 0) + (to != 0));
      Floats expected(12);
      std::ranges::copy(ramp(7, from + 2), expected.begin() + to);
      EXPECT_EQ(download(y), expected);
    }
}

TEST_F(Gpu, WorksWithoutMemoryPools) {
  set("WEFT_EMULATOR_POOLS", "0");
  body = [](weft_call &call) { addRepeatedly(call, 3); };
  load();
  expectToAdd(3);
}

TEST_F(Gpu, TakesManagedMemoryOnEitherSide) {
  place(output, WEFT_HOST);
  body = [](weft_call &call) {
    add(call, call.inputs[0].data, call.gpus[0].arena);
    call.copy(&call, call.outputs[0].data, WEFT_HOST, call.gpus[0].arena, 0, bytesOf(call), 1);
  };
  load();
  CUcontext primary = nullptr;
  CUdeviceptr managed = 0;
  EXPECT_CUDA(cuDevicePrimaryCtxRetain(&primary, 0));
  EXPECT_CUDA(cuCtxSetCurrent(primary));
  ASSERT_EQ(cuMemAllocManaged(&managed, 32, CU_MEM_ATTACH_GLOBAL), CUDA_SUCCESS);
  auto *values = std::bit_cast<float *>(managed);
  std::ranges::copy(ramp(4), values);
  EXPECT_OK(run(view(values, 4), view(values + 4, 4, WEFT_HOST)));
  EXPECT_EQ(Floats(values + 4, values + 8), ramp(4, 1));
  EXPECT_CUDA(cuMemFree(managed));
}

TEST_F(Gpu, WaitsForPageableMemoryAndNotForPinned) {
  place(input, WEFT_HOST);
  place(output, WEFT_HOST);
  body = [](weft_call &call) {
    void *arena = call.gpus[0].arena;
    call.copy(&call, arena, 0, call.inputs[0].data, WEFT_HOST, bytesOf(call), 0);
    add(call, arena, arena);
    call.copy(&call, call.outputs[0].data, WEFT_HOST, arena, 0, bytesOf(call), 0);
  };
  load();
  Floats x = ramp(5), y(5);
  EXPECT_OK(run(view(x.data(), 5, WEFT_HOST), view(y.data(), 5, WEFT_HOST)));
  EXPECT_EQ(y, ramp(5, 1));

  float *from = pin(x), *to = pin(Floats(5));
  Growth waits("synchronizations");
  EXPECT_OK(run(view(from, 5, WEFT_HOST), view(to, 5, WEFT_HOST)));
  EXPECT_EQ(waits(), 0);
  EXPECT_OK(weft_cuda_wait(driver, 0, nullptr));
  EXPECT_EQ(Floats(to, to + 5), ramp(5, 1));
}

TEST_F(Gpu, OrdersTwoGpusByTheOneStream) {
  useTwoGpus();
  place(output, WEFT_HOST);
  body = [](weft_call &call) {
    void *first = call.gpus[0].arena, *second = call.gpus[1].arena;
    add(call, call.inputs[0].data, first);
    call.copy(&call, second, 1, first, 0, bytesOf(call), 0);
    call.clear(&call, first, 0, bytesOf(call));
    add(call, second, second, AddOnSecondGpu);
    call.copy(&call, call.outputs[0].data, WEFT_HOST, second, 1, bytesOf(call), 0);
  };
  load();
  for (int32_t device : {0, 1}) {
    CUstream stream = newStream(device);
    weft_tensor x = upload(ramp(50));
    float *y = pin(Floats(50));
    Growth waits("synchronizations");
    EXPECT_OK(run(x, view(y, 50, WEFT_HOST), stream));
    EXPECT_EQ(waits(), 0);
    EXPECT_OK(weft_cuda_wait(driver, device, stream));
    EXPECT_EQ(Floats(y, y + 50), ramp(50, 2));
  }
}

TEST_F(Gpu, CopiesBetweenDevices) {
  weft_tensor a = upload(ramp(6)), b = upload(Floats(6)), c = upload(Floats(6), 1);
  CUstream stream = newStream();
  EXPECT_OK(weft_cuda_copy(driver, b.data, 0, a.data, 0, 24, stream, 0));
  EXPECT_OK(weft_cuda_copy(driver, c.data, 1, b.data, 0, 24, stream, 0));
  EXPECT_EQ(download(c), ramp(6));
}

TEST_F(Gpu, PreparesAgainUnderAnotherContext) {
  gpus[0].constant_bytes = 160;
  int prepared = 0;
  prepare = [&](weft_call &call) {
    call.copy(&call, call.gpus[0].constants, 0, ramp(40, 5).data(), WEFT_HOST, 160, 1);
    ++prepared;
  };
  body = [](weft_call &call) { add(call, call.gpus[0].constants, call.outputs[0].data); };
  load();
  expectToAdd(6);
  weft_tensor inPrimary = upload(ramp(40));

  CUcontext own = nullptr;
  ASSERT_EQ(cuCtxCreate(&own, nullptr, 0, 0), CUDA_SUCCESS);
  expectToAdd(6);
  expectToAdd(6);
  EXPECT_EQ(prepared, 2);
  expectError(
      run(inPrimary, upload(ramp(40))),
      "input 'x': expected memory of the call's context on cuda:0, got that of another context");

  // A stream's context wins over the current one.
  EXPECT_CUDA(cuCtxSetCurrent(nullptr));
  weft_tensor y = upload(Floats(40));
  EXPECT_CUDA(cuCtxSetCurrent(own));
  CUstream stream = newStream();
  EXPECT_OK(run(inPrimary, y, stream));
  EXPECT_EQ(download(y, stream), ramp(40, 6));
  EXPECT_EQ(prepared, 2);
  EXPECT_EQ(currentContext(), own);
}

TEST_F(Gpu, LeavesAnotherDevicesContextCurrent) {
  CUcontext other = nullptr;
  EXPECT_CUDA(cuDevicePrimaryCtxRetain(&other, 1));
  EXPECT_CUDA(cuCtxSetCurrent(other));
  load();
  expectToAdd(1);
  module.reset();
  EXPECT_EQ(currentContext(), other);
}

TEST_F(Gpu, IsDestroyedWithWorkInFlight) {
  body = [](weft_call &call) { addRepeatedly(call, 10); };
  load();
  weft_tensor x = upload(ramp(9)), y = upload(Floats(9));
  CUstream stream = newStream();
  for (int i = 0; i < 2; ++i)
    EXPECT_OK(run(x, y, stream));
  module.reset();
  EXPECT_EQ(download(y, stream), ramp(9, 10));
}

TEST_F(Gpu, IsDestroyedAfterItsContext) {
  CUcontext own = nullptr;
  ASSERT_EQ(cuCtxCreate(&own, nullptr, 0, 0), CUDA_SUCCESS);
  load();
  EXPECT_CUDA(cuCtxDestroy(own));
  Growth unloads("cuModuleUnload");
  module.reset();
  EXPECT_EQ(unloads(), 0);
}

TEST_F(Gpu, JoinsTheCallersCapture) {
  bool waits = false;
  body = [&](weft_call &call) {
    addRepeatedly(call, 10);
    float first = 0;
    call.copy(&call, &first, WEFT_HOST, call.outputs[0].data, 0, waits ? 4 : 0, 1);
  };
  load();
  weft_tensor x = upload(ramp(9)), y = upload(Floats(9));
  CUstream stream = newStream();
  CUcontext context = nullptr;
  EXPECT_CUDA(cuStreamGetCtx(stream, &context));
  EXPECT_CUDA(cuCtxSetCurrent(context));
  EXPECT_CUDA(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (int i = 0; i < 2; ++i)
    EXPECT_OK(run(x, y, stream));
  waits = true;
  expectError(run(x, y, stream),
              "cannot wait for cuda:0 while its stream is being captured into a graph");
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  ASSERT_EQ(cuStreamEndCapture(stream, &graph), CUDA_SUCCESS);
  EXPECT_EQ(download(y, stream), Floats(9));
  EXPECT_CUDA(cuGraphInstantiateWithFlags(&executable, graph, 0));
  EXPECT_CUDA(cuGraphLaunch(executable, stream));
  EXPECT_EQ(download(y, stream), ramp(9, 10));
  EXPECT_CUDA(cuGraphExecDestroy(executable));
  EXPECT_CUDA(cuGraphDestroy(graph));
}

TEST_F(Gpu, ReplaysALongRunThatItHasSeen) {
  int count = 7;
  body = [&](weft_call &call) { addRepeatedly(call, count); };
  load();
  Growth replays("graph_launches"), built("cuGraphInstantiateWithFlags");
  expectToAdd(7);
  expectToAdd(7);
  count = 8;
  expectToAdd(8);
  EXPECT_EQ(replays(), 0);
  Growth launches("cuLaunchKernel");
  for (int64_t size : {40, 100, 3})
    expectToAdd(8, size);
  EXPECT_EQ(std::tuple(replays(), built(), launches()), std::tuple(3, 1, 0));
}

TEST_F(Gpu, UpdatesOnlyTheNodesThatChange) {
  arenaTensors = 0;
  body = [](weft_call &call) {
    addOnce(call);
    for (int i = 1; i < 10; ++i)
      add(call, call.outputs[0].data, call.outputs[0].data);
  };
  load();
  weft_tensor first = upload(ramp(9)), second = upload(ramp(9, 100)), y = upload(Floats(9));
  Growth updates("cuGraphExecKernelNodeSetParams");
  for (const weft_tensor &x : {first, first, first, second})
    EXPECT_OK(run(x, y));
  EXPECT_EQ(updates(), 1);
  EXPECT_EQ(download(y), ramp(9, 110));
}

TEST_F(Gpu, LaunchesSinglyIfAGraphIsRefused) {
  body = [](weft_call &call) {
    addRepeatedly(call, 8);
    call.clear(&call, call.outputs[0].data, 0, bytesOf(call) - 4);
  };
  load();
  auto expectResult = [&](int64_t size) {
    weft_tensor y = upload(Floats(size));
    EXPECT_OK(run(upload(ramp(size)), y));
    Floats expected(size);
    expected.back() = static_cast<float>(size + 7);
    EXPECT_EQ(download(y), expected);
  };
  Growth replays("graph_launches");
  expectResult(5);
  weft_emulator_fail("cuGraphInstantiateWithFlags", CUDA_ERROR_OUT_OF_MEMORY, 0);
  expectResult(5);
  EXPECT_EQ(replays(), 0);
  expectResult(5);
  expectResult(5);
  EXPECT_EQ(replays(), 2);
  weft_emulator_fail("cuGraphExecMemsetNodeSetParams", CUDA_ERROR_INVALID_VALUE, 0);
  expectResult(90);
  EXPECT_EQ(replays(), 2);
  expectResult(90);
  EXPECT_EQ(replays(), 3);
}

TEST_F(Gpu, BoundsItsGraphsAndTheirLength) {
  int count = 0;
  body = [&](weft_call &call) { addRepeatedly(call, count); };
  load();
  Growth graphs("live_graphs"), replays("graph_launches");
  for (count = 8; count < 48; ++count)
    for (int i = 0; i < 2; ++i)
      expectToAdd(static_cast<float>(count), 1);
  EXPECT_EQ(replays(), 40);
  EXPECT_EQ(graphs(), 2 * 32); // Each is a graph and its executable.
  count = 3 * 1024;
  expectToAdd(static_cast<float>(count), 1);
  EXPECT_EQ(replays(), 42);
}

TEST_F(Gpu, ServesManyThreadsAndStreams) {
  body = [](weft_call &call) { addRepeatedly(call, 9); };
  load();
  CUstream shared = newStream();
  std::vector<std::tuple<weft_tensor, weft_tensor, CUstream>> work;
  work.reserve(6);
  for (int i = 0; i < 6; ++i)
    work.emplace_back(upload(ramp(80, 100 * i)), upload(Floats(80)), i % 2 ? shared : newStream());
  Growth replays("graph_launches");
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int i = 0; i < 6; ++i)
    threads.emplace_back([&, i] {
      auto [x, y, stream] = work[i];
      for (int64_t size = 1 + i; size <= 80; size += 3) {
        x.sizes[0] = y.sizes[0] = size;
        EXPECT_OK(run(x, y, stream));
        EXPECT_EQ(download(y, stream), ramp(size, 100 * i + 9));
      }
    });
  threads.clear();
  EXPECT_GT(replays(), 100);
}

} // namespace
