/* The few things that differ between processors. <fenv.h> would bring in libm. */
#ifndef WEFT_PROCESSOR_H
#define WEFT_PROCESSOR_H

#include <stdint.h>

/* Two cache lines, because x86 prefetches them in pairs. */
enum { WEFT_SHARING_BYTES = 128 };

/* A float mode holds the rounding direction and whether subnormals are flushed to zero. */
#if defined(__x86_64__)

static inline uint64_t weft_float_mode(void) { return __builtin_ia32_stmxcsr(); }
static inline void weft_set_float_mode(uint64_t mode) { __builtin_ia32_ldmxcsr((uint32_t)mode); }
static inline void weft_pause(void) { __builtin_ia32_pause(); }

#elif defined(__aarch64__)

static inline uint64_t weft_float_mode(void) {
  uint64_t mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
static inline void weft_set_float_mode(uint64_t mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
static inline void weft_pause(void) { __asm__ volatile("yield"); }

#else

#include <fenv.h>
static inline uint64_t weft_float_mode(void) { return (uint64_t)fegetround(); }
static inline void weft_set_float_mode(uint64_t mode) { fesetround((int)mode); }
static inline void weft_pause(void) {}

#endif

#endif
