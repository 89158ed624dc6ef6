// How the tool stops: main prints the message, and exits with status 1, or 3 for a bug in Weft.
#pragma once

#include "weft/Result.h"

#include <sstream>
#include <stdexcept>

namespace weft::cli {

struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Bug : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
[[noreturn]] void fail(const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Failure(message.str());
}

inline void orFail(const Status &status) {
  if (!status && status.error().kind == Error::Kind::Internal)
    throw Bug(status.error().message);
  if (!status)
    fail(status.error().message);
}

template <typename T>
T orFail(Result<T> result) {
  if (!result)
    orFail(Status(result.error()));
  return *std::move(result);
}

/// Calls `action`, and puts the file's name before the message of any Failure.
template <typename Action>
auto aboutFile(const std::string &path, Action action) {
  try {
    return action();
  } catch (const Failure &failure) {
    fail(path, ": ", failure.what());
  }
}

} // namespace weft::cli
