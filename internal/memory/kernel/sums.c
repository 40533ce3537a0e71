#include <math.h>
#include <stddef.h>

// Separate sums fill the lanes of a vector, which the compiler may not arrange itself.
enum { LANES = 8 };

#if defined(__x86_64__)
#define WIDE __attribute__((target_clones("avx2", "default"), optimize("O3")))
#else
#define WIDE __attribute__((optimize("O3")))
#endif

#define TERM(at, lane) { \
        double value = x[at], term = value * u[at]; \
        size[lane] += fabs(value), dot[lane] += term, weight[lane] += fabs(term), y[at] += value * factor; \
    }

#define SUMS(name, T) \
    WIDE void name(const T *restrict x, const double *restrict u, double *restrict y, double factor, size_t n, double *sums) { \
        double size[LANES] = {0}, dot[LANES] = {0}, weight[LANES] = {0}; \
        size_t i = 0; \
        if (u) { \
            for (; i + LANES <= n; i += LANES) \
                _Pragma("GCC unroll 1") for (int k = 0; k < LANES; k++) TERM(i + k, k) \
            for (; i < n; i++) TERM(i, 0) \
        } else { \
            for (; i + LANES <= n; i += LANES) \
                for (int k = 0; k < LANES; k++) size[k] += fabs(x[i + k]); \
            for (; i < n; i++) size[0] += fabs(x[i]); \
        } \
        for (int k = 0; k < LANES; k++) sums[0] += size[k], sums[1] += dot[k], sums[2] += weight[k]; \
    }

SUMS(trine_sums32, float)
SUMS(trine_sums64, double)
