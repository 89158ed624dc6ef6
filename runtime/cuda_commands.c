#include "cuda_commands.h"

#include <stdlib.h>
#include <string.h>

enum { KERNEL, SIZE, ARGUMENTS };

enum {
  /* A shorter run saves too few launches to pay for updating a graph. */
  FEWEST_IN_GRAPH = 8,
  /* The driver may refuse to resize a clear, and building a graph costs more than it saves once. */
  MOST_FAILURES = 3
};

static size_t words_of(const weft_dispatcher *dispatcher, int64_t kernel) {
  return ARGUMENTS +
         (kernel == WEFT_CLEAR ? 1 : (size_t)dispatcher->kernels[kernel].argument_count);
}

typedef enum action { LAUNCH, ADD_NODE, UPDATE_NODE } action;

/* Does one thing with each of a run's commands. */
typedef struct pass {
  const weft_cu_functions *cu;
  const weft_queue *queue;
  const weft_dispatcher *dispatcher;
  weft_graph *graph;
} pass;

/* A graph is a chain. */
static const weft_cu_node *node_before(const weft_graph *graph, int32_t index) {
  return index ? &graph->nodes[index - 1] : NULL;
}

static int apply_to_clear(const pass *p, action what, int32_t index, const int64_t *command) {
  weft_cu_memset_node node = {.dst = (weft_cu_address)command[ARGUMENTS],
                              .elementSize = 1,
                              .width = (size_t)command[SIZE],
                              .height = 1};
  weft_graph *graph = p->graph;
  if (what == LAUNCH)
    return p->cu->cuMemsetD8Async(node.dst, 0, node.width, p->queue->stream);
  if (what == ADD_NODE)
    return p->cu->cuGraphAddMemsetNode(&graph->nodes[index], graph->graph,
                                       node_before(graph, index), index > 0, &node,
                                       p->queue->context);
  return p->cu->cuGraphExecMemsetNodeSetParams(graph->executable, graph->nodes[index], &node,
                                               p->queue->context);
}

/* Gives the driver's result. */
static int apply(const pass *p, action what, int32_t index, int64_t *command) {
  if (command[KERNEL] == WEFT_CLEAR)
    return apply_to_clear(p, what, index, command);
  const weft_gpu_kernel *kernel = &p->dispatcher->kernels[command[KERNEL]];
  void *arguments[kernel->argument_count + 1];
  for (int32_t i = 0; i < kernel->argument_count; ++i)
    arguments[i] = &command[ARGUMENTS + i];
  weft_cu_kernel_node node = {.func = p->dispatcher->functions[command[KERNEL]],
                              .gridDimX = (unsigned)command[SIZE],
                              .gridDimY = 1,
                              .gridDimZ = 1,
                              .blockDimX = (unsigned)kernel->threads,
                              .blockDimY = 1,
                              .blockDimZ = 1,
                              .sharedMemBytes = (unsigned)kernel->shared_bytes,
                              .kernelParams = arguments};
  weft_graph *graph = p->graph;
  if (what == LAUNCH)
    return p->cu->cuLaunchKernel(node.func, node.gridDimX, 1, 1, node.blockDimX, 1, 1,
                                 node.sharedMemBytes, p->queue->stream, arguments, NULL);
  if (what == ADD_NODE)
    return p->cu->cuGraphAddKernelNode_v2(&graph->nodes[index], graph->graph,
                                          node_before(graph, index), index > 0, &node);
  return p->cu->cuGraphExecKernelNodeSetParams_v2(graph->executable, graph->nodes[index], &node);
}

static void launch_each(weft_session *session, const pass *p, const weft_commands *commands) {
  int64_t *command = commands->words;
  for (int32_t i = 0; i < commands->count && !session->status; ++i) {
    int64_t kernel = command[KERNEL];
    weft_session_check(session, apply(p, LAUNCH, i, command), "cannot launch %s",
                       kernel == WEFT_CLEAR ? "a clear" : p->dispatcher->kernels[kernel].name);
    command += words_of(p->dispatcher, kernel);
  }
}

/* Builds the graph, or updates the nodes that differ from `commands`. */
static bool make_current(const pass *p, const weft_commands *commands) {
  weft_graph *graph = p->graph;
  bool is_new = !graph->executable;
  if (is_new && p->cu->cuGraphCreate(&graph->graph, 0))
    return false;
  size_t at = 0;
  for (int32_t i = 0; i < commands->count; ++i) {
    int64_t *command = commands->words + at, *held = graph->commands.words + at;
    size_t words = words_of(p->dispatcher, command[KERNEL]);
    at += words;
    /* A clear's node refers to an allocation, which may be a new one at the old address. */
    if (!is_new && command[KERNEL] != WEFT_CLEAR &&
        memcmp(held, command, words * sizeof *held) == 0)
      continue;
    if (apply(p, is_new ? ADD_NODE : UPDATE_NODE, i, command))
      return false;
    memcpy(held, command, words * sizeof *held);
  }
  return !is_new || !p->cu->cuGraphInstantiateWithFlags(&graph->executable, graph->graph, 0);
}

/* The driver lets launches that are in flight finish. */
static void unbuild(const weft_cu_functions *cu, weft_graph *graph) {
  if (cu && graph->executable)
    cu->cuGraphExecDestroy(graph->executable);
  if (cu && graph->graph)
    cu->cuGraphDestroy(graph->graph);
  graph->executable = NULL;
  graph->graph = NULL;
}

