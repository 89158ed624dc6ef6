/* A user of the model "net" of harness/library.py. The argument chooses what it does. */
#define _GNU_SOURCE
#include "libnet.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, net_last_error());                \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

/* From allocations.c, if that is linked. */
__attribute__((weak)) long allocations(void);

enum { BATCH = 2, HEIGHT = 45, WIDTH = 12, FEATURES = BATCH * 32 * (HEIGHT - 4) * (WIDTH - 4) };

typedef struct results {
  float features[FEATURES], mean;
} results;

static float image[BATCH * 3 * HEIGHT * WIDTH], gain[BATCH];
static const net_inputs inputs = {{image, {BATCH, 3, HEIGHT, WIDTH}}, {gain, {BATCH, 1, 1, 1}}};
static results expected;
static net_handle *model;

static net_outputs into(results *place) {
  return (net_outputs){.features = {.data = place->features, .bytes = sizeof place->features},
                       .mean = {.data = &place->mean, .bytes = sizeof place->mean}};
}

static int gives_the_same(const net_handle *handle, const net_run_options *options) {
  results got = {0};
  net_outputs outputs = into(&got);
  return net_run(handle, &inputs, &outputs, options) == 0 && !memcmp(&got, &expected, sizeof got);
}

static int count_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  int count = -2;
  while (readdir(tasks))
    ++count;
  closedir(tasks);
  return count;
}

static void report(int status) { printf("%d %s\n", status, status ? net_last_error() : "ok"); }

static void make_mistakes(void) {
  net_handle *other = model;
  report(net_load(&other, NET_SIGNATURE + 1, NULL));
  CHECK(!other);
  report(net_load(&other, NET_SIGNATURE + (UINT64_C(1) << 48), NULL));
  report(net_load(&other, NET_SIGNATURE, &(net_load_options){.threads = -1}));
  report(net_load(NULL, NET_SIGNATURE, NULL));

  results got;
  net_outputs out = into(&got);
  report(net_run(NULL, &inputs, &out, NULL));
  report(net_run(model, NULL, &out, NULL));
  report(net_plan(model, &inputs, NULL, NULL));
  net_inputs in;
#define WITH(change)                                                                               \
  (in = inputs, out = into(&got), change, report(net_run(model, &in, &out, NULL)))
  WITH(in.image.shape[1] = 4);
  WITH(in.image.shape[2] = -1);
  WITH(in.image.shape[2] = INT64_MAX);
  WITH(in.image.shape[2] = 1);
  WITH(in.gain.shape[0] = 3);
  WITH(in.image.data = NULL);
  WITH(out.features.bytes -= 1);
  WITH(out.mean.data = gain);
  WITH(in.image.shape[0] = in.gain.shape[0] = 0);
  char arena[64];
  report(net_run(model, &inputs, &out, &(net_run_options){.arena = arena, .arena_bytes = 64}));
  CHECK(gives_the_same(model, NULL));
}

/* Counts from the very first call on a handle, and on a pool with more threads than before. */
static void use_arena(void) {
  net_handle *fresh;
  CHECK(!net_load(&fresh, NET_SIGNATURE, &(net_load_options){.threads = 4}));
  net_inputs shapes = inputs;
  shapes.image.data = shapes.gain.data = NULL;
  net_outputs planned;
  net_run_options options = {0};
  CHECK(!net_plan(fresh, &shapes, &planned, &options.arena_bytes));
  CHECK(planned.features.bytes == sizeof expected.features && planned.features.shape[2] == 41);
  options.arena = (char *)malloc(options.arena_bytes + 1) + 1;
  long before = allocations();
  CHECK(gives_the_same(fresh, &options) && gives_the_same(fresh, &options));
  long with = allocations() - before;
  CHECK(gives_the_same(fresh, NULL));
  printf("%ld %ld\n", with, allocations() - before);
}

static void in_turn(void *calls, void (*work)(void *, int32_t), void *job, int32_t count) {
  ++*(int *)calls;
  while (count--)
    work(job, count);
}

static void *call_often(void *handle) {
  for (int i = 0; i < 20; ++i)
    CHECK(gives_the_same(handle, NULL));
  return NULL;
}

static void use_threads(void) {
  int calls = 0;
  net_handle *lent, *own;
  CHECK(!net_load(&lent, NET_SIGNATURE, &(net_load_options){5, in_turn, &calls}));
  CHECK(gives_the_same(lent, NULL) && calls > 0 && count_threads() == 1);
  CHECK(!net_load(&own, NET_SIGNATURE, &(net_load_options){.threads = 3}));
  CHECK(gives_the_same(own, NULL) && count_threads() == 3);

  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, call_often, own));
  pid_t child = fork();
  call_often(own);
  if (child == 0)
    exit(0);
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0 && !pthread_join(thread, NULL));
  net_unload(own);
  net_unload(lent);
}

int main(int argc, char **argv) {
  CHECK(argc == 2 && net_abi_version() == NET_ABI_VERSION);
  CHECK(fread(image, sizeof image, 1, stdin) && fread(gain, sizeof gain, 1, stdin));
  CHECK(!net_load(&model, NET_SIGNATURE, &(net_load_options){.threads = 1}));
  net_outputs outputs = into(&expected);
  CHECK(!net_run(model, &inputs, &outputs, NULL) && outputs.features.shape[3] == WIDTH - 4);
  if (!strcmp(argv[1], "values")) {
    puts(net_cpu(model));
    fwrite(&expected, sizeof expected, 1, stdout);
  } else if (!strcmp(argv[1], "mistakes")) {
    make_mistakes();
  } else if (!strcmp(argv[1], "arena")) {
    use_arena();
  } else {
    use_threads();
  }
  net_unload(model);
  return 0;
}
