// Devices and their contexts.

#include "emulator/driver/Streams.h"

namespace weft::emulator {
namespace {

/// A destroyed one stays, since it may still be on some thread's stack.
auto &contexts = immortal<std::deque<Context>>();
Context *primaries[maxDevices];
uint64_t contextCount = 0;

constexpr int maxDepth = 64;
thread_local Context *stack[maxDepth];
thread_local int depth = 0;

void push(Context &context) {
  if (depth == maxDepth)
    refuse(CUDA_ERROR_OUT_OF_MEMORY, "this thread has pushed ", maxDepth, " contexts");
  stack[depth++] = &context;
}

void activate(Context &context) {
  context.id = ++contextCount;
  context.isDestroyed = false;
  context.streams = {std::make_shared<Stream>(&context, Stream::Legacy)};
}

void destroy(Context &context) {
  drain(context);
  releaseStreams(context);
  releaseModules(context);
  releaseMemory(context);
  context.fault.reset();
  context.isDestroyed = true;
}

int attribute(CUdevice_attribute name) {
  switch (name) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return capability() / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return capability() % 10;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    return maxThreads;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    return maxBlocks;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    return defaultSharedBytes;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return maxSharedBytes;
  case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    return hasMemoryPools();
  case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    return 1;
  default:
    refuse(CUDA_ERROR_INVALID_VALUE, "device attribute ", name, " is not modelled");
  }
}

} // namespace

int checkDevice(CUdevice device) {
  if (device < 0 || device >= deviceCount())
    refuse(CUDA_ERROR_INVALID_DEVICE, "there is no device ", device, " among ", deviceCount());
  return device;
}

Context *currentContextIfAny() { return depth ? stack[depth - 1] : nullptr; }

Context &currentContext() {
  if (depth == 0)
    refuse(CUDA_ERROR_INVALID_CONTEXT, "no context is current on this thread");
  if (stack[depth - 1]->isDestroyed)
    refuse(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the current context has been destroyed");
  return *stack[depth - 1];
}

CUcontext handleOf(Context *context) { return reinterpret_cast<CUcontext>(context); }

Context &contextOf(CUcontext handle) {
  for (Context *context : liveContexts())
    if (handleOf(context) == handle)
      return *context;
  refuse(CUDA_ERROR_INVALID_CONTEXT, "there is no context ", handle);
}

std::vector<Context *> liveContexts() {
  std::vector<Context *> live;
  for (Context &context : contexts)
    if (!context.isDestroyed)
      live.push_back(&context);
  return live;
}

} // namespace weft::emulator

using namespace weft::emulator;

CUresult cuDeviceGetCount(int *count) {
  return call(__func__, [&] { required(count) = deviceCount(); });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return call(__func__, [&] { required(device) = checkDevice(ordinal); });
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  return call(__func__, [&] {
    checkDevice(device);
    std::snprintf(&required(name), std::max(length, 0), "Emulated sm_%d", capability());
  });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute name, CUdevice device) {
  return call(__func__, [&] {
    checkDevice(device);
    required(value) = attribute(name);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *result, CUdevice device) {
  return call(__func__, [&] {
    required(result);
    Context *&primary = primaries[checkDevice(device)];
    if (!primary)
      primary = &contexts.emplace_back(Context{.device = device, .isPrimary = true});
    if (primary->retains++ == 0)
      activate(*primary);
    *result = handleOf(primary);
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return call(__func__, [&] {
    Context *primary = primaries[checkDevice(device)];
    if (!primary || primary->retains == 0)
      refuse(CUDA_ERROR_INVALID_CONTEXT, "the primary context is not retained");
    if (--primary->retains == 0)
      destroy(*primary);
  });
}

CUresult cuCtxCreate(CUcontext *result, CUctxCreateParams *parameters, unsigned flags,
                     CUdevice device) {
  return call(__func__, [&] {
    required(result);
    checkFlags(flags, CU_CTX_FLAGS_MASK);
    if (parameters && (parameters->execAffinityParams || parameters->cigParams))
      refuse(CUDA_ERROR_NOT_SUPPORTED, "a context's parameters are not modelled");
    Context &context = contexts.emplace_back(Context{checkDevice(device)});
    activate(context);
    push(context);
    *result = handleOf(&context);
  });
}

CUresult cuCtxDestroy(CUcontext handle) {
  return call(__func__, [&] {
    Context &context = contextOf(handle);
    if (context.isPrimary)
      refuse(CUDA_ERROR_INVALID_CONTEXT, "a primary context is released, not destroyed");
    destroy(context);
    if (currentContextIfAny() == &context)
      --depth;
  });
}

CUresult cuCtxPushCurrent(CUcontext handle) {
  return call(__func__, [&] { push(contextOf(handle)); });
}

CUresult cuCtxPopCurrent(CUcontext *result) {
  return call(__func__, [&] {
    if (depth == 0)
      refuse(CUDA_ERROR_INVALID_CONTEXT, "this thread has no context to pop");
    --depth;
    if (result)
      *result = handleOf(stack[depth]);
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return call(__func__, [&] {
    Context *context = handle ? &contextOf(handle) : nullptr;
    depth = std::max(depth - 1, 0);
    if (context)
      push(*context);
  });
}

CUresult cuCtxGetCurrent(CUcontext *result) {
  return call(__func__, [&] { required(result) = handleOf(currentContextIfAny()); });
}

CUresult cuCtxGetDevice(CUdevice *device) {
  return call(__func__, [&] { required(device) = currentContext().device; });
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long *id) {
  return call(__func__, [&] { required(id) = (handle ? contextOf(handle) : currentContext()).id; });
}
