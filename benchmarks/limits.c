/* The most floating-point work that one core can do. Built for this machine by limits.py. */

#ifdef __AVX512F__
#define LANES 16
#elif defined(__AVX__)
#define LANES 8
#else
#define LANES 4
#endif

/* Enough independent sums to hide an FMA's latency, and few enough to stay in 16 registers. */
#define SUMS 12

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

/* Returns the operations done. `sink` keeps the compiler from dropping them. */
double multiply_add(long steps, float *sink) {
  vector sums[SUMS];
  for (int i = 0; i < SUMS; ++i)
    sums[i] = (vector){0} + (float)i;
  vector factor = (vector){0} + *sink;
  for (long step = 0; step < steps; ++step)
#pragma GCC unroll 12
    for (int i = 0; i < SUMS; ++i)
      sums[i] = sums[i] * factor + factor;
  for (int i = 0; i < SUMS; ++i)
    for (int lane = 0; lane < LANES; ++lane)
      *sink += sums[i][lane];
  return 2.0 * LANES * SUMS * (double)steps;
}
