/* The sizes, offsets and values of Weft 0.1, which compiled programs and their hosts hold. */
#include "weft/abi.h"
#include "weft/runtime.h"

#define VALUE(name, value) static_assert((name) == (value), #name)
#define SIZE(type, bytes) static_assert(sizeof(type) == (bytes), #type)
#define FIELD(type, field, offset, bytes)                                                          \
  static_assert(offsetof(type, field) == (offset) &&                                               \
                    sizeof(__typeof__(((type *)0)->field)) == (bytes),                             \
                #type "." #field)

VALUE(WEFT_ABI_VERSION, 1);
VALUE(WEFT_MAX_RANK, 12);
VALUE(WEFT_DYNAMIC, -1);
VALUE(WEFT_ALIGNMENT, 64);
VALUE(WEFT_GPU_ALIGNMENT, 16);
VALUE(WEFT_MAX_GPUS, 16);
VALUE(WEFT_HOST, -1);

SIZE(weft_dtype, 4);
VALUE(WEFT_BOOL, 0);
VALUE(WEFT_I8, 1);
VALUE(WEFT_I16, 2);
VALUE(WEFT_I32, 3);
VALUE(WEFT_I64, 4);
VALUE(WEFT_U8, 5);
VALUE(WEFT_U16, 6);
VALUE(WEFT_U32, 7);
VALUE(WEFT_U64, 8);
VALUE(WEFT_F16, 9);
VALUE(WEFT_BF16, 10);
VALUE(WEFT_F32, 11);
VALUE(WEFT_F64, 12);
VALUE(WEFT_COMPLEX64, 13);
VALUE(WEFT_COMPLEX128, 14);

SIZE(weft_device_kind, 4);
VALUE(WEFT_CPU, 0);
VALUE(WEFT_CUDA, 1);

SIZE(weft_packing, 4);
VALUE(WEFT_DENSE, 0);
VALUE(WEFT_PITCHED, 1);
VALUE(WEFT_STRIDED, 2);

SIZE(weft_role, 4);
VALUE(WEFT_PLAIN, 0);
VALUE(WEFT_DATA, 1);
VALUE(WEFT_MASK, 2);

SIZE(weft_status, 4);
VALUE(WEFT_OK, 0);
VALUE(WEFT_BAD_INPUT, 1);
VALUE(WEFT_OUT_OF_MEMORY, 2);
VALUE(WEFT_BAD_PROGRAM, 3);
VALUE(WEFT_DEVICE_ERROR, 4);

SIZE(weft_tensor, 216);
FIELD(weft_tensor, data, 0, 8);
FIELD(weft_tensor, dtype, 8, 4);
FIELD(weft_tensor, rank, 12, 4);
FIELD(weft_tensor, device_kind, 16, 4);
FIELD(weft_tensor, device_index, 20, 4);
FIELD(weft_tensor, sizes, 24, 96);
FIELD(weft_tensor, strides, 120, 96);

SIZE(weft_parameter, 176);
FIELD(weft_parameter, name, 0, 8);
FIELD(weft_parameter, dtype, 8, 4);
FIELD(weft_parameter, rank, 12, 4);
FIELD(weft_parameter, device_kind, 16, 4);
FIELD(weft_parameter, packing, 20, 4);
FIELD(weft_parameter, sizes, 24, 96);
FIELD(weft_parameter, order, 120, 48);
FIELD(weft_parameter, role, 168, 4);
FIELD(weft_parameter, device_index, 172, 4);

SIZE(weft_gpu_kernel, 24);
FIELD(weft_gpu_kernel, name, 0, 8);
FIELD(weft_gpu_kernel, gpu, 8, 4);
FIELD(weft_gpu_kernel, threads, 12, 4);
FIELD(weft_gpu_kernel, shared_bytes, 16, 4);
FIELD(weft_gpu_kernel, argument_count, 20, 4);

SIZE(weft_gpu, 16);
FIELD(weft_gpu, device_index, 0, 4);
FIELD(weft_gpu, reserved, 4, 4);
FIELD(weft_gpu, constant_bytes, 8, 8);

SIZE(weft_gpu_memory, 24);
FIELD(weft_gpu_memory, constants, 0, 8);
FIELD(weft_gpu_memory, arena, 8, 8);
FIELD(weft_gpu_memory, arena_bytes, 16, 8);

SIZE(weft_call, 96);
FIELD(weft_call, inputs, 0, 8);
FIELD(weft_call, outputs, 8, 8);
FIELD(weft_call, constants, 16, 8);
FIELD(weft_call, arena, 24, 8);
FIELD(weft_call, arena_bytes, 32, 8);
FIELD(weft_call, scratch_bytes, 40, 8);
FIELD(weft_call, launch, 48, 8);
FIELD(weft_call, fail, 56, 8);
FIELD(weft_call, gpus, 64, 8);
FIELD(weft_call, launch_grid, 72, 8);
FIELD(weft_call, copy, 80, 8);
FIELD(weft_call, clear, 88, 8);

SIZE(weft_program, 112);
FIELD(weft_program, abi_version, 0, 4);
FIELD(weft_program, input_count, 4, 4);
FIELD(weft_program, output_count, 8, 4);
FIELD(weft_program, reserved, 12, 4);
FIELD(weft_program, name, 16, 8);
FIELD(weft_program, inputs, 24, 8);
FIELD(weft_program, outputs, 32, 8);
FIELD(weft_program, constant_bytes, 40, 8);
FIELD(weft_program, prepare, 48, 8);
FIELD(weft_program, plan, 56, 8);
FIELD(weft_program, run, 64, 8);
FIELD(weft_program, gpu_count, 72, 4);
FIELD(weft_program, gpu_kernel_count, 76, 4);
FIELD(weft_program, gpu_capability, 80, 4);
FIELD(weft_program, gpu_driver_version, 84, 4);
FIELD(weft_program, gpus, 88, 8);
FIELD(weft_program, gpu_kernels, 96, 8);
FIELD(weft_program, ptx, 104, 8);

/* This one may grow at its end. */
FIELD(weft_run_options, struct_size, 0, 8);
FIELD(weft_run_options, threads, 8, 4);
FIELD(weft_run_options, parallel, 16, 8);
FIELD(weft_run_options, parallel_context, 24, 8);
FIELD(weft_run_options, stream, 32, 8);
FIELD(weft_run_options, arena, 40, 8);
FIELD(weft_run_options, arena_bytes, 48, 8);
