// Initialisation, and how calls fail.

#include "emulator/Hooks.h"
#include "emulator/driver/Driver.h"

#include <mutex>

namespace weft::emulator {
namespace {

struct PlannedFailure {
  CUresult code;
  int skipped;
};

std::mutex lock;
bool isInitialized = false;
auto &plannedFailures = immortal<std::map<std::string, PlannedFailure, std::less<>>>();

/// Trivial to destroy, so that it outlasts whatever calls the driver as a thread ends.
thread_local struct {
  CUresult code;
  char text[1024];
} lastError;

void failIfPlanned(std::string_view function) {
  auto plan = plannedFailures.find(function);
  if (plan == plannedFailures.end() || plan->second.skipped-- > 0)
    return;
  CUresult code = plan->second.code;
  plannedFailures.erase(plan);
  if (code != CUDA_SUCCESS)
    refuse(code, "weft_emulator_fail asked for this");
}

struct Description {
  CUresult code;
  const char *name;
  const char *text;
};

#define DESCRIBE(name, text) {CUDA_##name, "CUDA_" #name, text}
constexpr Description descriptions[] = {
    DESCRIBE(SUCCESS, "no error"),
    DESCRIBE(ERROR_INVALID_VALUE, "invalid argument"),
    DESCRIBE(ERROR_OUT_OF_MEMORY, "out of memory"),
    DESCRIBE(ERROR_NOT_INITIALIZED, "not initialized"),
    DESCRIBE(ERROR_DEINITIALIZED, "shutting down"),
    DESCRIBE(ERROR_NO_DEVICE, "no device"),
    DESCRIBE(ERROR_INVALID_DEVICE, "invalid device ordinal"),
    DESCRIBE(ERROR_INVALID_IMAGE, "invalid image"),
    DESCRIBE(ERROR_INVALID_CONTEXT, "invalid context"),
    DESCRIBE(ERROR_NO_BINARY_FOR_GPU, "no code for this device"),
    DESCRIBE(ERROR_INVALID_PTX, "invalid PTX"),
    DESCRIBE(ERROR_JIT_COMPILER_NOT_FOUND, "no PTX compiler"),
    DESCRIBE(ERROR_UNSUPPORTED_PTX_VERSION, "unsupported PTX version"),
    DESCRIBE(ERROR_INVALID_HANDLE, "invalid handle"),
    DESCRIBE(ERROR_ILLEGAL_STATE, "illegal state"),
    DESCRIBE(ERROR_NOT_FOUND, "not found"),
    DESCRIBE(ERROR_NOT_READY, "not ready"),
    DESCRIBE(ERROR_ILLEGAL_ADDRESS, "illegal memory access"),
    DESCRIBE(ERROR_LAUNCH_OUT_OF_RESOURCES, "too many resources for a launch"),
    DESCRIBE(ERROR_CONTEXT_IS_DESTROYED, "destroyed context"),
    DESCRIBE(ERROR_MISALIGNED_ADDRESS, "misaligned address"),
    DESCRIBE(ERROR_LAUNCH_FAILED, "launch failure"),
    DESCRIBE(ERROR_NOT_SUPPORTED, "not supported"),
    DESCRIBE(ERROR_SYSTEM_DRIVER_MISMATCH, "mismatched driver"),
    DESCRIBE(ERROR_STREAM_CAPTURE_UNSUPPORTED, "not allowed during a capture"),
    DESCRIBE(ERROR_STREAM_CAPTURE_INVALIDATED, "invalidated capture"),
    DESCRIBE(ERROR_STREAM_CAPTURE_IMPLICIT, "implicit dependency on a capture"),
    DESCRIBE(ERROR_STREAM_CAPTURE_WRONG_THREAD, "capture of another thread"),
    DESCRIBE(ERROR_UNKNOWN, "unknown error"),
};
#undef DESCRIBE

Description describe(CUresult code) {
  for (const Description &description : descriptions)
    if (description.code == code)
      return description;
  return {code};
}

CUresult give(const char *text, const char **result) {
  if (result)
    *result = text;
  return result && text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

} // namespace

CUresult callAnyTime(const char *function, const std::function<void()> &body) {
  std::string_view name = function;
  name = name.substr(0, name.find('_'));
  countCall(name);
  Error error;
  try {
    std::lock_guard guard(lock);
    failIfPlanned(name);
    body();
    return CUDA_SUCCESS;
  } catch (const Error &thrown) {
    error = thrown;
  } catch (const std::bad_alloc &) {
    error = hostIsFull();
  }
  const char *summary = describe(error.code).text;
  lastError.code = error.code;
  std::snprintf(lastError.text, sizeof lastError.text, "%s: %s", summary ? summary : "error",
                error.detail.c_str());
  return error.code;
}

CUresult call(const char *function, const std::function<void()> &body) {
  return callAnyTime(function, [&] {
    if (!isInitialized)
      refuse(CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
    body();
  });
}

void checkFlags(uint64_t flags, uint64_t allowed) {
  if (flags & ~allowed)
    refuse(CUDA_ERROR_INVALID_VALUE, "the flags ", flags & ~allowed,
           " are invalid or not modelled");
}

} // namespace weft::emulator

using namespace weft::emulator;

CUresult cuInit(unsigned flags) {
  return callAnyTime(__func__, [&] {
    checkFlags(flags, 0);
    if (deviceCount() == 0)
      refuse(CUDA_ERROR_NO_DEVICE, "WEFT_EMULATOR_DEVICES is 0");
    isInitialized = true;
  });
}

CUresult cuDriverGetVersion(int *version) {
  return callAnyTime(__func__, [&] { required(version) = driverVersion(); });
}

CUresult cuGetErrorName(CUresult code, const char **name) {
  return give(describe(code).name, name);
}

CUresult cuGetErrorString(CUresult code, const char **text) {
  return give(code != CUDA_SUCCESS && code == lastError.code ? lastError.text : describe(code).text,
              text);
}

void weft_emulator_fail(const char *function, int code, int skipped) {
  std::lock_guard guard(lock);
  plannedFailures[function ? function : ""] = {CUresult(code), skipped};
}
