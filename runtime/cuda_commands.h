/* Launches and clears are recorded, so that a long run of them can go to the GPU as one graph. */
#ifndef WEFT_CUDA_COMMANDS_H
#define WEFT_CUDA_COMMANDS_H

#include "cuda_session.h"

enum {
  WEFT_CLEAR =
      -1, /* In place of a kernel. Its size is in bytes, and its one argument the address. */
  WEFT_MOST_COMMANDS = 1024, /* In one run. */
  WEFT_MOST_GRAPHS = 32
};

/* A run of commands. Each is its kernel, its size in blocks, and its arguments. */
typedef struct weft_commands {
  int64_t *words;
  size_t length, capacity;
  int32_t count;
} weft_commands;

/* A run that has been seen on a stream, and its graph once it has been seen again. */
typedef struct weft_graph {
  weft_cu_stream stream;
  weft_commands commands; /* As `executable` has them. */
  weft_cu_graph graph;    /* Kept because its nodes name those of `executable`. */
  weft_cu_executable executable;
  weft_cu_node *nodes;
  uint64_t last_use;
  int32_t failures;
  bool is_taken; /* By one call, which alone may touch the rest. */
} weft_graph;

/* Sends commands to the GPU of one context, for any number of calls at once. */
typedef struct weft_dispatcher {
  const weft_gpu_kernel *kernels;
  const weft_cu_function *functions; /* For each kernel. */
  pthread_mutex_t lock;
  uint64_t clock;
  weft_graph graphs[WEFT_MOST_GRAPHS];
} weft_dispatcher;

/* `dispatcher` is all 0. */
void weft_dispatcher_init(weft_dispatcher *dispatcher, const weft_gpu_kernel *kernels,
                          const weft_cu_function *functions);

/* `cu` is null if the context is gone, and its graphs with it. */
void weft_dispatcher_destroy(weft_dispatcher *dispatcher, const weft_cu_functions *cu);

/* Appends a command, and sends the run if it is full. The caller frees `commands->words`. */
void weft_commands_add(weft_session *session, const weft_queue *queue, weft_dispatcher *dispatcher,
                       weft_commands *commands, int64_t kernel, int64_t size,
                       const int64_t *arguments);

/* Puts the commands on the queue, and empties the run. */
void weft_commands_send(weft_session *session, const weft_queue *queue, weft_dispatcher *dispatcher,
                        weft_commands *commands);

#endif
