/* Opens and closes libnet.so again and again. No thread or fork handler of it may stay behind. */
#define _GNU_SOURCE
#include "libnet.h"

#include <assert.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIND(function) ((__typeof__(&function))dlsym(library, #function))

int main(int argc, char **argv) {
  static float image[3 * 40 * 12], gain, features[32 * 36 * 8], mean;
  for (int i = 0; i < 5; ++i) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    assert(library);
    net_handle *model;
    net_inputs in = {{image, {1, 3, 40, 12}}, {&gain, {1, 1, 1, 1}}};
    net_outputs out = {{features, sizeof features, {0}}, {&mean, sizeof mean}};
    assert(!FIND(net_load)(&model, NET_SIGNATURE, &(net_load_options){.threads = 3}));
    assert(!FIND(net_run)(model, &in, &out, NULL));
    FIND(net_unload)(model);
    assert(!dlclose(library) && !dlopen(argv[argc - 1], RTLD_NOW | RTLD_NOLOAD));

    int status;
    if (fork() == 0)
      _exit(0);
    assert(wait(&status) > 0 && status == 0);
  }
  return 0;
}
