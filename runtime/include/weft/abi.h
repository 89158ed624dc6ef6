/* The contract between generated code and the runtime.
 *
 * The compiler emits one weft_program; the runtime checks a call's arguments against it and calls
 * its functions. Within one WEFT_ABI_VERSION no field moves or changes its meaning. */
#ifndef WEFT_ABI_H
#define WEFT_ABI_H

#include <assert.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_ABI_VERSION 1
#define WEFT_MAX_RANK 12
/* A size that is known only at run time. */
#define WEFT_DYNAMIC (-1)
/* Of the arena, the constants and each worker's scratch, in bytes. */
#define WEFT_ALIGNMENT 64
/* What generated code assumes of a dense tensor on a GPU, in bytes. */
#define WEFT_GPU_ALIGNMENT 16
/* In one program. */
#define WEFT_MAX_GPUS 16
/* Where a GPU's number is expected: the host's own memory. */
#define WEFT_HOST (-1)

/* A bool takes one byte, and any value but 0 is true. A complex number is (real, imaginary). */
typedef enum weft_dtype {
  WEFT_BOOL = 0,
  WEFT_I8 = 1,
  WEFT_I16 = 2,
  WEFT_I32 = 3,
  WEFT_I64 = 4,
  WEFT_U8 = 5,
  WEFT_U16 = 6,
  WEFT_U32 = 7,
  WEFT_U64 = 8,
  WEFT_F16 = 9,
  WEFT_BF16 = 10,
  WEFT_F32 = 11,
  WEFT_F64 = 12,
  WEFT_COMPLEX64 = 13,
  WEFT_COMPLEX128 = 14
} weft_dtype;

typedef enum weft_device_kind { WEFT_CPU = 0, WEFT_CUDA = 1 } weft_device_kind;

/* A view of memory that the host owns. On the CPU it needs no alignment. On a GPU it needs that of
 * one element, or of one part of a complex number. */
typedef struct weft_tensor {
  void *data;    /* The element whose indices are all 0. May be null if the tensor is empty. */
  int32_t dtype; /* A weft_dtype. */
  int32_t rank;
  int32_t device_kind; /* A weft_device_kind. */
  int32_t device_index;
  int64_t sizes[WEFT_MAX_RANK];
  int64_t strides[WEFT_MAX_RANK]; /* In elements. The stride of an axis of size 1 is ignored. */
} weft_tensor;

/* What generated code assumes of a tensor's strides. */
typedef enum weft_packing {
  WEFT_DENSE = 0,   /* No gaps: the strides follow from the sizes and the order. */
  WEFT_PITCHED = 1, /* The innermost axis has stride 1. The others are read at run time. */
  WEFT_STRIDED = 2  /* Nothing: all strides are read at run time. */
} weft_packing;

/* A masked tensor is two consecutive parameters of one shape: its data, named "x", and then its
 * mask, named "x.mask". */
typedef enum weft_role {
  WEFT_PLAIN = 0,
  WEFT_DATA = 1, /* Under a false mask, an input's is ignored and an output's is set to 0. */
  WEFT_MASK = 2  /* Bool. True means valid. */
} weft_role;

/* One input or output of a program. */
typedef struct weft_parameter {
  const char *name;
  int32_t dtype; /* A weft_dtype. */
  int32_t rank;
  int32_t device_kind;          /* A weft_device_kind. */
  int32_t packing;              /* A weft_packing. */
  int64_t sizes[WEFT_MAX_RANK]; /* A size, or WEFT_DYNAMIC. */
  int32_t order[WEFT_MAX_RANK]; /* The axes as they lie in memory, outermost first. */
  int32_t role;                 /* A weft_role. */
  int32_t device_index;
} weft_parameter;

/* Runs one task of a kernel. `scratch` belongs to the calling worker. */
typedef void (*weft_task_fn)(const void *closure, int64_t task, void *scratch);

/* One function of a program's PTX. Its grid and its blocks have one dimension. */
typedef struct weft_gpu_kernel {
  const char *name;
  int32_t gpu;          /* Counts in weft_program::gpus, as every `gpu` below does. */
  int32_t threads;      /* In a block. */
  int32_t shared_bytes; /* Dynamic shared memory, for a block. */
  int32_t argument_count;
} weft_gpu_kernel;

