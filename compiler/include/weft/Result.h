// How Weft reports failure: as a value. No function of the C++ API aborts on bad input.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>

#define WEFT_EXPORT __attribute__((visibility("default")))

namespace weft {

struct Error {
  enum class Kind {
    BadInput,    ///< The graph, a file or an argument is wrong.
    OutOfMemory, ///< Memory, or another resource of the system, ran out.
    Internal,    ///< A bug in Weft.
    Device,      ///< A GPU or its driver is missing or too old, or has failed.
    Interrupted, ///< The host asked a compilation to stop.
  };
  std::string message;
  Kind kind = Kind::BadInput;
};

/// Success, or an Error.
class [[nodiscard]] Status {
public:
  Status() = default;
  Status(Error error) : failure(std::move(error)) {}

  explicit operator bool() const { return !failure; }
  /// Throws std::bad_optional_access on success.
  const Error &error() const { return failure.value(); }

private:
  std::optional<Error> failure;
};

/// A T, or an Error. Asking for the one that it does not hold throws std::bad_variant_access.
template <typename T>
class [[nodiscard]] Result {
public:
  Result(T value) : state(std::move(value)) {}
  Result(Error error) : state(std::move(error)) {}

  explicit operator bool() const { return state.index() == 0; }
  T &operator*() & { return std::get<0>(state); }
  const T &operator*() const & { return std::get<0>(state); }
  T &&operator*() && { return std::get<0>(std::move(state)); }
  T *operator->() { return &std::get<0>(state); }
  const T *operator->() const { return &std::get<0>(state); }
  const Error &error() const { return std::get<1>(state); }

private:
  std::variant<T, Error> state;
};

} // namespace weft
