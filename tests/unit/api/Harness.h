// Arrays from literals, and a fixture that holds the compiler and the interpreter to them.
#pragma once

#include "weft/Weft.h"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <limits>
#include <span>

namespace weft::test {

inline constexpr float inf = std::numeric_limits<float>::infinity();
inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();

/// A masked element.
inline constexpr std::nullopt_t none = std::nullopt;

/// std::vector<bool> holds no bytes to point at.
enum Flag : uint8_t { No, Yes };

template <typename T>
constexpr DType dtypeFor() {
  using Types =
      std::tuple<Flag, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
                 _Float16, __bf16, float, double, std::complex<float>, std::complex<double>>;
  return []<size_t... i>(std::index_sequence<i...>) {
    return static_cast<DType>(((std::is_same_v<T, std::tuple_element_t<i, Types>> ? i : 0) + ...));
  }(std::make_index_sequence<std::tuple_size_v<Types>>());
}

/// Throws, which fails the test, where the API reports an error.
template <typename T>
T valueOf(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  return *std::move(result);
}

/// The message of a Result or a Status, or "no error".
std::string errorOf(const auto &result) { return result ? "no error" : result.error().message; }

template <typename T = float>
Array arrayOf(const Shape &shape, const std::vector<T> &values) {
  Array array = valueOf(Array::allocate(dtypeFor<T>(), shape));
  if (array.elementCount() != std::ssize(values))
    throw std::invalid_argument("the values do not fill the shape");
  std::ranges::copy(values, static_cast<T *>(array.data()));
  return array;
}

/// In the order of memory.
template <typename T = float>
std::span<T> elementsOf(const Array &array) {
  return {static_cast<T *>(array.data()), static_cast<size_t>(array.elementCount())};
}

/// Normally distributed f32, the same on each run.
Array randomArray(const Shape &shape, unsigned seed, float deviation = 1);

std::vector<ArrayView> viewsOf(const std::vector<Array> &arrays);

/// The data, with `hidden` for each masked element, and the mask.
template <typename T>
std::pair<std::vector<T>, std::vector<Flag>>
dataAndMask(const std::vector<std::optional<T>> &values, T hidden) {
  std::pair<std::vector<T>, std::vector<Flag>> both;
  for (const std::optional<T> &value : values) {
    both.first.push_back(value.value_or(hidden));
    both.second.push_back(value ? Yes : No);
  }
  return both;
}

/// A graph, and the data of its inputs.
class GraphTest : public testing::Test {
protected:
  /// `declared` may name sizes or leave them dynamic. By default it is the array's shape.
  Tensor input(const Array &array, const std::optional<List<Dim>> &declared = {});

  template <typename T = float>
  Tensor input(const Shape &shape, const std::vector<T> &values) {
    return input(arrayOf<T>(shape, values));
  }

  /// Holds NaN where it is masked.
  Tensor maskedInput(const Shape &shape, const std::vector<std::optional<float>> &values);

  /// Makes `result` an output. When the test ends, the compiled graph must give these values, and
  /// the reference interpreter must accept them.
  template <typename T = float>
  void expect(const Tensor &result, const Shape &shape, const std::vector<T> &values,
              Caller caller = Caller::current()) {
    output(result, /*isMasked=*/false, caller);
    expectNext(shape, values);
  }

  template <typename T = float>
  void expectMasked(const Tensor &result, const Shape &shape,
                    const std::vector<std::optional<T>> &values,
                    Caller caller = Caller::current()) {
    output(result, /*isMasked=*/true, caller);
    auto [data, mask] = dataAndMask<T>(values, 0);
    expectNext(shape, data);
    expectNext(shape, mask);
  }

  void TearDown() override;

  Graph graph;
  std::vector<Array> arguments;

private:
  void output(const Tensor &result, bool isMasked, const Caller &caller);

  template <typename T>
  void expectNext(const Shape &shape, const std::vector<T> &values) {
    expected.push_back(arrayOf<T>(shape, values));
    checks.emplace_back([values](const Array &actual) {
      using Printable = std::conditional_t<sizeof(T) == 2, float, T>;
      for (size_t i = 0; i < values.size(); ++i) {
        Printable got = elementsOf<T>(actual)[i], wanted = values[i];
        if (got == got || wanted == wanted)
          EXPECT_EQ(got, wanted) << "at element " << i;
      }
    });
  }

  std::vector<Array> expected;
  std::vector<std::function<void(const Array &)>> checks;
};

} // namespace weft::test
