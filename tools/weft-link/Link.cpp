#include "tools/weft-link/Link.h"

#include "compiler/aot/Linker.h"

#include "lld/Common/Driver.h"

LLD_HAS_DRIVER(elf)

int weft_link_main(int argc, const char **argv) {
  argv[0] = "ld.lld";
  lld::Result result =
      lld::lldMain({argv, argv + argc}, llvm::outs(), llvm::errs(), {{lld::Gnu, &lld::elf::link}});
  if (result.retCode == 0)
    llvm::errs() << weft::Linker::success;
  return result.retCode;
}
