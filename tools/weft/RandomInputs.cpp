#include "RandomInputs.h"

#include "Elements.h"
#include "Failure.h"
#include "Print.h"

#include <algorithm>
#include <random>

namespace weft::cli {

static void storeRandom(DType dtype, char *address, uint64_t bits) {
  if (isFloat(dtype))
    return storeFloat(dtype, address, static_cast<double>(bits >> 11) * 0x1p-52 - 1);
  int64_t bytes = bytesOf(dtype);
  if (dtype == DType::Bool)
    bits &= 1;
  else if (bytes >= 4) // These may be pads or sizes.
    bits = 1 + bits % 8;
  std::memcpy(address, &bits, bytes);
}

std::vector<Array> randomInputs(const std::vector<Parameter> &parameters, Flags flags,
                                bool isOnnx) {
  std::mt19937_64 random(0);
  std::vector<Array> arrays;
  for (const Parameter &parameter : parameters) {
    if (std::ranges::count(parameter.shape, dynamic) > 0)
      fail("input '", parameter.name, "': expected a static shape to fill with random values, got ",
           formatType(parameter.dtype, parameter.shape), "; give the inputs with -i",
           isOnnx ? ", or fix the sizes with --size" : "");
    Array array = orFail(Array::allocate(parameter.dtype, parameter.shape));
    DType part = partOf(parameter.dtype);
    int64_t step = bytesOf(part), bytes = array.elementCount() * bytesOf(parameter.dtype);
    Flags kind = parameter.dtype == DType::Bool ? flags : Flags::Independent;
    std::mt19937_64 restarted(1), &source = kind == Flags::Independent ? random : restarted;
    for (int64_t offset = 0; offset < bytes; offset += step)
      storeRandom(part, static_cast<char *>(array.data()) + offset,
                  kind == Flags::AllTrue ? 1 : source());
    arrays.push_back(array);
  }
  return arrays;
}

} // namespace weft::cli
