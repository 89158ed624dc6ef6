/* Counts the calls, on any thread and from any library, of the functions that give memory. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t),
    *__libc_memalign(size_t, size_t);

static atomic_long count;

long allocations(void) { return count; }

void *malloc(size_t bytes) { return ++count, __libc_malloc(bytes); }
void *calloc(size_t number, size_t bytes) { return ++count, __libc_calloc(number, bytes); }
void *realloc(void *old, size_t bytes) { return ++count, __libc_realloc(old, bytes); }
void *aligned_alloc(size_t step, size_t bytes) { return ++count, __libc_memalign(step, bytes); }
int posix_memalign(void **memory, size_t step, size_t bytes) {
  return (*memory = aligned_alloc(step, bytes)) ? 0 : ENOMEM;
}
void *mmap(void *place, size_t bytes, int access, int flags, int file, off_t offset) {
  return ++count, (void *)syscall(SYS_mmap, place, bytes, access, flags, file, offset);
}
