// Prints the most float32 multiplications that one core does in a second, each with its addition, on registers alone.
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX__)
#define LANES 8
#else
#define LANES 4
#endif

// There must be enough independent sums to fill the pipelines, and few enough to fit in the registers.
#ifdef __aarch64__
#define SUMS 24
#else
#define SUMS 12
#endif

#define STEPS 2000000
#define ROUNDS 100

typedef float Vector __attribute__((vector_size(4 * LANES)));

// The compiler cannot know this value, so it must do the arithmetic.
static volatile Vector unknown;

static double cpuSeconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

int main(void) {
  double best = 0;
  for (int round = 0; round < ROUNDS; round++) {
    Vector factor = unknown + 0.5f, term = unknown + 1.0f, sums[SUMS];
    for (int i = 0; i < SUMS; i++) sums[i] = unknown;
    double start = cpuSeconds();
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 24
      for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * factor + term;
    }
    for (int i = 0; i < SUMS; i++) unknown = sums[i];
    double rate = (double)STEPS * SUMS * LANES / (cpuSeconds() - start);
    if (rate > best) best = rate;
  }
  printf("%.0f\n", best);
}
