// What the fuzzers of the readers share.
#pragma once

#include "weft/Weft.h"

#include <cstdlib>
#include <iostream>

namespace weft::test {

/// Each fuzzer defines it.
void read(std::string_view bytes);

inline void require(bool holds, std::string_view otherwise) {
  if (holds)
    return;
  std::cerr << otherwise << '\n';
  std::abort();
}

/// Whether it succeeded. An input may be refused, but with a reason, and never by a bug.
bool succeeds(const auto &result) {
  if (!result) {
    require(result.error().kind != Error::Kind::Internal, result.error().message);
    require(!result.error().message.empty(), "an error has no message");
  }
  return static_cast<bool>(result);
}

/// A graph that was read must print as text that reads the same, and go through the passes. Under
/// ASan that takes many times as long as the reader, and is left out.
inline void exercise(const Graph &graph) {
#if !__has_feature(address_sanitizer)
  Result<std::string> text = graph.text();
  if (!succeeds(text))
    return;
  Result<Graph> again = Graph::parse(*text);
  require(again && *again->text() == *text, again ? *text : again.error().message);
  succeeds(emit(graph, Listing::Mlir, {.target = "x86-64-v3"}));
  succeeds(vjp(graph));
#endif
}

} // namespace weft::test

// NOLINTNEXTLINE(misc-definitions-in-headers, readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  weft::test::read({reinterpret_cast<const char *>(data), size});
  return 0;
}
