/* What a C compiler's start files and glibc's static part would add to a shared library. glibc must
 * know whose fork handlers are whose, so that it drops them when a library is unloaded. */

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *owner);
void __cxa_finalize(void *owner);

static char owner;

int pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void)) {
  return __register_atfork(prepare, parent, child, &owner);
}

__attribute__((destructor)) static void forget_handlers(void) { __cxa_finalize(&owner); }
