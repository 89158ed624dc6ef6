// Creating a module, and the checks on a call's arguments.
#include "Programs.h"

#include <array>
#include <thread>

namespace {

constexpr float factor = 3;

/// y = factor * x, for x of shape [?, 4]. The factor is a prepared constant.
class Scale : public testing::Test {
protected:
  static int32_t prepare(weft_call *call) {
    auto task = [](const void *closure, int64_t, void *) {
      *static_cast<float *>(static_cast<const weft_call *>(closure)->constants) = factor;
    };
    call->launch(call, task, call, 1);
    return reinterpret_cast<uintptr_t>(call->constants) % WEFT_ALIGNMENT != 0;
  }

  static int32_t plan(weft_call *call) {
    const int64_t values[] = {call->inputs[0].sizes[0], INT64_MIN};
    if (values[0] == 5) {
      call->fail(call, "{{%s} got {} rows, {} and {}", values, 2);
      return 1;
    }
    call->outputs[0].sizes[0] = values[0];
    return 0;
  }

  static int32_t compute(weft_call *call) {
    auto task = [](const void *closure, int64_t row, void *) {
      const auto *call = static_cast<const weft_call *>(closure);
      const weft_tensor &x = call->inputs[0], &y = call->outputs[0];
      for (int64_t i = 0; i < 4; ++i)
        static_cast<float *>(y.data)[row * y.strides[0] + i * y.strides[1]] =
            *static_cast<float *>(call->constants) * static_cast<float *>(x.data)[row * 4 + i];
    };
    call->launch(call, task, call, call->inputs[0].sizes[0]);
    return 0;
  }

  weft_status run(const weft_run_options *options = nullptr) {
    return weft_module_run(create(program).get(), &x, 1, &y, 1, options);
  }

