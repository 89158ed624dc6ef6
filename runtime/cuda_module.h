/* The part of a module that is on GPUs. */
#ifndef WEFT_CUDA_MODULE_H
#define WEFT_CUDA_MODULE_H

#include "call.h"
#include "weft/cuda.h"

typedef struct weft_gpu_module weft_gpu_module;

/* Loads the program and calls its `prepare`, which also fills the host's `constants`. A null
 * `driver` is the system's. Even on failure, `*module` is to be destroyed. */
WEFT_MUST_USE weft_status weft_gpu_module_create(weft_cuda *driver, const weft_program *program,
                                                 void *constants, weft_gpu_module **module);

/* Does nothing for null. */
void weft_gpu_module_destroy(weft_gpu_module *module);

/* That no input for the CPU, which `plan` may read, is on a GPU. */
WEFT_MUST_USE weft_status weft_gpu_module_check_host_inputs(const weft_gpu_module *module,
                                                            const weft_tensor *inputs);

/* Checks where the other tensors are, and calls the program's `run`. */
WEFT_MUST_USE weft_status weft_gpu_module_run(weft_gpu_module *module, weft_call_state *state,
                                              void *stream);

#endif
