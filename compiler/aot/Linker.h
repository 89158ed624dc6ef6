// One run of lld, on files that exist only in memory.
#pragma once

#include "weft/Result.h"

#include <string_view>
#include <vector>

namespace weft {

class Linker {
public:
  /// The last that weft-link prints, if all went well. A host that reaps every child, or ignores
  /// SIGCHLD, leaves no exit status to read.
  static constexpr std::string_view success = "linked\n";

  Linker() = default;
  Linker(const Linker &) = delete;
  ~Linker();

  void addFlag(std::string flag) { arguments.push_back(std::move(flag)); }
  void addFile(std::string_view bytes) {
    addFlag("/proc/self/fd/" + std::to_string(create(bytes)));
  }
  /// The output's bytes.
  Result<std::string> link();

private:
  int create(std::string_view bytes);
  Status spawn(int output, int log);

  std::vector<std::string> arguments;
  std::vector<int> files;
  /// The errno of the first file that could not be made.
  int failure = 0;
};

} // namespace weft
