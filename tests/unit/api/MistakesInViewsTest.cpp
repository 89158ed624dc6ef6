// What a host gets for a wrong view, at once or, for a dynamic size, when the graph runs.
#include "Mistakes.h"

namespace weft::test {
namespace {

TEST_F(Mistakes, InReshapesAndBroadcasts) {
  expect(view(x, {4}), "view: 'weft.reshape' op cannot reshape [2, 3] to [4]");
  expect(reshapeAs(x, bytes), "reshapeAs: 'weft.reshape' op cannot reshape [2, 3] to [4]");
  expect(flatten(x, 2), "flatten: axis 2 is out of range for rank 2");
  expect(flatten(x, -1, 0), "flatten: the first axis may not come after the last, got -1 and 0");
  expect(t(image), "t: expected rank 2 at most, got shape [1, 2, ?, 4]");
  expect(broadcastTo(x, {3, 3}), "weft.broadcast_to");
  expect(expand(x, {3}), "expand: ");
  expect(expandAs(x, bytes), "expandAs: ");
}

TEST_F(Mistakes, InNarrowAndSelect) {
  expect(narrow(x, 2, 0, 1), "narrow: axis 2 is out of range for rank 2");
  expect(narrow(x, 1, -4, 1), "narrow: the start must be from -3 to 3, got -4");
  expect(narrow(x, 1, -2, 3), "narrow: the length must be from 0 to 2, got 3");
  expect(narrow(x, 1, 0, INT64_MIN), "narrow: the length must be from 0 to 3");
  expect(select(x, INT64_MIN, 0), "select: axis -9223372036854775808 is out of range");
  expect(select(x, 0, 2), "select: the index must be from -2 to 1, got 2");
  expect(select(image, 2, INT64_MIN), "select: the index must be 2^40 at most in magnitude");
  expect(narrow(image, 2, 1, INT64_MAX), "narrow: the length must be 2^40 at most");
  expect(select(sum(x), 0, 0), "select: axis 0 is out of range for rank 0");
}

TEST_F(Mistakes, InJoins) {
  expect(cat({x, t(x)}), "cat: 'weft.concat' op input 1 must have size 3 along axis 1, got 2");
  expect(cat({x}, 2), "cat: 'weft.concat' op axis 2 is out of range");
  expect(cat({to(x, DType::U64), to(x, DType::I8)}), "a common dtype, got u64 and i8");
  expect(stack({x, t(x)}), "stack: the inputs must have one shape, got [2, 3] and [3, 2]");
  expect(stack({x, x}, -4), "stack: axis -4 is out of range for rank 3");
  expect(hstack({x, bytes}), "hstack: the inputs must have one rank, got shapes [2, 3] and [4]");
  expect(vstack({x, bytes}), "vstack: 'weft.concat' op input 1 must have size 3 along axis 1");
  expect(columnStack({x, bytes}), "columnStack: 'weft.concat' op input 1 must have size 2");
  expect(hstack({}), "hstack: expected one input or more, got 0");
  expect(stack({}), "stack: expected one input or more, got 0");
  expect(broadcastTensors({x, bytes})[1], "shapes [2, 3] and [4] do not broadcast");
  expect(meshgrid({})[0], "meshgrid: expected one input or more, got 0");
  expect(meshgrid({x})[0], "meshgrid: expected vectors or scalars, got shape [2, 3]");
  expect(meshgrid({bytes, sum(x)})[1], "meshgrid: the inputs must have one dtype, got u8 and f32");
  expect(meshgrid({bytes}, static_cast<Indexing>(2))[0], "indexing has the unknown value 2");
  Tensor huge = graph.input("huge", DType::F32, {int64_t{1} << 40});
  expect(kron(huge, huge), "kron: ");
}

TEST_F(Mistakes, InSplits) {
  expect(split(x, 1, 2)[0], "split: axis 2 is out of range for rank 2");
  expect(split(x, 0)[0], "split: the size of a part must be positive, got 0");
  expect(split(x, {1, 1}, 1)[0], "split: the sum of the sizes must be 3, got 2");
  expect(split(x, {-1, 3})[1], "split: each size must be from 0 to 2, got -1");
  expect(split(x, {})[0], "split: expected one size or more, got 0");
  expect(split(image, 2, 2)[3], "axis 2, which must be static, got shape [1, 2, ?, 4]");
  expect(chunk(image, 2, -2)[1], "chunk: the number of parts depends on the size of axis 2");
  expect(chunk(x, 0)[0], "chunk: the number of chunks must be positive, got 0");
  expect(chunk(slice(x, 0, {0, 0}), INT64_MAX)[0], "parts must be from 1 to 65536");
  expect(hsplit(x, 2)[1], "hsplit: the size of axis 1 modulo 2 must be 0, got 1");
  expect(hsplit(x, 0)[0], "hsplit: the number of parts must be from 1 to 65536, got 0");
  expect(hsplit(sum(x), 1)[0], "hsplit: expected rank 1 or more, got shape []");
  expect(vsplit(bytes, 2)[0], "vsplit: expected rank 2 or more, got shape [4]");
  expect(dsplit(x, {1})[1], "dsplit: expected rank 3 or more, got shape [2, 3]");
  expect(-chunk(x, 3)[2], "holds nothing");
}

TEST_F(Mistakes, PassThroughEveryView) {
  Tensor wrong = x + bytes, foreign = Graph().input("x", DType::F32, {2, 3});
  auto withOne = [&](const Tensor &y) {
    return std::vector{atleast1d(y),       flatten(y),         ravel(y),        t(y),
                       transpose(y, 0, 0), narrow(y, 0, 0, 0), select(y, 0, 0), split(y, 1)[1],
                       chunk(y, 1)[0],     hsplit(y, {1})[1],  sum(y, 0),       softmax(y, 0),
                       layerNorm(y, {1})};
  };
  auto withTwo = [&](const Tensor &y) {
    return std::vector{reshapeAs(x, y),     expandAs(x, y), cat({x, y}),
                       stack({x, y}),       hstack({x, y}), vstack({x, y}),
                       columnStack({x, y}), kron(x, y),     broadcastTensors({x, y})[0],
                       meshgrid({x, y})[1]};
  };
  for (const std::vector<Tensor> &results : {withOne(wrong), withTwo(wrong)})
    for (const Tensor &result : results)
      EXPECT_EQ(errorOf(result.status()), errorOf(wrong.status()));
  for (const std::vector<Tensor> &results : {withOne(Tensor()), withTwo(Tensor())})
    for (const Tensor &result : results)
      EXPECT_THAT(errorOf(result.status()), HasSubstr("holds nothing"));
  for (const Tensor &result : withTwo(foreign))
    EXPECT_THAT(errorOf(result.status()), HasSubstr("input 1 belongs to another Graph"));
}

TEST_F(Mistakes, InDynamicSizesWaitForTheCall) {
  using V = const Tensor &;
  expectWhenRun([](V v) { return narrow(v, 0, 1, 3); },
                "narrow: .*length must be from 0 to 2, got 3");
  expectWhenRun([](V v) { return narrow(v, 0, 4, 0); }, "start must be from -3 to 3, got 4");
  expectWhenRun([](V v) { return select(v, 0, -4); }, "select: .*from -3 to 2, got -4");
  expectWhenRun([](V v) { return select(v, 0, int64_t{1} << 40); }, "got 1099511627776");
  expectWhenRun([](V v) { return split(v, {1, 1})[0]; }, "split: .*sum.* must be 3, got 2");
  expectWhenRun([](V v) { return hsplit(v, 2)[0]; }, "hsplit: .*modulo 2 must be 0, got 1");
  expectWhenRun([](V v) { return vstack({v, cat({v, v})}); }, "vstack: .*size 3 .*got 6");
  expectWhenRun([](V v) { return broadcastTensors({v, cat({v, v})})[0]; }, "broadcastTensors: ");
  expectWhenRun([](V v) { return layerNorm(v, {4}); }, "layerNorm: .*axis 0 must be 4, got 3");
}

} // namespace
} // namespace weft::test
