/* An open CUDA driver, and what the whole process shares through it. */
#ifndef WEFT_CUDA_DRIVER_H
#define WEFT_CUDA_DRIVER_H

#include "cuda_api.h"
#include "weft/cuda.h"

#include <pthread.h>

enum { WEFT_MAX_ORDINALS = 256 };

struct weft_cuda {
  weft_cu_functions cu;
  void *library;
  weft_cuda *next;
  /* By ordinal, null until first needed, and never released. */
  _Atomic weft_cu_context primary_contexts[WEFT_MAX_ORDINALS];
  weft_cu_pool pools[WEFT_MAX_ORDINALS];
  pthread_mutex_t pools_lock;
};

/* Fails with "WHAT: the name of `result`: the driver's words for it". */
WEFT_MUST_USE weft_status weft_driver_fail(const weft_cu_functions *cu, int result,
                                           const char *what);

/* That the driver is for CUDA `least` or newer, which `user` needs. */
WEFT_MUST_USE weft_status weft_driver_check_version(const weft_cu_functions *cu, int least,
                                                    const char *user);

#endif
