#include <stdint.h>

typedef struct { double rr, rz; } trine_dots;

#define TRINE_ROWS int64_t n, const int32_t *starts, const int32_t *columns, const double *values

double trine_csr_multiply(TRINE_ROWS, const int16_t *offsets, int64_t first, double *y, const double *x, const double *w);
trine_dots trine_csr_forward(TRINE_ROWS, const double *scale, double *r, double *q, double alpha);
void trine_csr_backward(TRINE_ROWS, const double *scale, double *x, double *p, double *y, double alpha, double beta);
trine_dots trine_csr_update_residual(int64_t n, double *z, const double *q, const double *scale, double alpha);
void trine_csr_update_direction(int64_t n, double *x, double *p, const double *z, double alpha, double beta);
