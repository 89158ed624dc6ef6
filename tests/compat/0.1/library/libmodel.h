/* Written by Weft. Do not edit.
 *
 * The interface of the compiled model "model", for C99 and C++.
 * It runs on x86-64 Linux with glibc, and holds code for: x86-64-v4, x86-64-v3, x86-64.
 *
 * Load it once, and then call it as often as you like, from any threads at once:
 *
 *   int example(const float *x_data,
 *               const uint8_t *x_mask_data,
 *               int64_t batch_size) {
 *     model_inputs in = {
 *       {x_data, {batch_size, 3}},
 *       {x_mask_data, {batch_size, 3}},
 *     };
 *     model_outputs out;
 *     model_handle *handle;
 *     int status = model_load(&handle, MODEL_SIGNATURE, NULL);
 *     if (!status)
 *       status = model_plan(handle, &in, &out, NULL);
 *     if (!status) {
 *       out.y.data = (float *)malloc(out.y.bytes);
 *       out.y_mask.data = (uint8_t *)malloc(out.y_mask.bytes);
 *       status = model_run(handle, &in, &out, NULL);
 *       // Use the outputs here.
 *       free(out.y.data);
 *       free(out.y_mask.data);
 *     }
 *     if (status)
 *       fprintf(stderr, "%s\n", model_last_error());
 *     model_unload(handle);
 *     return status;
 *   }
 */
#ifndef WEFT_MODEL_model_H
#define WEFT_MODEL_model_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the functions below, and of the form of their structs. */
#define MODEL_ABI_VERSION 1
/* Stands for that version, and for these inputs and outputs. */
#define MODEL_SIGNATURE UINT64_C(0x000193339aa0a8bf)

/* A function that returns `int` gives 0 on success, and else one of these. */
enum {
  MODEL_BAD_INPUT = 1, /* An argument is wrong. */
  MODEL_OUT_OF_MEMORY = 2,
  MODEL_BAD_LIBRARY = 3, /* The library does not belong with this header. */
  MODEL_DEVICE_ERROR = 4 /* The CPU, a GPU or its driver is missing or too old, or has failed. */
};

/* A tensor's elements have no gaps, and are in row-major order unless its comment gives another.
 * Set each input's `data` and the whole of its `shape`. Sizes with one name must be equal. */
typedef struct model_inputs {
  /* "x": f32["batch", 3]
   * Ignored where its mask is false. */
  struct {
    const float *data;
    int64_t shape[2];
  } x;
  /* "x.mask": bool["batch", 3]
   * Any byte but 0 is true.
   * The mask of the one before. True means valid. */
  struct {
    const uint8_t *data;
    int64_t shape[2];
  } x_mask;
} model_inputs;

/* `bytes` is the room at `data`. No output may overlap another tensor. */
typedef struct model_outputs {
  /* "y": f32[?, 2]
   * Set to 0 where its mask is false. */
  struct {
    float *data;
    size_t bytes;
    int64_t shape[2];
  } y;
  /* "y.mask": bool[?, 2]
   * Any byte but 0 is true.
   * The mask of the one before. True means valid. */
  struct {
    uint8_t *data;
    size_t bytes;
    int64_t shape[2];
  } y_mask;
} model_outputs;

/* Zero is the default of each field. */
typedef struct model_load_options {
  /* The most that a call uses, the caller's included. 0: one for each core. */
  int32_t threads;
  /* Your own thread pool. If it is set, the library starts no thread. It must call `work(job, i)`
   * once for each i from 0 to count - 1, on any threads, and return when all have returned. */
  void (*parallel)(void *context, void (*work)(void *job, int32_t i), void *job, int32_t count);
  void *parallel_context;
} model_load_options;

/* Zero is the default of each field. */
typedef struct model_run_options {
  /* The host's memory for the call's intermediates, of any alignment, which nothing else uses
   * meanwhile. With it, a call on the CPU allocates nothing. If null, the library finds its own. */
  void *arena;
  size_t arena_bytes; /* At least what model_plan gives for these inputs. */
  /* A CUstream or cudaStream_t. Work on a GPU is in its order, and may go on after the return. */
  void *stream;
} model_run_options;

typedef struct model_handle model_handle;

/* Chooses the code for this CPU, prepares the constants and starts the threads. `signature` is
 * MODEL_SIGNATURE, and `options` may be null. On failure, `*handle` is null. */
int model_load(model_handle **handle, uint64_t signature, const model_load_options *options);

/* No call on the handle may be in progress. Does nothing for null. */
void model_unload(model_handle *handle);

/* Checks the inputs' shapes, and sets each output's `shape` and `bytes`, and `*arena_bytes` unless
 * that is null. It reads an input's `data` only where the input's comment says so. */
int model_plan(const model_handle *handle, const model_inputs *inputs,
    model_outputs *outputs, size_t *arena_bytes);

/* Checks the inputs, computes each output into its `data`, and sets its `shape`. It needs no plan
 * before it. `options` may be null. After a failure, the outputs hold unspecified values. */
int model_run(const model_handle *handle, const model_inputs *inputs,
    model_outputs *outputs, const model_run_options *options);

/* Why the calling thread's last failed call failed. Never null, and valid until its next call. */
const char *model_last_error(void);

/* The MODEL_ABI_VERSION of the library itself. */
int32_t model_abi_version(void);

/* The CPU whose code was chosen, such as "x86-64-v3". The environment variable WEFT_MAX_CPU caps
 * the choice at x86-64, x86-64-v2, x86-64-v3 or x86-64-v4. */
const char *model_cpu(const model_handle *handle);

/* The inputs and outputs as data, for a host that loads any model. Weft's weft/abi.h has the struct. */
struct weft_program;
const struct weft_program *model_program(const model_handle *handle);

#ifdef __cplusplus
}
#endif

#endif
