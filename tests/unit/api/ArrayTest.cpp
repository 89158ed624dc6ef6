#include "Harness.h"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Array, NamesAndSizesOfDTypes) {
  EXPECT_EQ(nameOf(DType::Bool), "bool");
  EXPECT_EQ(nameOf(DType::U16), "u16");
  EXPECT_EQ(nameOf(DType::BF16), "bf16");
  EXPECT_EQ(nameOf(DType::Complex128), "complex128");
  EXPECT_EQ(bytesOf(DType::Bool), 1);
  EXPECT_EQ(bytesOf(DType::I64), 8);
  EXPECT_EQ(bytesOf(DType::Complex64), 8);
}

TEST(Array, IsAlignedAndLiesInTheGivenOrder) {
  Array rowMajor = valueOf(Array::allocate(DType::U8, {2, 3, 5, 7}));
  Array channelsLast = valueOf(Array::allocate(DType::U8, {2, 3, 5, 7}, {0, 2, 3, 1}));
  EXPECT_THAT(rowMajor.strides(), ElementsAre(105, 35, 7, 1));
  EXPECT_THAT(channelsLast.strides(), ElementsAre(105, 1, 21, 3));
  EXPECT_EQ(channelsLast.elementCount(), 210);
  for (const Array &array : {rowMajor, channelsLast})
    EXPECT_EQ(reinterpret_cast<uintptr_t>(array.data()) % 64, 0U);
}

TEST(Array, MayBeEmptyOrOfRankZero) {
  EXPECT_EQ(valueOf(Array::allocate(DType::F64, {})).elementCount(), 1);
  EXPECT_EQ(valueOf(Array::allocate(DType::F64, {int64_t{1} << 40, 0})).elementCount(), 0);
}

TEST(Array, RefusesBadArguments) {
  EXPECT_THAT(errorOf(Array::allocate(DType::F32, {2, -1})), HasSubstr("negative, got [2, -1]"));
  EXPECT_THAT(errorOf(Array::allocate(DType::F32, Shape(13, 1))), HasSubstr("12 at most, got 13"));
  EXPECT_THAT(errorOf(Array::allocate(DType::F32, {2, 3}, {1, 1})), HasSubstr("got [1, 1]"));
  EXPECT_THAT(errorOf(Array::allocate(DType::F32, {2, 3}, {0})), HasSubstr("each of 2 axes"));
  EXPECT_THAT(errorOf(Array::allocate(static_cast<DType>(99), {1})), HasSubstr("value 99"));
  // 2^64 elements, which wraps to none.
  EXPECT_THAT(errorOf(Array::allocate(DType::U8, {int64_t{1} << 32, int64_t{1} << 32})),
              HasSubstr("63 bits"));
}

TEST(Array, ReportsLackOfMemory) {
  Result<Array> array = Array::allocate(DType::U8, {int64_t{1} << 62});
  ASSERT_FALSE(array);
  EXPECT_EQ(array.error().kind, Error::Kind::OutOfMemory);
}

} // namespace
} // namespace weft::test
