// Hand-written kernels, in the form that cuModuleLoadData takes.
#pragma once

#include <string>

namespace weft::testing {

/// PTX for `target`, generated from LLVM IR text and followed by the bitcode that the stand-in
/// driver runs. The text needs no triple, and no declarations of intrinsics. Throws if it is
/// invalid.
std::string imageOf(const std::string &ir, const std::string &target = "sm_80");

} // namespace weft::testing
