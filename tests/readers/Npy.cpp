#include "tools/weft/Npy.h"

#include "Fuzzer.h"
#include "tools/weft/Failure.h"

void weft::test::read(std::string_view bytes) {
  if (!bytes.starts_with(cli::npyMagic))
    return;
  std::string written;
  try {
    written = cli::encodeNpy(cli::decodeNpy(bytes));
  } catch (const cli::Failure &) {
    return;
  }
  require(cli::encodeNpy(cli::decodeNpy(written)) == written, "an array changed in a round trip");
}
