// A program for GPUs whose host code is a C++ function, and the means to call it.
#pragma once

#include "Programs.h"
#include "emulator/Counters.h"
#include "emulator/Hooks.h"
#include "tests/unit/emulator/Images.h"
#include "weft/cuda.h"

#include <cuda.h>

#include <cstdlib>
#include <map>

using Floats = std::vector<float>;

#define EXPECT_OK(status) EXPECT_EQ(status, WEFT_OK) << weft_last_error()
#define EXPECT_CUDA(result) EXPECT_EQ(result, CUDA_SUCCESS)

inline void expectErrorWith(weft_status status, const std::string &part, weft_status expected) {
  EXPECT_EQ(status, expected);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, weft_last_error());
}

inline Floats ramp(int64_t size, float first = 0) {
  Floats values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// How much a total of the stand-in driver has grown.
class Growth {
public:
  explicit Growth(const char *name) : name(name), start(weft_emulator_count(name)) {}
  int64_t operator()() const { return weft_emulator_count(name) - start; }

private:
  const char *name;
  int64_t start;
};

/// By default y = x + 1 on cuda:0. A test changes the fields, and then calls `load`.
class Gpu : public testing::Test {
protected:
  /// Each takes (from, to, size), and adds 1.
  enum Kernel { Add, AddAligned, AddThroughShared, AddOnSecondGpu };

  void SetUp() override {
    current = this;
    ASSERT_EQ(weft_cuda_open(WEFT_EMULATOR_PATH, &driver), WEFT_OK) << weft_last_error();
    place(input, 0);
    place(output, 0);
    program.input_count = program.output_count = program.gpu_count = 1;
    program.inputs = &input;
    program.outputs = &output;
    program.prepare = [](weft_call *call) { return current->prepare(*call), 0; };
    program.plan = plan;
    program.run = [](weft_call *call) { return current->body(*call), 0; };
    program.gpu_kernel_count = AddOnSecondGpu;
    program.gpu_capability = 80;
    program.gpu_driver_version = 12000;
    program.gpus = gpus;
    program.gpu_kernels = kernels;
    program.ptx = image().c_str();
    for (const char *name : {"live_allocations", "live_pinned_allocations", "live_modules",
                             "live_events", "live_graphs"})
      leaks.emplace(name, name);
  }

  void TearDown() override {
    module.reset();
    for (void *memory : buffers)
      weft_cuda_free(driver, memory);
    for (CUstream stream : streams)
      EXPECT_CUDA(cuStreamDestroy(stream));
    EXPECT_CUDA(cuCtxSetCurrent(nullptr));
    for (const char *name : variables)
      unsetenv(name);
    for (const auto &[name, growth] : leaks)
      EXPECT_EQ(growth(), 0) << name;
  }

  void set(const char *variable, const char *value) {
    variables.push_back(variable);
    setenv(variable, value, 1);
  }

  template <class Placed>
  static void place(Placed &placed, int32_t device) {
    placed.device_kind = device == WEFT_HOST ? WEFT_CPU : WEFT_CUDA;
    placed.device_index = std::max(device, 0);
  }

  void useTwoGpus() {
    program.gpu_count = 2;
    program.gpu_kernel_count = std::size(kernels);
  }

  weft_status tryToLoad() {
    weft_module *created = nullptr;
    weft_status status = weft_cuda_module_create(driver, &program, &created);
    module.reset(created);
    return status;
  }

  void load() { EXPECT_OK(tryToLoad()); }

  static weft_tensor view(void *data, int64_t size, int32_t device = 0) {
    weft_tensor result = tensor(data, {size}, {1});
    place(result, device);
    return result;
  }

  weft_tensor upload(const Floats &values, int32_t device = 0) {
    size_t bytes = values.size() * sizeof(float);
    void *memory = nullptr;
    EXPECT_OK(weft_cuda_allocate(driver, device, bytes, &memory));
    EXPECT_OK(weft_cuda_copy(driver, memory, device, values.data(), WEFT_HOST, bytes, nullptr, 1));
    return view(buffers.emplace_back(memory), values.size(), device);
  }

  Floats download(const weft_tensor &from, CUstream stream = nullptr) {
    Floats values(from.sizes[0]);
    EXPECT_OK(weft_cuda_copy(driver, values.data(), WEFT_HOST, from.data, from.device_index,
                             values.size() * sizeof(float), stream, 1));
    return values;
  }

  float *pin(const Floats &values) {
    void *memory = nullptr;
    EXPECT_OK(weft_cuda_allocate_pinned(driver, 0, values.size() * sizeof(float), &memory));
    std::ranges::copy(values, static_cast<float *>(memory));
    return static_cast<float *>(buffers.emplace_back(memory));
  }

  /// In the primary context, and not ordered with the default stream.
  CUstream newStream(int32_t device = 0) {
    CUcontext context = nullptr;
    CUstream stream = nullptr;
    EXPECT_CUDA(cuDevicePrimaryCtxRetain(&context, device));
    EXPECT_CUDA(cuCtxPushCurrent(context));
    EXPECT_CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    EXPECT_CUDA(cuCtxPopCurrent(&context));
    return streams.emplace_back(stream);
  }

  weft_status run(const weft_tensor &x, const weft_tensor &y, CUstream stream = nullptr) {
    weft_run_options options{.struct_size = sizeof options, .stream = stream};
    return weft_module_run(module.get(), &x, 1, &y, 1, &options);
  }

  /// That a call on new tensors gives y = x + `sum`.
  void expectToAdd(float sum, int64_t size = 40) {
    weft_tensor y = upload(Floats(size));
    EXPECT_OK(run(upload(ramp(size)), y));
    EXPECT_EQ(download(y), ramp(size, sum));
  }

  static int64_t bytesOf(const weft_call &call) { return call.inputs[0].sizes[0] * 4; }

  static void add(weft_call &call, const void *from, void *to, Kernel kernel = Add) {
    int64_t size = call.inputs[0].sizes[0];
    int64_t arguments[] = {reinterpret_cast<intptr_t>(from), reinterpret_cast<intptr_t>(to), size};
    call.launch_grid(&call, kernel, arguments, (size + 31) / 32);
  }

  static void addOnce(weft_call &call) { add(call, call.inputs[0].data, call.outputs[0].data); }

  /// y = x + `count`, through the arena.
  static void addRepeatedly(weft_call &call, int count) {
    add(call, call.inputs[0].data, call.gpus[0].arena);
    for (int i = 2; i < count; ++i)
      add(call, call.gpus[0].arena, call.gpus[0].arena);
    add(call, call.gpus[0].arena, call.outputs[0].data);
  }

  weft_cuda *driver = nullptr;
  weft_parameter input = parameter("x", {WEFT_DYNAMIC}), output = parameter("y", {WEFT_DYNAMIC});
  weft_gpu gpus[2] = {{0}, {1}};
  weft_gpu_kernel kernels[4] = {{"add", 0, 32, 0, 3},
                                {"add_aligned", 0, 32, 0, 3},
                                {"add_through_shared", 0, 32, 96 << 10, 3},
                                {"add", 1, 32, 0, 3}};
  weft_program program = emptyProgram();
  std::function<void(weft_call &)> prepare = [](weft_call &) {}, body = addOnce;
  int64_t arenaTensors = 1; ///< The size of each GPU's arena.
  Module module{nullptr, weft_module_destroy};

private:
  static int32_t plan(weft_call *call) {
    call->outputs[0].sizes[0] = call->inputs[0].sizes[0];
    for (int32_t gpu = 0; gpu < current->program.gpu_count; ++gpu)
      call->gpus[gpu].arena_bytes = current->arenaTensors * bytesOf(*call);
    return 0;
  }

  static std::string kernel(const std::string &name, const std::string &extra) {
    return "define ptx_kernel void @" + name + R"((ptr %from, ptr %to, i64 %size) {
        %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
        %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        %first = mul i32 %block, 32
        %narrow = add i32 %first, %thread
        %i = zext i32 %narrow to i64
        %inside = icmp slt i64 %i, %size
        br i1 %inside, label %work, label %done
      work:
        %source = getelementptr float, ptr %from, i64 %i
        %target = getelementptr float, ptr %to, i64 %i
        %x = load float, ptr %source
        %y = fadd float %x, 1.0
        store float %y, ptr %target
      )" + extra +
           "\nbr label %done\ndone:\nret void\n}\n";
  }

  static const std::string &image() {
    static const std::string text =
        weft::testing::imageOf("@shared = external addrspace(3) global [0 x i8], align 16\n" +
                               kernel("add", "") + kernel("add_aligned", R"(
          %quad = load volatile <4 x float>, ptr %from, align 16
          %other = load volatile <4 x float>, ptr %to, align 16)") +
                               kernel("add_through_shared", R"(
          %last = getelementptr i8, ptr addrspace(3) @shared, i32 98176
          %slot = getelementptr float, ptr addrspace(3) %last, i32 %thread
          store volatile float %y, ptr addrspace(3) %slot)"));
    return text;
  }

  static inline Gpu *current = nullptr;
  std::vector<void *> buffers;
  std::vector<CUstream> streams;
  std::vector<const char *> variables;
  std::map<std::string, Growth> leaks;
};
