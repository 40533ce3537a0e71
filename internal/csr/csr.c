#include "csr.h"

double trine_csr_multiply(TRINE_ROWS, double *y, const double *x, const double *w) {
    double dot = 0;
    for (int64_t i = 0, k = starts[0]; i < n; i++) {
        // Two sums halve the chain of dependent additions.
        double even = 0, odd = 0;
        const int64_t end = starts[i + 1];
        for (; k + 1 < end; k += 2) even += values[k] * x[columns[k]], odd += values[k + 1] * x[columns[k + 1]];
        if (k < end) even += values[k] * x[columns[k]], k++;
        y[i] = even + odd;
        dot += y[i] * w[i];
    }
    return dot;
}

trine_dots trine_csr_forward(TRINE_ROWS, const double *scale, double *restrict r, double *restrict q, double alpha) {
    double rr = 0, rz = 0;
    for (int64_t i = 0, k = 0; i < n; i++) {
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
        const double w = y[i];
        for (const int64_t first = starts[i]; k >= first; k--) y[columns[k]] -= values[k] * w;
        x[i] += alpha * p[i];
        p[i] = w * scale[i] + beta * p[i];
    }
}

trine_dots trine_csr_descend(int64_t n, double *restrict r, const double *q, const double *scale, double alpha) {
    double rr = 0, rz = 0;
    if (!scale) {
#pragma omp simd simdlen(8) reduction(+ : rr)
        for (int64_t i = 0; i < n; i++) r[i] -= alpha * q[i], rr += r[i] * r[i];
        return (trine_dots){rr, rr};
    }
#pragma omp simd simdlen(8) reduction(+ : rr, rz)
    for (int64_t i = 0; i < n; i++) r[i] -= alpha * q[i], rr += r[i] * r[i], rz += r[i] * (r[i] * scale[i]);
    return (trine_dots){rr, rz};
}

void trine_csr_turn(int64_t n, double *restrict x, double *restrict p, const double *z, const double *scale, double alpha, double beta) {
    for (int64_t i = 0; i < n; i++) x[i] += alpha * p[i], p[i] = (scale ? scale[i] * z[i] : z[i]) + beta * p[i];
}
