// The checks on masked parameters, and on the tensors given for them.
#include "Programs.h"

#include <array>

namespace {

/// A masked x of shape [?, 2] in, and a masked y of shape [1, 2] out. It computes nothing.
class Masks : public testing::Test {
protected:
  Masks() {
    for (weft_parameter *pair : {parameters.data(), &parameters[2]}) {
      pair[0].role = WEFT_DATA;
      pair[1].role = WEFT_MASK;
      pair[1].dtype = WEFT_BOOL;
    }
    tensors[1].dtype = tensors[3].dtype = WEFT_BOOL;
    program.inputs = parameters.data();
    program.outputs = &parameters[2];
    program.input_count = program.output_count = 2;
  }

  weft_status run(int32_t inputs = 2, int32_t outputs = 2) {
    weft_run_options options = onThreads(3);
    return weft_module_run(create(program).get(), tensors.data(), inputs, &tensors[2], outputs,
                           &options);
  }

  void expectMalformed(const std::string &start) const {
    weft_module *module = nullptr;
    EXPECT_EQ(weft_module_create(&program, &module), WEFT_BAD_PROGRAM);
    EXPECT_TRUE(std::string(weft_last_error()).starts_with(start)) << weft_last_error();
  }

  std::array<weft_parameter, 4> parameters{parameter("x", {WEFT_DYNAMIC, 2}),
                                           parameter("x.mask", {WEFT_DYNAMIC, 2}),
                                           parameter("y", {1, 2}), parameter("y.mask", {1, 2})};
  weft_program program = emptyProgram();
  std::array<float, 16> memory{};
  std::array<weft_tensor, 4> tensors{
      tensor(&memory[0], {3, 2}, {2, 1}), tensor(&memory[6], {3, 2}, {2, 1}),
      tensor(&memory[10], {1, 2}, {2, 1}), tensor(&memory[12], {1, 2}, {2, 1})};
};

TEST_F(Masks, TakesDataAndAMaskOfItsShape) { EXPECT_EQ(run(), WEFT_OK) << weft_last_error(); }

TEST_F(Masks, ACountThatIsOffSaysThatAMaskedTensorIsTwo) {
  expectError(run(1), "expected 2 inputs, got 1; the masked input 'x' is two arrays, its data and "
                      "then its mask");
  expectError(run(2, 1), "expected 2 outputs, got 1; the masked output 'y' is two arrays, its data "
                         "and then its mask");
}

TEST_F(Masks, RefusesEachWrongMask) {
  const std::pair<void (*)(weft_tensor &), const char *> cases[] = {
      {[](weft_tensor &t) { t.dtype = WEFT_U8; },
       "a bool mask for data of shape [3, 2], got u8 of shape [3, 2]"},
      {[](weft_tensor &t) { t.sizes[0] = 1; }, "its data's shape [3, 2], got [1, 2]"},
      {[](weft_tensor &t) { t.rank = 1; }, "its data's shape [3, 2], got [3]"},
      {[](weft_tensor &t) { t.rank = -1; }, "rank 2, got rank -1"},
      {[](weft_tensor &t) { t.data = nullptr; }, "data for shape [3, 2], got a null pointer"},
  };
  const weft_tensor good = tensors[1];
  for (const auto &[spoil, message] : cases) {
    spoil(tensors[1] = good);
    expectError(run(), std::string("input 'x.mask': expected ") + message);
  }
}

TEST_F(Masks, RefusesRolesThatDoNotComeInPairs) {
  const auto good = parameters;
  void (*const cases[])(weft_parameter *) = {
      [](weft_parameter *pair) { pair[1].role = WEFT_PLAIN; },
      [](weft_parameter *pair) { pair[1].role = WEFT_DATA; },
      [](weft_parameter *pair) { pair[0].role = WEFT_MASK; },
      [](weft_parameter *pair) { pair[1].dtype = WEFT_U8; },
      [](weft_parameter *pair) { pair[1].rank = 1; },
  };
  for (auto spoil : cases) {
    spoil((parameters = good).data());
    expectMalformed("the program's input 'x' is malformed: expected masked data, and then a bool");
  }
  (parameters = good)[2].role = WEFT_PLAIN;
  expectMalformed("the program's output 'y.mask' is malformed");
  (parameters = good)[3].role = 3;
  expectMalformed("the program's output 1 is malformed");
  parameters = good;
  program.input_count = 1;
  expectMalformed("the program's input 'x' is malformed");
}

TEST_F(Masks, AFailureInATaskFailsTheCallAndNotTheNext) {
  program.run = [](weft_call *call) {
    auto task = [](const void *closure, int64_t, void *) {
      weft_call *call = *static_cast<weft_call *const *>(closure);
      if (*static_cast<const bool *>(call->inputs[1].data))
        call->fail(call, "masks of shape [{}, {}] differ", call->inputs[1].sizes, 2);
    };
    call->launch(call, task, &call, 100);
    return 0;
  };
  *static_cast<bool *>(tensors[1].data) = true;
  expectError(run(), "masks of shape [3, 2] differ");
  *static_cast<bool *>(tensors[1].data) = false;
  EXPECT_EQ(run(), WEFT_OK);
}

} // namespace
