// Writing files so that a failure leaves the old ones as they were.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weft::cli {

class OutputFiles {
public:
  /// Creates nothing, but fails now if a path cannot be written, or names the same file as another
  /// or as `model`.
  OutputFiles(const std::vector<std::string> &paths, const std::string &model);

  struct Contents {
    /// One after another.
    std::vector<std::string_view> pieces;
    /// Matters only for a file that does not exist yet.
    bool isExecutable = false;
  };
  /// One for each path. No file is replaced until all of the new ones are on the disk.
  void write(const std::vector<Contents> &contents) const;

  struct Destination {
    std::string given;
    /// With every symbolic link followed.
    std::filesystem::path target;
    /// A device, a pipe or an open descriptor: written in place, since it cannot be replaced.
    bool isStream = false;
    /// For /dev/stdout and its like, and -1 otherwise.
    int descriptor = -1;
  };

private:
  std::vector<Destination> destinations;
};

} // namespace weft::cli
