// The kernels of one PTX image, taken from the bitcode in its comments.
#pragma once

#include "emulator/kernel/Launch.h"

#include <map>

namespace weft::emulator {

struct Kernel {
  std::string name;
  std::vector<uint8_t> argumentSizes;
  /// From .maxntid and .reqntid. The second is 0 if any number will do.
  uint32_t threadLimit = maxThreads;
  uint32_t requiredThreads = 0;

  bool threadsMeet = false;
  /// Set by Program::compile.
  Entry entry = nullptr;
};

class Program {
public:
  /// Throws an Error if the device or the driver is too old for the image, or if anything in it is
  /// not modelled.
  explicit Program(std::string_view image);
  ~Program();

  /// Does nothing the second time.
  void compile(Kernel &kernel);

  std::map<std::string, Kernel> kernels;
  /// Of the dynamic shared memory, as the kernels see it.
  uint64_t sharedAddress = 0;

private:
  struct Code;
  std::unique_ptr<Code> code;
};

} // namespace weft::emulator
