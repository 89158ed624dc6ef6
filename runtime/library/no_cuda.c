/* Takes the place of cuda_*.c in a library for the CPU alone. */
#include "../cuda_module.h"

static weft_status refuse(void) {
  return weft_fail(WEFT_BAD_PROGRAM, "this library was linked without support for GPUs");
}

weft_status weft_cuda_open(const char *path, weft_cuda **driver) { return refuse(); }

weft_status weft_gpu_module_create(weft_cuda *driver, const weft_program *program, void *constants,
                                   weft_gpu_module **module) {
  return refuse();
}

void weft_gpu_module_destroy(weft_gpu_module *module) {}

weft_status weft_gpu_module_check_host_inputs(const weft_gpu_module *module,
                                              const weft_tensor *inputs) {
  return refuse();
}

weft_status weft_gpu_module_run(weft_gpu_module *module, weft_call_state *state, void *stream) {
  return refuse();
}
