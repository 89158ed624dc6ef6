#include "compiler/graph/Driver.h"

#include "compiler/support/Files.h"
#include "dialects/weft/Devices.h"

#include "llvm/Support/FileSystem.h"

namespace weft {

static constexpr llvm::StringLiteral real = "cuda", emulated = "cuda-emulated";

Result<DeviceId> DeviceId::of(const Device &device) {
  llvm::StringRef name = device.name;
  // Each call of an Executable comes here.
  if (name == "cpu")
    return DeviceId();
  bool isEmulated = name.consume_front(emulated);
  std::optional<ir::Device> parsed = ir::parseDevice(isEmulated ? (real + name).str() : name);
  if (!parsed || parsed->kind == ir::Device::Default)
    return Error{"expected the device cpu, cuda[:N] or cuda-emulated[:N], got '" + device.name +
                 "'"};
  return DeviceId{static_cast<int32_t>(parsed->place()), isEmulated};
}

Device DeviceId::device() const {
  if (!isGpu())
    return {};
  return Device((isEmulated ? emulated : real).str() + ":" + std::to_string(ordinal));
}

Result<weft_cuda *> DeviceId::driver() const {
  static const std::string emulator = besideLibrary("libweft_cuda_emulator.so");
  if (isEmulated && !llvm::sys::fs::exists(emulator))
    return Error{"cuda-emulated needs " + emulator +
                     ", which is missing: it is built only where CMake finds cuda.h, ptxas and "
                     "Boost.Context",
                 Error::Kind::Device};
  weft_cuda *opened = nullptr;
  if (Status status = toStatus(weft_cuda_open(isEmulated ? emulator.c_str() : nullptr, &opened));
      !status)
    return status.error();
  return opened;
}

Status toStatus(weft_status status) {
  switch (status) {
  case WEFT_OK:
    return {};
  case WEFT_BAD_INPUT:
    return Error{weft_last_error(), Error::Kind::BadInput};
  case WEFT_OUT_OF_MEMORY:
    return Error{weft_last_error(), Error::Kind::OutOfMemory};
  case WEFT_DEVICE_ERROR:
    return Error{weft_last_error(), Error::Kind::Device};
  case WEFT_BAD_PROGRAM:
    break;
  }
  return Error{weft_last_error(), Error::Kind::Internal};
}

bool operator==(const Device &a, const Device &b) {
  if (a.name == b.name)
    return true;
  Result<DeviceId> first = DeviceId::of(a), second = DeviceId::of(b);
  return first && second && *first == *second;
}

Status synchronize(const Device &device, Stream stream) {
  Result<DeviceId> id = DeviceId::of(device);
  if (!id)
    return id.error();
  if (!id->isGpu())
    return {};
  Result<weft_cuda *> driver = id->driver();
  return driver ? toStatus(weft_cuda_wait(*driver, id->ordinal, stream.handle)) : driver.error();
}

} // namespace weft
