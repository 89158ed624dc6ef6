/* The steps of weft_module_run, for a caller that has work to do between them. */
#ifndef WEFT_MODULE_H
#define WEFT_MODULE_H

#include "call.h"

typedef struct weft_run {
  const weft_module *module;
  weft_run_options options;
  weft_call_state state;
  /* One for each of the program's, and then the spare ones. They are in `few`, or else in the first
   * `list_bytes` of the host's arena, or else `allocated`. */
  weft_tensor *outputs;
  size_t list_bytes;
  void *allocated;
  weft_tensor few[16];
} weft_run;

/* Checks `given`, which may be null, and fills in every field and the number of threads. */
WEFT_MUST_USE weft_status weft_read_options(const weft_run_options *given,
                                            weft_run_options *options);

/* Even on failure, `run` is to be closed. */
WEFT_MUST_USE weft_status weft_run_open(weft_run *run, const weft_module *module,
                                        const weft_run_options *options, size_t spare_count);
void weft_run_close(weft_run *run);

/* Checks the counts and the inputs, and plans `run->outputs`. */
WEFT_MUST_USE weft_status weft_run_plan(weft_run *run, const weft_tensor *inputs,
                                        int32_t input_count, const weft_tensor *outputs,
                                        int32_t output_count);

/* These two come after weft_run_plan. `outputs` may be `run->outputs`. */
WEFT_MUST_USE weft_status weft_run_arena_bytes(const weft_run *run, size_t *bytes);
WEFT_MUST_USE weft_status weft_run_compute(weft_run *run, const weft_tensor *outputs);

#endif
