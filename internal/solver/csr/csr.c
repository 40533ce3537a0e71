#include "csr.h"

// The processor's own prefetching falls behind on short rows. A prefetch past the end is harmless.
// A non-temporal one would cost a Xeon a third more time.
enum { AHEAD = 256 };
#define PREFETCH(indices, k) (__builtin_prefetch(values + (k)), __builtin_prefetch((indices) + (k)))

#define TERM(j) (values[k + j] * (narrow ? diagonal[offsets[k + j]] : x[columns[k + j]]))

// Rows are too short for a loop over their entries to pay for itself.
__attribute__((always_inline)) static inline double multiply(TRINE_ROWS, const int16_t *offsets, int64_t first, double *y, const double *x,
                                                             const double *w, const int narrow) {
    double dot = 0;
    for (int64_t i = first, k = starts[i]; i < n; i++) {
        const int64_t end = starts[i + 1];
        const double *diagonal = x + i;
        double sum = 0;
        for (;; k += 8) {
            narrow ? PREFETCH(offsets, k + AHEAD) : PREFETCH(columns, k + AHEAD);
            if (end - k < 8) break;
            sum += (TERM(0) + TERM(1) + TERM(2) + TERM(3)) + (TERM(4) + TERM(5) + TERM(6) + TERM(7));
        }
        switch (end - k) {
        case 7: sum += TERM(6); // fall through
        case 6: sum += TERM(5); // fall through
        case 5: sum += TERM(4); // fall through
        case 4: sum += TERM(3); // fall through
        case 3: sum += TERM(2); // fall through
        case 2: sum += TERM(1); // fall through
        case 1: sum += TERM(0);
        }
        k = end, y[i] = sum;
        dot += sum * w[i];
    }
    return dot;
}

double trine_csr_multiply(TRINE_ROWS, const int16_t *offsets, int64_t first, double *y, const double *x, const double *w) {
    return offsets ? multiply(n, starts, columns, values, offsets, first, y, x, w, 1) : multiply(n, starts, columns, values, 0, first, y, x, w, 0);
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

trine_dots trine_csr_update_residual(int64_t n, double *restrict z, const double *q, const double *scale, double alpha) {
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

void trine_csr_update_direction(int64_t n, double *restrict x, double *restrict p, const double *z, double alpha, double beta) {
#pragma omp simd
    for (int64_t i = 0; i < n; i++) x[i] += alpha * p[i], p[i] = z[i] + beta * p[i];
}
