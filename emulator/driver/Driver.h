// The driver's state, and the frame around each call of its API. One lock guards all of it, and
// work runs under that lock, on whichever thread waits for it.
#pragma once

#include "emulator/AddressSpace.h"
#include "emulator/Counters.h"
#include "emulator/Error.h"
#include "emulator/Settings.h"

#include <bit>
#include <functional>
#include <optional>

namespace weft::emulator {

struct Stream;

struct Context {
  int device;
  uint64_t id;
  bool isPrimary = false;
  bool isDestroyed = false;
  int retains = 0;

  /// The first is the legacy default stream. One that is destroyed stays while it has work.
  std::vector<std::shared_ptr<Stream>> streams;
  /// Not yet reported. Until it is, the context's kernels and copies are dropped.
  std::optional<Error> fault;
};

/// Gives objects handles that are never used twice, so that a stale one is always refused.
template <typename Handle, typename Object>
class Handles {
public:
  Handles(const char *noun, CUresult refusal, Counters::Total *live = nullptr)
      : noun(noun), refusal(refusal), live(live) {}

  Handle add(std::shared_ptr<Object> object) {
    auto handle = std::bit_cast<Handle>(reinterpret_cast<uintptr_t>(this) << 16 ^ ++count);
    objects[handle] = std::move(object);
    if (live)
      ++*live;
    return handle;
  }
  const std::shared_ptr<Object> &operator[](Handle handle) const {
    auto found = objects.find(handle);
    if (found == objects.end())
      refuse(refusal, "there is no ", noun, " ", handle);
    return found->second;
  }
  std::shared_ptr<Object> remove(Handle handle) {
    auto object = (*this)[handle];
    objects.erase(handle);
    if (live)
      --*live;
    return object;
  }
  template <typename Predicate>
  void removeIf(Predicate predicate) {
    size_t removed =
        std::erase_if(objects, [&](const auto &entry) { return predicate(*entry.second); });
    if (live)
      *live -= removed;
  }

private:
  const char *noun;
  CUresult refusal;
  Counters::Total *live;
  uint64_t count = 0;
  std::map<Handle, std::shared_ptr<Object>> objects;
};

/// A global that is never destroyed, since a program may still call the driver while it exits.
template <typename T, typename... Arguments>
T &immortal(Arguments... arguments) {
  return *new T(arguments...);
}

extern AddressSpace &deviceMemory;

/// Runs the body of an API function under the lock, and turns an Error into its result.
CUresult call(const char *function, const std::function<void()> &body);
/// The same for the few that may come before cuInit.
CUresult callAnyTime(const char *function, const std::function<void()> &body);

template <typename T>
T &required(T *pointer) {
  if (!pointer)
    refuse(CUDA_ERROR_INVALID_VALUE, "an argument is null");
  return *pointer;
}

void checkFlags(uint64_t flags, uint64_t allowed);
int checkDevice(CUdevice device);

Context *currentContextIfAny();
Context &currentContext();
Context &contextOf(CUcontext handle);
CUcontext handleOf(Context *context);
std::vector<Context *> liveContexts();

/// For a context that is being destroyed.
void releaseMemory(Context &context);
void releaseModules(Context &context);
void releaseStreams(Context &context);

} // namespace weft::emulator
