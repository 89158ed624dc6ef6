#include "Harness.h"

namespace weft::test {
namespace {

using Pools = GraphTest;

TEST_F(Pools, OverlappingWindowsShareAWinner) {
  Tensor x = input({1, 1, 3, 3}, {1, 2, 3, 2, 4, 2, 5, 6, 7});
  Tensor dy = input({1, 1, 2, 2}, {1, 2, 4, 5});
  PoolOptions options = {.strides = {1, 1}};
  expect(maxPool(x, {2, 2}, options), {1, 1, 2, 2}, {4, 4, 6, 7});
  expect<int64_t>(maxPoolIndices(x, {2, 2}, options), {1, 1, 2, 2}, {4, 4, 7, 8});
  expect(maxPoolTake(x, -x, {2, 2}, options), {1, 1, 2, 2}, {-4, -4, -6, -7});
  expect(maxpoolGrad(x, dy, {2, 2}, options), {1, 1, 3, 3}, {0, 0, 0, 0, 3, 0, 0, 4, 5});
}

TEST_F(Pools, PaddingCountsOnlyInAnAverage) {
  Tensor x = input({1, 1, 5}, {-1, -2, -3, -4, -5}), dy = input({1, 1, 3}, {2, 4, 8});
  PoolOptions options = {.low = {1}};
  expect(maxPool(x, {2}, options), {1, 1, 3}, {-1, -2, -4});
  expect(avgPool(x, {2}, options), {1, 1, 3}, {-0.5, -2.5, -4.5});
  expect(avgpoolGrad(x, dy, {2}, options), {1, 1, 5}, {1, 2, 2, 4, 4});
  options.excludePadding = true;
  expect(avgPool(x, {2}, options), {1, 1, 3}, {-1, -2.5, -4.5});
  expect(avgpoolGrad(x, dy, {2}, options), {1, 1, 5}, {2, 2, 2, 4, 4});
  expect(avgPool(x, {2}, {.high = {1}}), {1, 1, 3}, {-1.5, -3.5, -2.5});
  expect(avgPool(x, {2}, {.ceilMode = true}), {1, 1, 3}, {-1.5, -3.5, -5});
}

TEST_F(Pools, SkipMaskedElements) {
  Tensor x = maskedInput({1, 1, 4}, {none, none, none, 3});
  expectMasked(maxPool(x, {2}), {1, 1, 2}, {none, 3});
  expectMasked(avgPool(x, {2}), {1, 1, 2}, {none, 3});
  expectMasked(maxpoolGrad(x, input({1, 1, 2}, {5, 7}), {2}), {1, 1, 4}, {none, none, none, 7});
}

} // namespace
} // namespace weft::test
