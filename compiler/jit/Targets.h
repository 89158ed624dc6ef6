// What a compilation's options name.
#pragma once

#include "compiler/jit/Ptx.h"
#include "passes/Pipelines.h"
#include "passes/cpu/Target.h"
#include "weft/Executable.h"

namespace weft {

struct Targets {
  static Result<Targets> choose(const CompileOptions &options);

  ir::CpuTarget cpu;
  GpuTarget gpu;
  /// Whether the PTX is to carry its IR, for the stand-in driver.
  bool emulated = false;
  ir::PipelineOptions pipeline;
};

} // namespace weft
