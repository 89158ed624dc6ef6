#include "Fuzzer.h"
#include "compiler/support/Workspace.h"

#include <random>
#include <regex>

/// Most inputs are refused, and to make a workspace takes far longer than that.
static bool parses(std::string_view bytes) {
  constexpr int inputsForOne = 1000;
  static std::optional<weft::Workspace> workspace;
  if (static int count = 0; count++ % inputsForOne == 0)
    workspace.emplace();
  return weft::test::succeeds(workspace->parse(bytes, "input"));
}

void weft::test::read(std::string_view bytes) {
  if (!parses(bytes))
    return;
  Result<Graph> graph = Graph::parse(bytes);
  require(static_cast<bool>(graph), "a graph parses only after other inputs");
  exercise(*graph);
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/// Changed bytes seldom leave a graph valid. A number that changes everywhere at once often does.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  static constexpr std::array numbers = {
      "0",     "1",       "2",          "13",         "255",           "4097",
      "65536", "1048576", "2147483647", "4294967296", "1099511627776", "9223372036854775807"};
  static const std::regex number(R"([ \[<x-](\d+)[x,\] ])");
  std::minstd_rand dice(seed);
  std::string text(data, data + size);
  std::smatch found;
  if (size == 0 || dice() % 2 == 0 ||
      !std::regex_search(text.cbegin() + static_cast<ptrdiff_t>(dice() % size), text.cend(), found,
                         number))
    return LLVMFuzzerMutate(data, size, room);
  std::string before = found.str(),
              after =
                  before.front() + std::string(numbers[dice() % numbers.size()]) + before.back();
  bool isInType = before.back() == 'x';
  size_t at = isInType ? text.find(before) : found[0].first - text.cbegin();
  for (; at != std::string::npos;
       at = isInType ? text.find(before, at + after.size() - 1) : std::string::npos)
    text.replace(at, before.size(), after);
  size = std::min(text.size(), room);
  std::copy_n(text.begin(), size, data);
  return size;
}
// NOLINTEND(readability-identifier-naming)
