#include "emulator/Settings.h"

#include "emulator/Error.h"

#include <charconv>
#include <cstdlib>
#include <string_view>

namespace weft::emulator {
namespace {

std::string_view variable(const char *name) {
  const char *text = std::getenv(name);
  return text ? text : "";
}

uint64_t number(const char *name, uint64_t fallback, uint64_t limit,
                const char *alternatives = "") {
  std::string_view text = variable(name);
  if (text.empty())
    return fallback;
  uint64_t value = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value > limit)
    refuse(CUDA_ERROR_INVALID_VALUE, name, " must be ", alternatives, "a whole number up to ",
           limit, ", got '", text, "'");
  return value;
}

} // namespace

int driverVersion() { return number("WEFT_EMULATOR_DRIVER_VERSION", 13000, 99999); }
int capability() { return number("WEFT_EMULATOR_CAPABILITY", 86, 999); }
int deviceCount() { return number("WEFT_EMULATOR_DEVICES", 2, maxDevices); }
uint64_t deviceBytes() { return number("WEFT_EMULATOR_MEMORY", 8ULL << 30, 32ULL << 30); }
bool hasMemoryPools() { return number("WEFT_EMULATOR_POOLS", 1, 1); }

std::string Order::name() const {
  return kind == Forward ? "forward" : kind == Backward ? "backward" : std::to_string(seed);
}

Order orderFor(uint32_t turn) {
  const char *name = "WEFT_EMULATOR_ORDER";
  std::string_view text = variable(name);
  if (text.empty())
    return {static_cast<Order::Kind>(turn % 3), turn};
  if (text == "forward")
    return {Order::Forward};
  if (text == "backward")
    return {Order::Backward};
  return {Order::Shuffled, uint32_t(number(name, 0, UINT32_MAX, "'forward', 'backward' or "))};
}

} // namespace weft::emulator
