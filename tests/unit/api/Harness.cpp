#include "Harness.h"

#include <random>

namespace weft::test {

Array randomArray(const Shape &shape, unsigned seed, float deviation) {
  Array array = valueOf(Array::allocate(DType::F32, shape));
  std::mt19937 engine(seed);
  std::normal_distribution<float> normal(0, deviation);
  std::ranges::generate(elementsOf(array), [&] { return normal(engine); });
  return array;
}

std::vector<ArrayView> viewsOf(const std::vector<Array> &arrays) {
  return {arrays.begin(), arrays.end()};
}

Tensor GraphTest::input(const Array &array, const std::optional<List<Dim>> &declared) {
  arguments.push_back(array);
  return graph.input("x" + std::to_string(arguments.size()), array.dtype(),
                     declared.value_or(array.shape()));
}

Tensor GraphTest::maskedInput(const Shape &shape, const std::vector<std::optional<float>> &values) {
  auto [data, mask] = dataAndMask(values, nan);
  arguments.insert(arguments.end(), {arrayOf(shape, data), arrayOf(shape, mask)});
  return graph.maskedInput("x" + std::to_string(arguments.size()), DType::F32, shape);
}

void GraphTest::output(const Tensor &result, bool isMasked, const Caller &caller) {
  std::string name =
      "line " + std::to_string(caller.line()) + " #" + std::to_string(expected.size());
  EXPECT_EQ(result.isMasked(), isMasked) << name;
  graph.output(name, result);
}

void GraphTest::TearDown() {
  if (expected.empty())
    return;
  Executable executable = valueOf(compile(graph));
  std::vector<ArrayView> inputs = viewsOf(arguments);
  for (const Comparison &comparison : valueOf(verify(executable, inputs, viewsOf(expected)))) {
    EXPECT_TRUE(comparison.passed)
        << comparison.name << ": the interpreter gives " << comparison.expected << ", not "
        << comparison.actual << ", at " << testing::PrintToString(comparison.worstIndex);
    EXPECT_EQ(comparison.undecided, 0) << comparison.name;
  }

  std::vector<Array> actual;
  actual.reserve(expected.size());
  for (const Array &array : expected)
    actual.push_back(valueOf(Array::allocate(array.dtype(), array.shape())));
  ASSERT_EQ(errorOf(executable.run(inputs, {actual.begin(), actual.end()})), "no error");
  for (size_t i = 0; i < actual.size(); ++i) {
    SCOPED_TRACE(executable.outputs()[i].name);
    checks[i](actual[i]);
  }
}

} // namespace weft::test
