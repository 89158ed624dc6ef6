// lld's ELF linker, which libweft.so starts for each link. In the host's own process lld would
// reset LLVM's options under other threads, and exit on a fatal error.
#include "tools/weft-link/Link.h"

int main(int argc, const char **argv) { return weft_link_main(argc, argv); }
