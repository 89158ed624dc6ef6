// Programs written by hand, so that the runtime is tested without the compiler.
#pragma once

#include "weft/runtime.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <vector>

using Sizes = std::vector<int64_t>;
using Module = std::unique_ptr<weft_module, decltype(&weft_module_destroy)>;

inline weft_parameter parameter(const char *name, const Sizes &sizes,
                                weft_packing packing = WEFT_DENSE) {
  weft_parameter result{name, WEFT_F32, static_cast<int32_t>(sizes.size()), WEFT_CPU, packing};
  std::ranges::copy(sizes, result.sizes);
  std::iota(result.order, result.order + result.rank, 0);
  return result;
}

inline weft_tensor tensor(void *data, const Sizes &sizes, const Sizes &strides) {
  weft_tensor result{data, WEFT_F32, static_cast<int32_t>(sizes.size()), WEFT_CPU, 0};
  std::ranges::copy(sizes, result.sizes);
  std::ranges::copy(strides, result.strides);
  return result;
}

inline int32_t doNothing(weft_call *) { return 0; }

inline weft_program emptyProgram() {
  return {WEFT_ABI_VERSION, 0, 0, 0, "test", nullptr, nullptr, 0, doNothing, doNothing, doNothing};
}

inline Module create(const weft_program &program) {
  weft_module *module = nullptr;
  EXPECT_EQ(weft_module_create(&program, &module), WEFT_OK) << weft_last_error();
  return {module, weft_module_destroy};
}

inline void expectError(weft_status status, const std::string &message,
                        weft_status expected = WEFT_BAD_INPUT) {
  EXPECT_EQ(status, expected);
  EXPECT_EQ(weft_last_error(), message);
}

inline weft_run_options onThreads(int32_t threads) { return {sizeof(weft_run_options), threads}; }

/// A program whose one kernel is a C++ function. The job travels as the data of its one input.
class Launcher {
public:
  struct Job {
    int64_t tasks = 0;
    std::function<void(weft_call &call, int64_t task, void *scratch)> body;
    int64_t arenaBytes = 0;
    int64_t scratchBytes = 0;
  };

  Launcher() = default;
  Launcher(const Launcher &) = delete;

  weft_status run(Job job, const weft_run_options &options) const {
    weft_tensor carrier = tensor(&job, {}, {});
    return weft_module_run(module.get(), &carrier, 1, nullptr, 0, &options);
  }

  weft_status arenaBytes(Job job, const weft_run_options *options, size_t *bytes) const {
    weft_tensor carrier = tensor(&job, {}, {});
    return weft_module_arena_bytes(module.get(), &carrier, 1, options, bytes);
  }

private:
  static const Job &jobOf(const weft_call *call) {
    return *static_cast<const Job *>(call->inputs[0].data);
  }

  static int32_t plan(weft_call *call) {
    call->arena_bytes = jobOf(call).arenaBytes;
    call->scratch_bytes = jobOf(call).scratchBytes;
    return 0;
  }

  static int32_t launch(weft_call *call) {
    auto task = [](const void *closure, int64_t index, void *scratch) {
      weft_call *call = *static_cast<weft_call *const *>(closure);
      jobOf(call).body(*call, index, scratch);
    };
    call->launch(call, task, &call, jobOf(call).tasks);
    return 0;
  }

  weft_parameter input = parameter("job", {});
  weft_program program{WEFT_ABI_VERSION, 1, 0,         0,    "launcher", &input,
                       nullptr,          0, doNothing, plan, launch};
  Module module = create(program);
};