  weft_parameter input = parameter("x", {WEFT_DYNAMIC, 4});
  weft_parameter output = parameter("y", {WEFT_DYNAMIC, 4}, WEFT_STRIDED);
  weft_program program{WEFT_ABI_VERSION, 1, 1,       0,    "scale", &input,
                       &output,          4, prepare, plan, compute};
  std::array<float, 16> memory{1, 2, 3, 4, 5, 6, 7, 8};
  weft_tensor x = tensor(&memory[0], {2, 4}, {4, 1}), y = tensor(&memory[8], {2, 4}, {4, 1});
};

TEST_F(Scale, RunsWithPreparedConstants) {
  ASSERT_EQ(run(), WEFT_OK);
  EXPECT_EQ(memory, (std::array<float, 16>{1, 2, 3, 4, 5, 6, 7, 8, 3, 6, 9, 12, 15, 18, 21, 24}));
}

TEST_F(Scale, WritesThroughTheHostsStrides) {
  y = tensor(&memory[15], {2, 4}, {-1, -2});
  ASSERT_EQ(run(), WEFT_OK);
  EXPECT_EQ(memory, (std::array<float, 16>{1, 2, 3, 4, 5, 6, 7, 8, 24, 12, 21, 9, 18, 6, 15, 3}));
}

TEST_F(Scale, PlanGivesDenseStridesInTheDeclaredOrder) {
  std::swap(output.order[0], output.order[1]);
  weft_tensor planned{.data = &memory, .dtype = -1, .rank = -1, .device_kind = -1};
  ASSERT_EQ(weft_module_plan(create(program).get(), &x, 1, &planned, 1), WEFT_OK);
  EXPECT_EQ(planned.data, &memory);
  EXPECT_EQ(planned.dtype, WEFT_F32);
  EXPECT_EQ(planned.device_kind, WEFT_CPU);
  EXPECT_EQ(Sizes(planned.sizes, planned.sizes + planned.rank), (Sizes{2, 4}));
  EXPECT_EQ(Sizes(planned.strides, planned.strides + planned.rank), (Sizes{1, 2}));
}

TEST_F(Scale, EmptyTensorsNeedNoDataAndNoLayout) {
  x = y = tensor(nullptr, {0, 4}, {0, 0});
  EXPECT_EQ(run(), WEFT_OK);
}

TEST_F(Scale, RefusesWrongCountsAndNullPointers) {
  Module module = create(program);
  expectError(weft_module_run(module.get(), &x, 0, &y, 1, nullptr), "expected 1 input, got 0");
  expectError(weft_module_plan(module.get(), &x, 1, &y, 2), "expected 1 output, got 2");
  expectError(weft_module_run(module.get(), &x, 1, nullptr, 1, nullptr),
              "expected 1 output, got a null pointer");
  expectError(weft_module_run(nullptr, &x, 1, &y, 1, nullptr),
              "expected a module, got a null pointer");
  EXPECT_EQ(weft_module_plan(nullptr, &x, 1, &y, 1), WEFT_BAD_INPUT);
  EXPECT_EQ(weft_module_create(&program, nullptr), WEFT_BAD_INPUT);
}

TEST_F(Scale, RefusesEachWrongInput) {
  const std::pair<void (*)(weft_tensor &), const char *> cases[] = {
      {[](weft_tensor &t) { t.dtype = WEFT_U8; }, "dtype f32, got u8"},
      {[](weft_tensor &t) { t.dtype = 99; }, "dtype f32, got an unknown dtype"},
      {[](weft_tensor &t) { t.rank = 1; }, "rank 2 (shape [?, 4]), got rank 1 (shape [2])"},
      {[](weft_tensor &t) { t.rank = 1000; }, "rank 2, got rank 1000"},
      {[](weft_tensor &t) { t.sizes[1] = 3; }, "shape [?, 4], got [2, 3]"},
      {[](weft_tensor &t) { t.sizes[0] = -1; },
       "sizes of 0 or more and under 2^63 bytes in all, got [-1, 4]"},
      {[](weft_tensor &t) { t.sizes[0] = int64_t{1} << 59; },
       "sizes of 0 or more and under 2^63 bytes in all, got [576460752303423488, 4]"},
      {[](weft_tensor &t) { t.data = nullptr; }, "data for shape [2, 4], got a null pointer"},
      {[](weft_tensor &t) { t.device_index = 1; },
       "a tensor on cpu, got one on device kind 0, index 1"},
      {[](weft_tensor &t) { t.strides[0] = 5; },
       "a dense layout with axes in the order [0, 1], got strides [5, 1] for shape [2, 4]"},
      {[](weft_tensor &t) { t.strides[0] = INT64_MIN; },
       "strides that stay inside the address space, got [-9223372036854775808, 1] for shape [2, "
       "4]"},
      {[](weft_tensor &t) { t.strides[0] = -(int64_t{1} << 60); },
       "strides that stay inside the address space, got [-1152921504606846976, 1] for shape [2, "
       "4]"},
  };
  const weft_tensor good = x;
  for (const auto &[spoil, message] : cases) {
    spoil(x = good);
    expectError(run(), std::string("input 'x': expected ") + message);
  }
  EXPECT_EQ(memory[8], 0);
}

TEST_F(Scale, RefusesAnOutputOfOtherSizesThanPlanned) {
  y.sizes[0] = 1;
  expectError(run(), "output 'y': expected shape [2, 4], got [1, 4]");
}

TEST_F(Scale, RefusesAPlannedOutputThatIsTooLarge) {
  program.plan = [](weft_call *call) {
    call->outputs[0].sizes[0] = INT64_MAX;
    return 0;
  };
  expectError(weft_module_plan(create(program).get(), &x, 1, &y, 1),
              "output 'y': expected sizes of 0 or more and under 2^63 bytes in all, got "
              "[9223372036854775807, 4]");
}

TEST_F(Scale, RefusesAnOutputThatSharesOneElementWithAnInput) {
  for (const weft_tensor &overlapping :
       {tensor(&memory[7], {2, 4}, {4, 1}), tensor(&memory[14], {2, 4}, {-4, -1})}) {
    y = overlapping;
    expectError(run(), "output 'y': expected memory of its own, but it overlaps input 'x'");
  }
}

TEST_F(Scale, RefusesAnOutputThatOverlapsItself) {
  for (const Sizes &strides : {Sizes{0, 1}, {3, 1}, {1, 1}, {4, 0}}) {
    y = tensor(&memory[8], {2, 4}, strides);
    expectError(run(), "output 'y': expected elements that do not overlap, got strides [" +
                           std::to_string(strides[0]) + ", " + std::to_string(strides[1]) +
                           "] for shape [2, 4]");
  }
}

TEST_F(Scale, ChecksManyOutputsAgainstEachOther) {
  std::vector<weft_parameter> parameters(memory.size(), parameter("z", {}));
  parameters[3].name = "fourth";
  std::vector<weft_tensor> outputs(memory.size());
  for (size_t i = 0; i < memory.size(); ++i)
    outputs[i] = tensor(&memory[i], {}, {});
  weft_program many = emptyProgram();
  many.outputs = parameters.data();
  many.output_count = memory.size();
  Module module = create(many);
  EXPECT_EQ(weft_module_run(module.get(), nullptr, 0, outputs.data(), 16, nullptr), WEFT_OK);
  outputs[15] = outputs[3];
  expectError(weft_module_run(module.get(), nullptr, 0, outputs.data(), 16, nullptr),
              "output 'z': expected memory of its own, but it overlaps output 'fourth'");
}

TEST_F(Scale, ExpandsTheProgramsMessage) {
  x.sizes[0] = 5;
  expectError(run(), "{%s} got 5 rows, -9223372036854775808 and {}");
}

TEST_F(Scale, CutsAVeryLongMessage) {
  program.run = [](weft_call *call) {
    call->fail(call, std::string(100000, 'a').c_str(), nullptr, 0);
    return 1;
  };
  EXPECT_EQ(run(), WEFT_BAD_INPUT);
  EXPECT_TRUE(std::string(weft_last_error()).starts_with(std::string(2000, 'a')));
}

TEST_F(Scale, EachThreadHasItsOwnLastError) {
  x.dtype = WEFT_I8;
  ASSERT_EQ(run(), WEFT_BAD_INPUT);
  std::thread([&] {
    x.dtype = WEFT_BF16;
    expectError(run(), "input 'x': expected dtype f32, got bf16");
  }).join();
  EXPECT_STREQ(weft_last_error(), "input 'x': expected dtype f32, got i8");
}

TEST_F(Scale, ChecksTheOptions) {
  weft_run_options options = onThreads(-1);
  expectError(run(&options), "expected 0 or more threads, got -1");
  options = {0, 1};
  expectError(run(&options), "expected options with a struct_size of 56, got 0");
  options = {
      offsetof(weft_run_options, parallel), INT32_MAX,
      [](void *, void (*)(void *, int32_t), void *, int32_t) { FAIL() << "not in the struct"; }};
  EXPECT_EQ(run(&options), WEFT_OK);
}

TEST_F(Scale, RefusesBadPrograms) {
  Module other = create(program);
  auto load = [&](const weft_program &bad) {
    weft_module *module = other.get();
    weft_status status = weft_module_create(&bad, &module);
    EXPECT_EQ(module, nullptr);
    return status;
  };
  weft_program bad = program;
  bad.abi_version = 99;
  expectError(load(bad), "expected a program of ABI version 1, got version 99", WEFT_BAD_PROGRAM);
  (bad = program).run = nullptr;
  EXPECT_EQ(load(bad), WEFT_BAD_PROGRAM);
  (bad = program).prepare = [](weft_call *) { return 1; };
  expectError(load(bad), "the program failed, and gave no reason", WEFT_BAD_PROGRAM);
  (bad = program).constant_bytes = int64_t{1} << 62;
  EXPECT_EQ(load(bad), WEFT_OUT_OF_MEMORY);
  output.order[1] = 0;
  expectError(load(program), "the program's output 0 is malformed", WEFT_BAD_PROGRAM);
}

TEST(Layout, FollowsOrderAndPacking) {
  auto fits = [](weft_packing packing, const Sizes &sizes, const Sizes &strides) {
    weft_parameter channelsLast =
        parameter("x", {WEFT_DYNAMIC, WEFT_DYNAMIC, WEFT_DYNAMIC}, packing);
    std::rotate(channelsLast.order, channelsLast.order + 1, channelsLast.order + 3);
    weft_tensor view = tensor(nullptr, sizes, strides);
    return weft_tensor_has_layout(&view, &channelsLast) != 0;
  };
  EXPECT_TRUE(fits(WEFT_DENSE, {3, 4, 5}, {1, 15, 3}));
  EXPECT_FALSE(fits(WEFT_DENSE, {3, 4, 5}, {20, 5, 1}));
  EXPECT_FALSE(fits(WEFT_DENSE, {3, 4, 5}, {1, 16, 3}));
  EXPECT_TRUE(fits(WEFT_DENSE, {1, 4, 5}, {20, 5, 1}));
  EXPECT_TRUE(fits(WEFT_DENSE, {3, 0, 5}, {7, 7, 7}));
  EXPECT_TRUE(fits(WEFT_PITCHED, {3, 4, 5}, {1, -16, 0}));
  EXPECT_FALSE(fits(WEFT_PITCHED, {3, 4, 5}, {2, 30, 6}));
  EXPECT_TRUE(fits(WEFT_STRIDED, {3, 4, 5}, {2, 30, 6}));
  EXPECT_FALSE(fits(WEFT_STRIDED, {3, 4}, {4, 1}));
}

} // namespace
