// A fixture for the mistakes that a host can make in building a graph.
#pragma once

#include "Harness.h"

namespace weft::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class Mistakes : public testing::Test {
protected:
  static void expectAt(const std::string &message, const char *part, const Caller &caller) {
    std::string place = caller.file_name() + (":" + std::to_string(caller.line())) + ":";
    EXPECT_THAT(message, AllOf(StartsWith(place), HasSubstr(part)));
  }
  /// The mistake must name the line of this call, so each call stays on one line.
  static void expect(const Tensor &tensor, const char *part, Caller caller = Caller::current()) {
    expectAt(errorOf(tensor.status()), part, caller);
  }
  /// `build` takes a vector of dynamic size. Its graph must compile, and then refuse [1, 2, 3].
  static void expectWhenRun(const std::function<Tensor(const Tensor &)> &build, const char *pattern,
                            Caller caller = Caller::current()) {
    Graph graph;
    graph.output("y", build(graph.input("v", DType::F32, {dynamic})));
    EXPECT_THAT(errorOf(valueOf(compile(graph)).run({arrayOf({3}, {1, 2, 3})})),
                AllOf(StartsWith(caller.file_name()), testing::ContainsRegex(pattern)));
  }

  Graph graph;
  Tensor x = graph.input("x", DType::F32, {2, 3});
  Tensor image = graph.input("image", DType::F32, {1, 2, "H", 4});
  Tensor bytes = graph.input("bytes", DType::U8, {4});
};

} // namespace weft::test
