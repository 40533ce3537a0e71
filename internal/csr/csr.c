#include "csr.h"

// The processor's own prefetching falls behind on short rows. A prefetch past the end is harmless.
// A non-temporal one would cost a Xeon a third more time.
enum { AHEAD = 256 };
#define PREFETCH(indices, k) (__builtin_prefetch(values + (k)), __builtin_prefetch((indices) + (k)))

#define MULTIPLY(indices, origin)                                                                      \
    for (int64_t i = first, k = starts[i]; i < n; i++) {                                               \
        PREFETCH(indices, k + AHEAD);                                                                  \
        double sum = 0;                                                                                \
        for (const int64_t end = starts[i + 1]; k < end; k++) sum += values[k] * (origin)[indices[k]]; \
        y[i] = sum;                                                                                    \
        dot += sum * w[i];                                                                             \
    }

double trine_csr_multiply(TRINE_ROWS, const int16_t *offsets, int64_t first, double *y, const double *x, const double *w) {
    double dot = 0;
    if (offsets) {
        MULTIPLY(offsets, x + i)
    } else {
        MULTIPLY(columns, x)
    }
    return dot;
}

trine_dots trine_csr_forward(TRINE_ROWS, const double *scale, double *restrict r, double *restrict q, double alpha) {
    double rr = 0, rz = 0;
    for (int64_t i = 0, k = 0; i < n; i++) {
        PREFETCH(columns, k + AHEAD);
        const double ri = r[i] - alpha * q[i];
        double y = ri * scale[i];
        for (const int64_t end = starts[i + 1]; k < end; k++) y -= values[k] * q[columns[k]];
        r[i] = ri, q[i] = y;
        rr += ri * ri, rz += y * y;
    }
    return (trine_dots){rr, rz};
}

void trine_csr_backward(TRINE_ROWS, const double *scale, double *restrict x, double *restrict p, double *restrict y, double alpha, double beta) {
    for (int64_t i = n - 1, k = starts[n] - 1; i >= 0; i--) {
        PREFETCH(columns, k - AHEAD);
        const double w = y[i];
        for (const int64_t first = starts[i]; k >= first; k--) y[columns[k]] -= values[k] * w;
        x[i] += alpha * p[i];
        p[i] = w * scale[i] + beta * p[i];
    }
}

trine_dots trine_csr_descend(int64_t n, double *restrict z, const double *q, const double *scale, double alpha) {
    double rr = 0, rz = 0;
    if (!scale) {
#pragma omp simd simdlen(8) reduction(+ : rr)
        for (int64_t i = 0; i < n; i++) z[i] -= alpha * q[i], rr += z[i] * z[i];
        return (trine_dots){rr, rr};
    }
#pragma omp simd simdlen(8) reduction(+ : rr, rz)
    for (int64_t i = 0; i < n; i++) {
        const double r = z[i] / scale[i] - alpha * q[i];
        z[i] = r * scale[i];
        rr += r * r, rz += r * z[i];
    }
    return (trine_dots){rr, rz};
}

void trine_csr_turn(int64_t n, double *restrict x, double *restrict p, const double *z, double alpha, double beta) {
#pragma omp simd
    for (int64_t i = 0; i < n; i++) x[i] += alpha * p[i], p[i] = z[i] + beta * p[i];
}