static void forget(const weft_cu_functions *cu, weft_graph *graph) {
  unbuild(cu, graph);
  free(graph->commands.words);
  free(graph->nodes);
}

static void remember(const pass *p, const weft_commands *commands) {
  weft_graph *graph = p->graph;
  forget(p->cu, graph);
  size_t bytes = commands->length * sizeof *commands->words;
  graph->stream = p->queue->stream;
  graph->failures = 0;
  graph->nodes = malloc((size_t)commands->count * sizeof(weft_cu_node));
  graph->commands = (weft_commands){.words = malloc(bytes)};
  if (!graph->nodes || !graph->commands.words)
    return;
  memcpy(graph->commands.words, commands->words, bytes);
  graph->commands.length = commands->length;
}

static bool has_same_kernels(const weft_dispatcher *dispatcher, const weft_commands *a,
                             const weft_commands *b) {
  if (a->length != b->length)
    return false;
  for (size_t at = 0; at < a->length; at += words_of(dispatcher, a->words[at + KERNEL]))
    if (a->words[at + KERNEL] != b->words[at + KERNEL])
      return false;
  return true;
}

/* Takes the run's graph, or else the one unused for longest, or else none. Each stream has its own,
 * since the driver runs the launches of one graph one after another. */
static weft_graph *take(weft_dispatcher *dispatcher, weft_cu_stream stream,
                        const weft_commands *commands, bool *was_seen) {
  weft_graph *taken = NULL;
  pthread_mutex_lock(&dispatcher->lock);
  for (int i = 0; i < WEFT_MOST_GRAPHS && !*was_seen; ++i) {
    weft_graph *graph = &dispatcher->graphs[i];
    if (graph->is_taken)
      continue;
    *was_seen = graph->stream == stream && has_same_kernels(dispatcher, &graph->commands, commands);
    if (*was_seen || !taken || graph->last_use < taken->last_use)
      taken = graph;
  }
  if (taken) {
    taken->is_taken = true;
    taken->last_use = ++dispatcher->clock;
  }
  pthread_mutex_unlock(&dispatcher->lock);
  return taken;
}

/* False if the commands are still to be launched. A graph only saves time, so a refusal to build
 * or update one is no error. */
static bool replay(weft_session *session, const weft_queue *queue, weft_dispatcher *dispatcher,
                   const weft_commands *commands) {
  bool was_seen = false, is_launched = false;
  weft_graph *graph = take(dispatcher, queue->stream, commands, &was_seen);
  if (!graph)
    return false;
  pass p = {session->cu, queue, dispatcher, graph};
  if (!was_seen) {
    remember(&p, commands);
  } else if (graph->failures < MOST_FAILURES) {
    is_launched = make_current(&p, commands);
    if (is_launched) {
      weft_session_check(session, p.cu->cuGraphLaunch(graph->executable, queue->stream),
                         "cannot launch a graph");
    } else {
      unbuild(p.cu, graph);
      ++graph->failures;
    }
  }
  pthread_mutex_lock(&dispatcher->lock);
  graph->is_taken = false;
  pthread_mutex_unlock(&dispatcher->lock);
  return is_launched;
}

void weft_commands_send(weft_session *session, const weft_queue *queue, weft_dispatcher *dispatcher,
                        weft_commands *commands) {
  if (commands->count && weft_session_use(session, queue)) {
    bool may_replay = commands->count >= FEWEST_IN_GRAPH && !queue->is_capturing;
    if (!may_replay || !replay(session, queue, dispatcher, commands))
      launch_each(session, &(pass){session->cu, queue, dispatcher}, commands);
  }
  commands->length = 0;
  commands->count = 0;
}

void weft_commands_add(weft_session *session, const weft_queue *queue, weft_dispatcher *dispatcher,
                       weft_commands *commands, int64_t kernel, int64_t size,
                       const int64_t *arguments) {
  size_t words = words_of(dispatcher, kernel);
  if (commands->length + words > commands->capacity) {
    size_t capacity = 2 * (commands->length + words) + 64;
    int64_t *grown = realloc(commands->words, capacity * sizeof *grown);
    if (!grown) {
      WEFT_REFUSE(session, WEFT_OUT_OF_MEMORY, "out of memory for a list of launches");
      return;
    }
    commands->words = grown;
    commands->capacity = capacity;
  }
  int64_t *command = commands->words + commands->length;
  command[KERNEL] = kernel;
  command[SIZE] = size;
  for (size_t i = ARGUMENTS; i < words; ++i)
    command[i] = arguments[i - ARGUMENTS];
  commands->length += words;
  if (++commands->count == WEFT_MOST_COMMANDS)
    weft_commands_send(session, queue, dispatcher, commands);
}

void weft_dispatcher_init(weft_dispatcher *dispatcher, const weft_gpu_kernel *kernels,
                          const weft_cu_function *functions) {
  dispatcher->kernels = kernels;
  dispatcher->functions = functions;
  pthread_mutex_init(&dispatcher->lock, NULL);
}

void weft_dispatcher_destroy(weft_dispatcher *dispatcher, const weft_cu_functions *cu) {
  for (int i = 0; i < WEFT_MOST_GRAPHS; ++i)
    forget(cu, &dispatcher->graphs[i]);
  pthread_mutex_destroy(&dispatcher->lock);
}
