/* The part of the CUDA driver's interface that the runtime uses, so that it builds with no toolkit.
 * A test holds every line of it against cuda.h. */
#ifndef WEFT_CUDA_API_H
#define WEFT_CUDA_API_H

#include <stddef.h>

/* The first with cuCtxGetId and the second form of a kernel node. */
enum { WEFT_LEAST_DRIVER_VERSION = 12000 };

#define WEFT_CU_CONSTANTS(X)                                                                       \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                   \
  X(CUDA_ERROR_INVALID_DEVICE, 101)                                                                \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                                                         \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                              \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                              \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                     \
  X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)                                               \
  X(CU_EVENT_DISABLE_TIMING, 2)                                                                    \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                            \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                                                    \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                                         \
  X(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                                              \
  X(CU_MEM_LOCATION_TYPE_DEVICE, 1)                                                                \
  X(CU_MEMHOSTALLOC_PORTABLE, 1)                                                                   \
  X(CU_MEMORYTYPE_HOST, 1)                                                                         \
  X(CU_MEMORYTYPE_DEVICE, 2)                                                                       \
  X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                                                          \
  X(CU_POINTER_ATTRIBUTE_CONTEXT, 1)                                                               \
  X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                                           \
  X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                                                        \
  X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                                                            \
  X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                        \
  X(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                                                     \
  X(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                                                           \
  X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                                                             \
  X(CU_STREAM_CAPTURE_STATUS_NONE, 0)

#define WEFT_CU_ENUMERATOR(name, value) WEFT_##name = (value),
enum { WEFT_CU_CONSTANTS(WEFT_CU_ENUMERATOR) };

/* Null, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD name a stream of whichever context is current. */
enum { WEFT_LAST_DEFAULT_STREAM = 2 };

typedef unsigned long long weft_cu_address;
typedef struct CUctx_st *weft_cu_context;
typedef struct CUevent_st *weft_cu_event;
typedef struct CUfunc_st *weft_cu_function;
typedef struct CUgraph_st *weft_cu_graph;
typedef struct CUgraphExec_st *weft_cu_executable;
typedef struct CUgraphNode_st *weft_cu_node;
typedef struct CUmemPoolHandle_st *weft_cu_pool;
typedef struct CUmod_st *weft_cu_module;
typedef struct CUstream_st *weft_cu_stream;

typedef struct weft_cu_kernel_node {
  weft_cu_function func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  void **kernelParams, **extra;
  struct CUkern_st *kern;
  weft_cu_context ctx;
} weft_cu_kernel_node;

typedef struct weft_cu_memset_node {
  weft_cu_address dst;
  size_t pitch;
  unsigned value, elementSize;
  size_t width, height;
} weft_cu_memset_node;

typedef struct weft_cu_pool_properties {
  int allocType, handleTypes;
  struct {
    int type, id;
  } location;
  void *win32SecurityAttributes;
  unsigned char reserved[64];
} weft_cu_pool_properties;

/* Each symbol and its parameters. All return a CUresult, which like every enum here is an int. */
#define WEFT_CU_FUNCTIONS(X)                                                                       \
  X(cuDriverGetVersion, int *)                                                                     \
  X(cuGetErrorName, int, const char **)                                                            \
  X(cuGetErrorString, int, const char **)                                                          \
  X(cuInit, unsigned)                                                                              \
  X(cuDeviceGet, int *, int)                                                                       \
  X(cuDeviceGetAttribute, int *, int, int)                                                         \
  X(cuDeviceGetCount, int *)                                                                       \
  X(cuDeviceGetName, char *, int, int)                                                             \
  X(cuDevicePrimaryCtxRetain, weft_cu_context *, int)                                              \
  X(cuCtxGetCurrent, weft_cu_context *)                                                            \
  X(cuCtxGetDevice, int *)                                                                         \
  X(cuCtxGetId, weft_cu_context, unsigned long long *)                                             \
  X(cuCtxSetCurrent, weft_cu_context)                                                              \
  X(cuCtxSynchronize, void)                                                                        \
  X(cuThreadExchangeStreamCaptureMode, int *)                                                      \
  X(cuStreamGetCtx, weft_cu_stream, weft_cu_context *)                                             \
  X(cuStreamIsCapturing, weft_cu_stream, int *)                                                    \
  X(cuStreamSynchronize, weft_cu_stream)                                                           \
  X(cuStreamWaitEvent, weft_cu_stream, weft_cu_event, unsigned)                                    \
  X(cuEventCreate, weft_cu_event *, unsigned)                                                      \
  X(cuEventDestroy_v2, weft_cu_event)                                                              \
  X(cuEventRecord, weft_cu_event, weft_cu_stream)                                                  \
  X(cuModuleGetFunction, weft_cu_function *, weft_cu_module, const char *)                         \
  X(cuModuleLoadDataEx, weft_cu_module *, const void *, unsigned, int *, void **)                  \
  X(cuModuleUnload, weft_cu_module)                                                                \
  X(cuFuncSetAttribute, weft_cu_function, int, int)                                                \
  X(cuLaunchKernel, weft_cu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,  \
    unsigned, weft_cu_stream, void **, void **)                                                    \
  X(cuMemAlloc_v2, weft_cu_address *, size_t)                                                      \
  X(cuMemAllocFromPoolAsync, weft_cu_address *, size_t, weft_cu_pool, weft_cu_stream)              \
  X(cuMemFree_v2, weft_cu_address)                                                                 \
  X(cuMemFreeAsync, weft_cu_address, weft_cu_stream)                                               \
  X(cuMemFreeHost, void *)                                                                         \
  X(cuMemHostAlloc, void **, size_t, unsigned)                                                     \
  X(cuMemPoolCreate, weft_cu_pool *, const weft_cu_pool_properties *)                              \
  X(cuMemPoolSetAttribute, weft_cu_pool, int, void *)                                              \
  X(cuMemPoolTrimTo, weft_cu_pool, size_t)                                                         \
  X(cuMemcpyDtoDAsync_v2, weft_cu_address, weft_cu_address, size_t, weft_cu_stream)                \
  X(cuMemcpyDtoHAsync_v2, void *, weft_cu_address, size_t, weft_cu_stream)                         \
  X(cuMemcpyHtoDAsync_v2, weft_cu_address, const void *, size_t, weft_cu_stream)                   \
  X(cuMemcpyPeerAsync, weft_cu_address, weft_cu_context, weft_cu_address, weft_cu_context, size_t, \
    weft_cu_stream)                                                                                \
  X(cuMemsetD8Async, weft_cu_address, unsigned char, size_t, weft_cu_stream)                       \
  X(cuPointerGetAttributes, unsigned, int *, void **, weft_cu_address)                             \
  X(cuGraphAddKernelNode_v2, weft_cu_node *, weft_cu_graph, const weft_cu_node *, size_t,          \
    const weft_cu_kernel_node *)                                                                   \
  X(cuGraphAddMemsetNode, weft_cu_node *, weft_cu_graph, const weft_cu_node *, size_t,             \
    const weft_cu_memset_node *, weft_cu_context)                                                  \
  X(cuGraphCreate, weft_cu_graph *, unsigned)                                                      \
  X(cuGraphDestroy, weft_cu_graph)                                                                 \
  X(cuGraphExecDestroy, weft_cu_executable)                                                        \
  X(cuGraphExecKernelNodeSetParams_v2, weft_cu_executable, weft_cu_node,                           \
    const weft_cu_kernel_node *)                                                                   \
  X(cuGraphExecMemsetNodeSetParams, weft_cu_executable, weft_cu_node, const weft_cu_memset_node *, \
    weft_cu_context)                                                                               \
  X(cuGraphInstantiateWithFlags, weft_cu_executable *, weft_cu_graph, unsigned long long)          \
  X(cuGraphLaunch, weft_cu_executable, weft_cu_stream)

#define WEFT_CU_FIELD(name, ...) int (*name)(__VA_ARGS__);
typedef struct weft_cu_functions {
  WEFT_CU_FUNCTIONS(WEFT_CU_FIELD)
} weft_cu_functions;

#endif
