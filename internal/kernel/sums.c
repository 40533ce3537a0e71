#include <math.h>
#include <stddef.h>

// Separate sums fill the lanes of a vector, which the compiler may not arrange itself.
enum { LANES = 8 };

#if defined(__x86_64__)
#define WIDE __attribute__((target_clones("avx2", "default"), optimize("O3")))
#else
#define WIDE __attribute__((optimize("O3")))
#endif

#define SUMS(name, T) \
    WIDE void name(const T *x, const double *u, const double *v, size_t n, double *sums) { \
        double size[LANES] = {0}, by_u[LANES] = {0}, by_v[LANES] = {0}; \
        size_t i = 0; \
        for (; u && i + LANES <= n; i += LANES) \
            for (int k = 0; k < LANES; k++) \
                size[k] += fabs(x[i + k]), by_u[k] += x[i + k] * u[i + k], by_v[k] += x[i + k] * v[i + k]; \
        for (; i + LANES <= n; i += LANES) \
            for (int k = 0; k < LANES; k++) size[k] += fabs(x[i + k]); \
        for (; i < n; i++) { \
            size[0] += fabs(x[i]); \
            if (u) by_u[0] += x[i] * u[i], by_v[0] += x[i] * v[i]; \
        } \
        for (int k = 0; k < LANES; k++) sums[0] += size[k], sums[1] += by_u[k], sums[2] += by_v[k]; \
    }

SUMS(trine_sums32, float)
SUMS(trine_sums64, double)
