// A shared library from `weft compile`, called through its C interface as an Executable is called.
#pragma once

#include "runtime/library/library.h"
#include "weft/Executable.h"

namespace weft::cli {

class LibraryFile {
public:
  /// Whether the file's name or its first bytes are those of machine code, and not of a model.
  static bool isMeant(const std::string &path);

  /// Runs none of the file unless it is a library of Weft's for this machine.
  LibraryFile(const std::string &path, int threads);

  const std::vector<Parameter> &inputs() const { return inputList; }
  const std::vector<Parameter> &outputs() const { return outputList; }

  /// Each array must have no gaps, and its parameter's order and device.
  Result<std::vector<Array>> run(const std::vector<ArrayView> &inputs) const;
  /// Into the arrays that the other `run` gave for these inputs.
  Status run(const std::vector<ArrayView> &inputs,
             const std::vector<MutableArrayView> &outputs) const;

private:
  Status toStatus(int status) const;

  std::vector<Parameter> inputList, outputList;
  std::shared_ptr<weft_library_handle> handle;
  decltype(&weft_library_plan) planFunction;
  decltype(&weft_library_run) runFunction;
  decltype(&weft_library_last_error) lastError;
};

} // namespace weft::cli
