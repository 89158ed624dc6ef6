// A current context on the stand-in driver, and short ways to run hand-written kernels in it.
#pragma once

#include "emulator/Counters.h"
#include "tests/unit/emulator/Images.h"

#include <cuda.h>
#include <gtest/gtest.h>

#include <stdexcept>

namespace weft::testing {

inline std::string textOf(CUresult result) {
  const char *text = "";
  cuGetErrorString(result, &text);
  return text ? text : "";
}

inline void ok(CUresult result) {
  if (result != CUDA_SUCCESS)
    throw std::runtime_error(textOf(result));
}

inline ::testing::AssertionResult fails(CUresult result, CUresult code,
                                        std::string_view part = "") {
  if (result == code && textOf(result).find(part) != std::string::npos)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "got " << int(result) << ": " << textOf(result);
}

class Variable {
public:
  Variable(const char *name, const char *value) : name(name) { setenv(name, value, 1); }
  ~Variable() { unsetenv(name); }

private:
  const char *name;
};

/// A kernel `k` of two pointers, %p and %q, around `body`. It has %t and %b, the thread's and the
/// block's index; and %pt, %qt and %st, the thread's own 4 bytes of %p, %q and shared memory, @s.
inline std::string kernelAround(const std::string &body) {
  return R"(@s = external addrspace(3) global [0 x i8], align 16
    define ptx_kernel void @k(ptr %p, ptr %q) {
    entry:
      %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      %b = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
      %pt = getelementptr i32, ptr %p, i32 %t
      %qt = getelementptr i32, ptr %q, i32 %t
      %st = getelementptr i32, ptr addrspace(3) @s, i32 %t
    )" + body +
         "\n ret void\n}";
}

struct Shape {
  unsigned threads = 32;
  unsigned blocks = 1;
  unsigned sharedBytes = 1024;
};

class Emulator : public ::testing::Test {
protected:
  void SetUp() override {
    ok(cuInit(0));
    ok(cuCtxCreate(&context, nullptr, 0, 0));
  }
  void TearDown() override { ok(cuCtxDestroy(context)); }

  static CUfunction load(const std::string &ir) {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    ok(cuModuleLoadData(&module, imageOf(ir).c_str()));
    ok(cuModuleGetFunction(&function, module, "k"));
    return function;
  }

  static CUdeviceptr allocate(size_t bytes) {
    CUdeviceptr address = 0;
    ok(cuMemAlloc(&address, bytes));
    return address;
  }

  template <typename T>
  static CUdeviceptr upload(const std::vector<T> &values) {
    CUdeviceptr address = allocate(values.size() * sizeof(T));
    ok(cuMemcpyHtoD(address, values.data(), values.size() * sizeof(T)));
    ok(cuCtxSynchronize());
    return address;
  }

  template <typename T = uint32_t>
  static std::vector<T> download(CUdeviceptr address, size_t count) {
    std::vector<T> values(count);
    ok(cuMemcpyDtoH(values.data(), address, count * sizeof(T)));
    return values;
  }

  static CUresult launch(CUfunction function, CUdeviceptr p, CUdeviceptr q = 0, Shape shape = {},
                         CUstream stream = nullptr) {
    void *arguments[] = {&p, &q};
    return cuLaunchKernel(function, shape.blocks, 1, 1, shape.threads, 1, 1, shape.sharedBytes,
                          stream, arguments, nullptr);
  }

  /// The result is that of the wait.
  static CUresult run(const std::string &body, CUdeviceptr p, CUdeviceptr q = 0, Shape shape = {}) {
    ok(launch(load(kernelAround(body)), p, q, shape));
    return cuCtxSynchronize();
  }

  CUcontext context = nullptr;
};

constexpr uint32_t poisonWord = 0x7FFD7FFD;
using Words = std::vector<uint32_t>;

} // namespace weft::testing