/* A GPU that a program uses. */
typedef struct weft_gpu {
  int32_t device_index; /* Its CUDA ordinal. */
  int32_t reserved;
  int64_t constant_bytes;
} weft_gpu;

/* A call's memory on one GPU. The pointers are device addresses. */
typedef struct weft_gpu_memory {
  void *constants;
  void *arena;
  int64_t arena_bytes; /* Set by `plan`. */
} weft_gpu_memory;

/* The state of one call. A program keeps none of its own, so calls are re-entrant. */
typedef struct weft_call weft_call;
struct weft_call {
  const weft_tensor *inputs;
  weft_tensor *outputs;
  void *constants;       /* constant_bytes, written by `prepare` and read by `run`. */
  void *arena;           /* arena_bytes, for the intermediates. */
  int64_t arena_bytes;   /* Set by `plan`. */
  int64_t scratch_bytes; /* Set by `plan`: what each worker needs. */
  /* Runs tasks 0 to count - 1, in any order and on any threads, and returns when all are done.
   * `count` may be 0. */
  void (*launch)(weft_call *call, weft_task_fn task, const void *closure, int64_t count);
  /* Records why the call fails. In `message`, "{}" stands for the next of `count` values, and "{{"
   * for one brace. */
  void (*fail)(weft_call *call, const char *message, const int64_t *values, int64_t count);

  /* Work on a GPU takes effect in the order in which it is asked for, perhaps after `run` returns.
   * Once any of it has failed, so has the call, and these three and `launch` do nothing. */
  weft_gpu_memory *gpus; /* One for each of the program's. */
  /* Each argument is in the low bytes of its own 8. `blocks` may be 0. */
  void (*launch_grid)(weft_call *call, int64_t kernel, const int64_t *arguments, int64_t blocks);
  /* Each side is a GPU or WEFT_HOST, and the two differ. With `waits`, the copy and all earlier
   * work on its GPUs are over when it returns. Without, a host side is an input or an output. */
  void (*copy)(weft_call *call, void *to, int64_t to_gpu, const void *from, int64_t from_gpu,
               int64_t bytes, int64_t waits);
  /* Sets bytes on a GPU to 0. */
  void (*clear)(weft_call *call, void *memory, int64_t gpu, int64_t bytes);
};

/* Returns 0, or 1 after it has called `fail`. */
typedef int32_t (*weft_entry_fn)(weft_call *call);

typedef struct weft_program {
  int32_t abi_version;
  int32_t input_count;
  int32_t output_count;
  int32_t reserved;
  const char *name;
  const weft_parameter *inputs;
  const weft_parameter *outputs;
  int64_t constant_bytes;
  /* Once, before any other call: fills `constants`, for example with packed filters. Needs
   * `launch` and `copy`, and no input, output, arena or scratch. */
  weft_entry_fn prepare;
  /* Given inputs that match their parameters, checks what each op asks of its sizes. Sets every
   * output's `sizes`, `arena_bytes` and `scratch_bytes`. Launches nothing. */
  weft_entry_fn plan;
  /* After a `plan` that succeeded: computes the outputs. They overlap no input and no output. */
  weft_entry_fn run;

  /* All 0 in a program for the CPU alone. */
  int32_t gpu_count;
  int32_t gpu_kernel_count;
  int32_t gpu_capability;     /* The least that runs `ptx`: 80 for sm_80. */
  int32_t gpu_driver_version; /* The least that reads `ptx`, as cuDriverGetVersion gives it. */
  const weft_gpu *gpus;
  const weft_gpu_kernel *gpu_kernels;
  const char *ptx; /* Null if there are no kernels. */
} weft_program;

#if defined(__cplusplus) || __STDC_VERSION__ >= 201112L
static_assert(sizeof(weft_tensor) == 216, "weft_tensor is part of the ABI");
static_assert(sizeof(weft_parameter) == 176, "weft_parameter is part of the ABI");
static_assert(sizeof(weft_call) == 96, "weft_call is part of the ABI");
static_assert(sizeof(weft_program) == 112, "weft_program is part of the ABI");
static_assert(sizeof(weft_gpu_kernel) == 24, "weft_gpu_kernel is part of the ABI");
static_assert(sizeof(weft_gpu) == 16, "weft_gpu is part of the ABI");
static_assert(sizeof(weft_gpu_memory) == 24, "weft_gpu_memory is part of the ABI");
#endif

#ifdef __cplusplus
}
#endif

#endif
