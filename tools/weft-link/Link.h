// All of weft-link but main(). A wheel has it in libweft.so, so that one copy of LLVM serves both.
#pragma once

/// Takes lld's command line, and returns the exit status. Call it only from main().
extern "C" [[gnu::visibility("default")]] int weft_link_main(int argc, const char **argv);
