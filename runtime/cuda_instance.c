#include "cuda_instance.h"

#include "cuda_memory.h"

#include <stdlib.h>
#include <string.h>

/* What a kernel may use without asking. */
enum { DEFAULT_SHARED_BYTES = 48 << 10 };

/* 0 on failure. */
static int attribute_of(weft_session *session, const weft_queue *queue, int attribute) {
  int value;
  return WEFT_TRY(session, cuDeviceGetAttribute, &value, attribute, queue->device) ? value : 0;
}

static void check_card(weft_session *session, const weft_queue *queue, int least) {
  int major = attribute_of(session, queue, WEFT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  int minor = attribute_of(session, queue, WEFT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  char name[128] = "";
  if (major * 10 + minor < least &&
      WEFT_TRY(session, cuDeviceGetName, name, sizeof name - 1, queue->device))
    WEFT_REFUSE(session, WEFT_DEVICE_ERROR,
                "cuda:%d (%s) is not supported: the program needs compute capability %d.%d or "
                "more, and the card has %d.%d",
                queue->ordinal, name, least / 10, least % 10, major, minor);
}

/* The default pool gives its memory back at every wait, and its settings are the host's. */
static weft_cu_pool own_pool(weft_session *session, const weft_queue *queue) {
  if (!attribute_of(session, queue, WEFT_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
    return NULL;
  weft_cuda *driver = session->driver;
  weft_cu_pool_properties properties = {
      .allocType = WEFT_CU_MEM_ALLOCATION_TYPE_PINNED,
      .location = {WEFT_CU_MEM_LOCATION_TYPE_DEVICE, queue->ordinal}};
  uint64_t kept_bytes = UINT64_MAX;
  pthread_mutex_lock(&driver->pools_lock);
  weft_cu_pool created;
  if (!driver->pools[queue->ordinal] && WEFT_TRY(session, cuMemPoolCreate, &created, &properties) &&
      WEFT_TRY(session, cuMemPoolSetAttribute, created, WEFT_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
               &kept_bytes))
    driver->pools[queue->ordinal] = created;
  weft_cu_pool pool = driver->pools[queue->ordinal];
  pthread_mutex_unlock(&driver->pools_lock);
  return pool;
}

static weft_cu_module load_code(weft_session *session, const char *ptx) {
  char log[WEFT_MESSAGE_BYTES / 2] = "";
  int options[] = {WEFT_CU_JIT_ERROR_LOG_BUFFER, WEFT_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, weft_pointer_to(sizeof log - 1)};
  weft_cu_module code = NULL;
  int result = session->cu->cuModuleLoadDataEx(&code, ptx, 2, options, values);
  for (size_t length = strlen(log); length && log[length - 1] == '\n';)
    log[--length] = '\0';
  return weft_session_check(
             session, result,
             *log ? "the driver cannot load the PTX (%s)" : "the driver cannot load the PTX%s", log)
             ? code
             : NULL;
}

static void load_kernel(weft_session *session, const weft_queue *queue, weft_cu_module code,
                        const weft_gpu_kernel *kernel, weft_cu_function *function) {
  if (!weft_session_check(session, session->cu->cuModuleGetFunction(function, code, kernel->name),
                          "cannot load %s", kernel->name) ||
      kernel->shared_bytes <= DEFAULT_SHARED_BYTES)
    return;
  int most =
      attribute_of(session, queue, WEFT_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  if (kernel->shared_bytes > most)
    WEFT_REFUSE(session, WEFT_DEVICE_ERROR,
                "cuda:%d is not supported: %s needs %d bytes of shared memory, and the card gives "
                "a block %d",
                queue->ordinal, kernel->name, kernel->shared_bytes, most);
  (void)WEFT_TRY(session, cuFuncSetAttribute, *function,
                 WEFT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel->shared_bytes);
}

static void load_gpu(weft_session *session, weft_instance *instance, int32_t index,
                     const weft_queue *queue) {
  const weft_program *program = instance->program;
  weft_loaded_gpu *gpu = &instance->gpus[index];
  weft_dispatcher_init(&gpu->dispatcher, program->gpu_kernels, instance->functions);
  if (!weft_session_use(session, queue))
    return;
  gpu->context = queue->context;
  gpu->context_id = queue->context_id;
  check_card(session, queue, program->gpu_capability);
  gpu->most_blocks = attribute_of(session, queue, WEFT_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  gpu->pool = own_pool(session, queue);
  for (int32_t i = 0; i < program->gpu_kernel_count && !session->status; ++i)
    if (program->gpu_kernels[i].gpu == index &&
        (gpu->code || (gpu->code = load_code(session, program->ptx))))
      load_kernel(session, queue, gpu->code, &program->gpu_kernels[i], &instance->functions[i]);
  gpu->constants = weft_queue_allocate(
      session, queue, NULL, (size_t)program->gpus[index].constant_bytes, "the constants");
}

weft_instance *weft_instance_load(weft_session *session, const weft_program *program,
                                  const weft_queue *queues) {
  if (!session->status)
    session->status =
        weft_driver_check_version(session->cu, program->gpu_driver_version, "the program");
  weft_instance *instance =
      calloc(1, sizeof *instance + (size_t)program->gpu_count * sizeof(weft_loaded_gpu) +
                    (size_t)program->gpu_kernel_count * sizeof(weft_cu_function));
  if (!instance) {
    WEFT_REFUSE(session, WEFT_OUT_OF_MEMORY, "out of memory for a list of %d kernels",
                program->gpu_kernel_count);
    return NULL;
  }
  instance->program = program;
  instance->functions = (weft_cu_function *)&instance->gpus[program->gpu_count];
  for (int32_t i = 0; i < program->gpu_count; ++i)
    load_gpu(session, instance, i, &queues[i]);
  if (!session->status)
    return instance;
  weft_instance_unload(session, instance);
  return NULL;
}

bool weft_instance_is_for(const weft_instance *instance, const weft_queue *queues) {
  for (int32_t i = 0; i < instance->program->gpu_count; ++i)
    if (instance->gpus[i].context_id != queues[i].context_id)
      return false;
  return true;
}

static void unload_gpu(weft_session *session, weft_loaded_gpu *gpu) {
  const weft_cu_functions *cu = session->cu;
  unsigned long long id;
  if (!gpu->context || cu->cuCtxGetId(gpu->context, &id) || id != gpu->context_id ||
      weft_session_switch(session, gpu->context)) {
    weft_dispatcher_destroy(&gpu->dispatcher, NULL);
    return;
  }
  cu->cuCtxSynchronize();
  weft_dispatcher_destroy(&gpu->dispatcher, cu);
  if (gpu->code)
    cu->cuModuleUnload(gpu->code);
  if (gpu->constants)
    cu->cuMemFree_v2(weft_address_of(gpu->constants));
  if (gpu->pool)
    cu->cuMemPoolTrimTo(gpu->pool, 0);
}

void weft_instance_unload(weft_session *session, weft_instance *instance) {
  for (int32_t i = 0; i < instance->program->gpu_count; ++i)
    unload_gpu(session, &instance->gpus[i]);
  free(instance);
}
