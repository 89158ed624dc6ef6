/* A host of the runtime of Weft 0.1. It calls a program of its own, and the one that
 * `weft compile negate.mlir --emit asm` writes. Its argument is the stand-in driver's path. */
#include "weft/abi.h"
#include "weft/cuda.h"
#include "weft/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const weft_program weft_program_main;

#define CHECK(holds)                                                                               \
  do {                                                                                             \
    if (!(holds)) {                                                                                \
      fprintf(stderr, "line %d: %s: %s\n", __LINE__, #holds, weft_last_error());                   \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

static void one_by_one(void *context, void (*work)(void *job, int32_t i), void *job,
                       int32_t count) {
  (void)context;
  for (int32_t i = 0; i < count; ++i)
    work(job, i);
}

static int32_t prepare(weft_call *call) {
  *(float *)call->constants = -1;
  return 0;
}

static int32_t plan(weft_call *call) {
  call->outputs[0].sizes[0] = call->inputs[0].sizes[0];
  call->arena_bytes = call->scratch_bytes = WEFT_ALIGNMENT;
  if (call->inputs[0].sizes[0] > 1)
    return 0;
  call->fail(call, "{} is too few", call->inputs[0].sizes, 1);
  return 1;
}

static void scale_one(const void *closure, int64_t task, void *scratch) {
  const weft_call *call = closure;
  *(float *)scratch = ((const float *)call->inputs[0].data)[task];
  ((float *)call->outputs[0].data)[task] = *(float *)scratch * *(const float *)call->constants;
}

static int32_t run(weft_call *call) {
  weft_task_fn task = scale_one;
  call->launch(call, task, call, call->inputs[0].sizes[0]);
  return 0;
}

static const weft_parameter vector = {.name = "x",
                                      .dtype = WEFT_F32,
                                      .rank = 1,
                                      .device_kind = WEFT_CPU,
                                      .packing = WEFT_DENSE,
                                      .sizes = {WEFT_DYNAMIC},
                                      .order = {0},
                                      .role = WEFT_PLAIN};
static const weft_program own = {.abi_version = 1,
                                 .input_count = 1,
                                 .output_count = 1,
                                 .name = "own",
                                 .inputs = &vector,
                                 .outputs = &vector,
                                 .constant_bytes = WEFT_ALIGNMENT,
                                 .prepare = prepare,
                                 .plan = plan,
                                 .run = run};

static void negates(const weft_program *program) {
  float x[] = {1, 2, 3}, y[3];
  weft_tensor input = {.data = x, .dtype = WEFT_F32, .rank = 1, .sizes = {3}, .strides = {1}};
  weft_tensor output;
  weft_module *module;
  CHECK(weft_tensor_has_layout(&input, &program->inputs[0]));
  CHECK(weft_module_create(program, &module) == WEFT_OK);
  CHECK(weft_module_plan(module, &input, 1, &output, 1) == WEFT_OK && output.sizes[0] == 3);
  output.data = y;

  /* The size is the one that a host built with 0.1 passes. */
  weft_parallel_fn parallel = one_by_one;
  weft_run_options options = {.struct_size = 56, .threads = 2, .parallel = parallel};
  CHECK(weft_module_arena_bytes(module, &input, 1, &options, &options.arena_bytes) == WEFT_OK);
  options.arena = malloc(options.arena_bytes + 1);
  for (int has_options = 0; has_options < 2; ++has_options) {
    memset(y, 0, sizeof y);
    CHECK(weft_module_run(module, &input, 1, &output, 1, has_options ? &options : NULL) == WEFT_OK);
    CHECK(y[0] == -1 && y[1] == -2 && y[2] == -3);
  }
  free(options.arena);

  if (program == &own) {
    input.sizes[0] = 1;
    CHECK(weft_module_plan(module, &input, 1, &output, 1) == WEFT_BAD_INPUT);
    CHECK(strstr(weft_last_error(), "1 is too few"));
  }
  input.dtype = WEFT_I32;
  weft_status status = weft_module_run(module, &input, 1, &output, 1, NULL);
  CHECK(status == WEFT_BAD_INPUT);
  weft_module_destroy(module);
}

static void copies(const char *driver_path) {
  weft_cuda *driver;
  weft_module *module;
  void *there, *pinned;
  CHECK(weft_cuda_open(driver_path, &driver) == WEFT_OK);
  CHECK(weft_cuda_module_create(driver, &own, &module) == WEFT_OK);
  weft_module_destroy(module);
  CHECK(weft_cuda_allocate(driver, 0, 5, &there) == WEFT_OK);
  CHECK(weft_cuda_allocate_pinned(driver, 0, 5, &pinned) == WEFT_OK);
  CHECK(weft_cuda_copy(driver, there, 0, "weft", WEFT_HOST, 5, NULL, 1) == WEFT_OK);
  CHECK(weft_cuda_copy(driver, pinned, WEFT_HOST, there, 0, 5, NULL, 0) == WEFT_OK);
  CHECK(weft_cuda_wait(driver, 0, NULL) == WEFT_OK && strcmp(pinned, "weft") == 0);
  weft_cuda_free(driver, there);
  weft_cuda_free(driver, pinned);
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  negates(&own);
  negates(&weft_program_main);
  copies(argv[1]);
  weft_module *module;
  CHECK(weft_module_create(&(weft_program){.abi_version = -1}, &module) == WEFT_BAD_PROGRAM);
  return 0;
}
