#include "cuda_driver.h"

#include "error.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t drivers_lock = PTHREAD_MUTEX_INITIALIZER;
static weft_cuda *drivers;

#define NAME_OF(name, ...) #name,
/* In the order of the fields of weft_cu_functions. */
static const char *const symbols[] = {WEFT_CU_FUNCTIONS(NAME_OF)};

weft_status weft_driver_fail(const weft_cu_functions *cu, int result, const char *what) {
  weft_status status =
      result == WEFT_CUDA_ERROR_OUT_OF_MEMORY ? WEFT_OUT_OF_MEMORY : WEFT_DEVICE_ERROR;
  const char *name = NULL, *text = NULL;
  if (cu->cuGetErrorString(result, &text) || cu->cuGetErrorName(result, &name) || !text || !name)
    return weft_fail(status, "%s: CUDA error %d", what, result);
  return weft_fail(status, "%s: %s: %s", what, name, text);
}

weft_status weft_driver_check_version(const weft_cu_functions *cu, int least, const char *user) {
  int version = 0;
  int result = cu->cuDriverGetVersion(&version);
  if (result)
    return weft_driver_fail(cu, result, "the CUDA driver gives no version");
  if (version < least)
    return weft_fail(WEFT_DEVICE_ERROR,
                     "the NVIDIA driver is too old: %s needs one for CUDA %d.%d or newer, and this "
                     "one is for CUDA %d.%d",
                     user, least / 1000, least % 1000 / 10, version / 1000, version % 1000 / 10);
  return WEFT_OK;
}

static weft_status start(weft_cu_functions *cu, void *library, const char *path) {
  const char *missing = NULL;
  for (size_t i = 0; i < sizeof symbols / sizeof *symbols; ++i) {
    void *function = dlsym(library, symbols[i]);
    memcpy((char *)cu + i * sizeof function, &function, sizeof function);
    if (!function && !missing)
      missing = symbols[i];
  }
  /* An old driver lacks symbols too, but its age is the better thing to report. */
  if (cu->cuDriverGetVersion && cu->cuGetErrorName && cu->cuGetErrorString) {
    weft_status status = weft_driver_check_version(cu, WEFT_LEAST_DRIVER_VERSION, "Weft");
    if (status)
      return status;
  }
  if (missing)
    return weft_fail(WEFT_DEVICE_ERROR, "expected a CUDA driver in '%s', but it lacks %s", path,
                     missing);
  int result = cu->cuInit(0);
  return result ? weft_driver_fail(cu, result, "the CUDA driver cannot start") : WEFT_OK;
}

static weft_status find_or_add(void *library, const char *path, weft_cuda **driver) {
  for (*driver = drivers; *driver; *driver = (*driver)->next)
    if ((*driver)->library == library)
      return WEFT_OK;
  weft_cuda *added = calloc(1, sizeof *added);
  if (!added)
    return weft_fail(WEFT_OUT_OF_MEMORY, "out of memory for the CUDA driver's state");
  weft_status status = start(&added->cu, library, path);
  if (status) {
    free(added);
    return status;
  }
  added->library = library;
  added->next = drivers;
  pthread_mutex_init(&added->pools_lock, NULL);
  *driver = drivers = added;
  return WEFT_OK;
}

weft_status weft_cuda_open(const char *path, weft_cuda **driver) {
  if (!driver)
    return weft_fail(WEFT_BAD_INPUT, "expected a place for the driver, got a null pointer");
  *driver = NULL;
  const char *name = path ? path : "libcuda.so.1";
  /* Never closed: even a driver that fails to start may have begun threads. */
  void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return weft_fail(WEFT_DEVICE_ERROR, "cannot load the CUDA driver: %s%s", dlerror(),
                     path ? "" : "; a GPU needs NVIDIA's driver to be installed");
  pthread_mutex_lock(&drivers_lock);
  weft_status status = find_or_add(library, name, driver);
  pthread_mutex_unlock(&drivers_lock);
  return status;
}
