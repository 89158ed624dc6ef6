// lld's ELF linker, which libweft.so starts for each link. In the host's own process lld would
// reset LLVM's options under other threads, and exit on a fatal error.
#include "compiler/aot/Linker.h"

#include "lld/Common/Driver.h"

LLD_HAS_DRIVER(elf)

int main(int argc, const char **argv) {
  argv[0] = "ld.lld";
  lld::Result result =
      lld::lldMain({argv, argv + argc}, llvm::outs(), llvm::errs(), {{lld::Gnu, &lld::elf::link}});
  if (result.retCode == 0)
    llvm::errs() << weft::Linker::success;
  return result.retCode;
}
