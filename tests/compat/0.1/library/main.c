/* Calls all eight functions of a library, as the header of Weft 0.1 declares them. */
#include "libmodel.h"
#include "weft/abi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds)                                                                               \
  do {                                                                                             \
    if (!(holds)) {                                                                                \
      fprintf(stderr, "line %d: %s: %s\n", __LINE__, #holds, model_last_error());                  \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

static void one_by_one(void *context, void (*work)(void *job, int32_t i), void *job,
                       int32_t count) {
  (void)context;
  for (int32_t i = 0; i < count; ++i)
    work(job, i);
}

static void use(const model_load_options *load_options) {
  model_handle *handle;
  CHECK(model_load(&handle, MODEL_SIGNATURE, load_options) == 0);
  CHECK(strlen(model_cpu(handle)) > 0);
  const weft_program *program = model_program(handle);
  CHECK(program->input_count == 2 && program->output_count == 2);
  CHECK(strcmp(program->inputs[1].name, "x.mask") == 0 && program->inputs[1].role == WEFT_MASK);
  CHECK(program->outputs[0].dtype == WEFT_F32 && program->outputs[0].sizes[0] == WEFT_DYNAMIC);

  const float x[] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, expected[] = {14, -0.75f, 22, 3.5f, 0, 0};
  const uint8_t valid[] = {1, 1, 1, 1, 0, 1, 0, 0, 0};
  model_inputs in = {.x = {.data = x, .shape = {3, 3}}, .x_mask = {.data = valid, .shape = {3, 3}}};
  model_outputs out;
  model_run_options options = {.arena = NULL, .arena_bytes = 0, .stream = NULL};
  float y[6];
  uint8_t y_valid[6];
  CHECK(model_plan(handle, &in, &out, &options.arena_bytes) == 0);
  CHECK(out.y.shape[0] == 3 && out.y.shape[1] == 2);
  CHECK(out.y.bytes == sizeof y && out.y_mask.bytes == sizeof y_valid);
  out.y.data = y;
  out.y_mask.data = y_valid;
  options.arena = malloc(options.arena_bytes + 1);
  for (int has_arena = 0; has_arena < 2; ++has_arena) {
    memset(y, 0xff, sizeof y);
    CHECK(model_run(handle, &in, &out, has_arena ? &options : NULL) == 0);
    for (int i = 0; i < 6; ++i)
      CHECK(y[i] == expected[i] && y_valid[i] == (i < 4));
  }
  free(options.arena);

  in.x.shape[1] = 2;
  CHECK(model_run(handle, &in, &out, NULL) == MODEL_BAD_INPUT);
  CHECK(strlen(model_last_error()) > 0);
  model_unload(handle);
}

int main(void) {
  CHECK(model_abi_version() == MODEL_ABI_VERSION);
  model_handle *handle;
  CHECK(model_load(&handle, MODEL_SIGNATURE ^ 1, NULL) == MODEL_BAD_LIBRARY && !handle);
  use(NULL);
  use(&(model_load_options){.threads = 2, .parallel = one_by_one, .parallel_context = NULL});
  return 0;
}
