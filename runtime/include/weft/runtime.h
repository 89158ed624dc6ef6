/* Calls a compiled weft_program: checks the arguments, finds memory, and runs its kernels on
 * threads or GPUs. Any thread may call any function at any time, unless its comment says
 * otherwise. */
#ifndef WEFT_RUNTIME_H
#define WEFT_RUNTIME_H

#include "weft/abi.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_MUST_USE __attribute__((warn_unused_result))

typedef enum weft_status {
  WEFT_OK = 0,
  WEFT_BAD_INPUT = 1,     /* An argument is wrong. */
  WEFT_OUT_OF_MEMORY = 2, /* The constants, the arena or the scratch could not be allocated. */
  WEFT_BAD_PROGRAM = 3,   /* The program is malformed, or was built for another ABI version. */
  WEFT_DEVICE_ERROR = 4   /* A GPU or its driver is missing or too old, or has failed. */
} weft_status;

/* Why the calling thread's last failed call failed. Never null, and valid until its next call. */
const char *weft_last_error(void);

/* A program with its prepared constants. Any number of threads may run one module at once. */
typedef struct weft_module weft_module;

/* Prepares the constants on the calling thread. `program` must outlive the module. On failure,
 * `*module` is null. Only a program that uses GPUs opens libcuda.so.1; see weft/cuda.h. */
WEFT_MUST_USE weft_status weft_module_create(const weft_program *program, weft_module **module);

/* No call on the module may be in progress. Waits for the GPUs that it uses. Does nothing for
 * null. */
void weft_module_destroy(weft_module *module);

/* Checks the inputs, and fills every field of the outputs but `data`. The strides are dense, in
 * the order that the program declares. */
WEFT_MUST_USE weft_status weft_module_plan(const weft_module *module, const weft_tensor *inputs,
                                           int32_t input_count, weft_tensor *outputs,
                                           int32_t output_count);

/* A host's own thread pool. Calls `work(job, i)` once for each i from 0 to count - 1, in any order
 * and on any threads, and returns when all have returned. The calls never wait for each other. */
typedef void (*weft_parallel_fn)(void *context, void (*work)(void *job, int32_t index), void *job,
                                 int32_t count);

/* Zero is the default of every field but `struct_size`. */
typedef struct weft_run_options {
  size_t struct_size; /* sizeof(weft_run_options), so that later versions can add fields. */
  int32_t threads; /* The most that the call uses, the caller's included. 0: one for each core. */
  weft_parallel_fn parallel; /* If set, Weft starts no threads of its own. */
  void *parallel_context;
  /* A CUstream or cudaStream_t on one of the program's GPUs, or null for the legacy default stream.
   * All of the call's work on any GPU is in its order. A program for the CPU ignores it. */
  void *stream;
  /* The host's memory for the call, of any alignment, or null to let the runtime find some. With
   * it, a call on the CPU allocates nothing but the threads that it has yet to start. */
  void *arena;
  size_t arena_bytes; /* At least what weft_module_arena_bytes gives. */
} weft_run_options;

/* Checks the inputs, and gives the size of the arena for a call with them. Of `options`, which may
 * be null, only `threads` matters. */
WEFT_MUST_USE weft_status weft_module_arena_bytes(const weft_module *module,
                                                  const weft_tensor *inputs, int32_t input_count,
                                                  const weft_run_options *options, size_t *bytes);

/* Computes the outputs, whose sizes must be those that weft_module_plan gives. The span of
 * addresses of an output may meet that of no other tensor. `options` may be null.
 *
 * Some mistakes, such as masks that differ, show only as the kernels run. They too give
 * WEFT_BAD_INPUT, and the outputs then hold unspecified values.
 *
 * Work on a GPU may go on after the return. Until the stream has done it, the tensors on GPUs and
 * in pinned memory are in use. */
WEFT_MUST_USE weft_status weft_module_run(const weft_module *module, const weft_tensor *inputs,
                                          int32_t input_count, const weft_tensor *outputs,
                                          int32_t output_count, const weft_run_options *options);

/* Whether the tensor's strides fit the parameter's order and packing. Axes of size 1 are ignored,
 * and an empty tensor fits. False if the ranks differ. */
int weft_tensor_has_layout(const weft_tensor *tensor, const weft_parameter *parameter);

#ifdef __cplusplus
}
#endif

#endif
