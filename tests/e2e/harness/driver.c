/* Runs one program from its assembly, on whatever machine this was built for.
 *
 * For each call, standard input holds each input's weft_tensor and its dense elements. The call is
 * made once for each `placement`, and each time the outputs go to standard output in that form.
 * With any argument, it prints the first call's arena and scratch bytes instead. */
#define _DEFAULT_SOURCE
#include "weft/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

extern const weft_program weft_program_main;

enum { MAX_TENSORS = 256, GUARD_BYTES = 1 << 18 };

/* ON_THREADS leaves the arena, the scratch and the threads to the runtime. */
static enum { ON_THREADS, AFTER_GUARD, BEFORE_GUARD, PLACEMENTS } placement;
static void *scratch;

static void require(int condition, const char *message) {
  if (!condition) {
    fprintf(stderr, "%s\n", message);
    exit(1);
  }
}

static void succeed(weft_status status) { require(status == WEFT_OK, weft_last_error()); }

static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

/* Filled with NaNs, so that an element that is read but was never written shows. Never freed. */
static void *guarded(size_t bytes) {
  size_t usable = round_up(bytes + 1, GUARD_BYTES);
  char *region = mmap(NULL, usable + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
  require(region != MAP_FAILED, "mmap failed");
  require(!mprotect(region + GUARD_BYTES, usable, PROT_READ | PROT_WRITE), "mprotect failed");
  char *start = region + GUARD_BYTES + (placement == BEFORE_GUARD ? usable - bytes : 0);
  return memset(start, 0xFF, bytes);
}

static void *guarded_block(int64_t bytes) { return guarded(round_up(bytes, WEFT_ALIGNMENT)); }

static size_t bytes_of(const weft_tensor *tensor) {
  static const size_t item_bytes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  size_t bytes = item_bytes[tensor->dtype];
  for (int axis = 0; axis < tensor->rank; ++axis)
    bytes *= tensor->sizes[axis];
  return bytes;
}

/* Backwards, so that a task that writes into the next one's tile is not covered up by it. */
static void launch_here(weft_call *call, weft_task_fn task, const void *closure, int64_t count) {
  while (count-- > 0)
    task(closure, count, scratch);
}

static int32_t run_in_place(weft_call *call) {
  if (placement == ON_THREADS)
    return weft_program_main.run(call);
  weft_call runtime_view = *call;
  call->launch = launch_here;
  call->constants = guarded_block(weft_program_main.constant_bytes);
  call->arena = guarded_block(call->arena_bytes);
  scratch = guarded_block(call->scratch_bytes);
  int32_t failed = weft_program_main.prepare(call) || weft_program_main.run(call);
  *call = runtime_view;
  return failed;
}

static int32_t print_memory(weft_call *call) {
  printf("%lld %lld\n", (long long)call->arena_bytes, (long long)call->scratch_bytes);
  exit(0);
}

static void make_call(const weft_module *module, const weft_tensor *given) {
  int32_t input_count = weft_program_main.input_count;
  int32_t output_count = weft_program_main.output_count;
  weft_tensor inputs[MAX_TENSORS], outputs[MAX_TENSORS];
  for (int i = 0; i < input_count; ++i) {
    inputs[i] = given[i];
    inputs[i].data = memcpy(guarded(bytes_of(&given[i])), given[i].data, bytes_of(&given[i]));
  }
  succeed(weft_module_plan(module, inputs, input_count, outputs, output_count));
  for (int i = 0; i < output_count; ++i)
    outputs[i].data = guarded(bytes_of(&outputs[i]));
  weft_run_options options = {.struct_size = sizeof options, .threads = 3};
  succeed(weft_module_run(module, inputs, input_count, outputs, output_count, &options));
  for (int i = 0; i < input_count; ++i)
    require(!memcmp(inputs[i].data, given[i].data, bytes_of(&given[i])), "an input changed");
  for (int i = 0; i < output_count; ++i) {
    fwrite(&outputs[i], sizeof outputs[i], 1, stdout);
    fwrite(outputs[i].data, 1, bytes_of(&outputs[i]), stdout);
  }
}

static int read_inputs(weft_tensor *inputs) {
  for (int i = 0; i < weft_program_main.input_count; ++i) {
    if (fread(&inputs[i], sizeof inputs[i], 1, stdin) != 1)
      return 0;
    size_t bytes = bytes_of(&inputs[i]);
    inputs[i].data = guarded(bytes);
    require(fread(inputs[i].data, 1, bytes, stdin) == bytes, "the input is cut short");
  }
  return 1;
}

int main(int argc, char **argv) {
  weft_program program = weft_program_main;
  require(program.input_count > 0 && program.input_count <= MAX_TENSORS &&
              program.output_count <= MAX_TENSORS,
          "the driver takes 1 to 256 inputs, and 256 outputs at most");
  program.run = argc > 1 ? print_memory : run_in_place;
  weft_module *module;
  succeed(weft_module_create(&program, &module));
  weft_tensor inputs[MAX_TENSORS];
  while (read_inputs(inputs))
    for (placement = 0; placement < PLACEMENTS; ++placement)
      make_call(module, inputs);
  weft_module_destroy(module);
  return 0;
}
