/* Programs and memory on NVIDIA GPUs. This needs no CUDA toolkit: the driver is opened at run time.
 *
 * A `device` is a CUDA ordinal. Its context is that of `stream`, if that is on the device; or else
 * the calling thread's current one, if that is; or else its primary context. No function changes
 * which context is current. A `stream` is a CUstream or cudaStream_t; null is the legacy default
 * stream. Any thread may call any function at any time. */
#ifndef WEFT_CUDA_H
#define WEFT_CUDA_H

#include "weft/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An open CUDA driver. It lasts as long as the process, which may hold several. */
typedef struct weft_cuda weft_cuda;

/* Opens the library at `path`, as dlopen finds it, or "libcuda.so.1" for null. One library always
 * gives the same driver. On failure, `*driver` is null. */
WEFT_MUST_USE weft_status weft_cuda_open(const char *path, weft_cuda **driver);

/* As weft_module_create, but a program that uses GPUs does so through `driver`. */
WEFT_MUST_USE weft_status weft_cuda_module_create(weft_cuda *driver, const weft_program *program,
                                                  weft_module **module);

/* Memory on `device`, aligned to 256 bytes. `*memory` is null for 0 bytes, and on failure. */
WEFT_MUST_USE weft_status weft_cuda_allocate(weft_cuda *driver, int32_t device, size_t bytes,
                                             void **memory);

/* Likewise page-locked host memory, which any GPU can copy to and from while the host goes on. It
 * belongs to the context of `device`. */
WEFT_MUST_USE weft_status weft_cuda_allocate_pinned(weft_cuda *driver, int32_t device, size_t bytes,
                                                    void **memory);

/* Waits for all work in the memory's context, and frees what either function above gave. Does
 * nothing for null, or once the driver has shut down. */
void weft_cuda_free(weft_cuda *driver, void *memory);

/* Copies in the order of `stream`. Each side is a device or WEFT_HOST, and at least one is a
 * device. With `waits`, the copy is over on return. Without, pinned memory is in use until the
 * stream gets there, and other host memory is not used after the return. */
WEFT_MUST_USE weft_status weft_cuda_copy(weft_cuda *driver, void *to, int32_t to_device,
                                         const void *from, int32_t from_device, size_t bytes,
                                         void *stream, int waits);

/* Waits for the work on `stream`, or on the default stream of `device` if `stream` is null or on
 * another device. A kernel's fault shows here at the latest. */
WEFT_MUST_USE weft_status weft_cuda_wait(weft_cuda *driver, int32_t device, void *stream);

#ifdef __cplusplus
}
#endif

#endif
