#include <complex.h>

double mixed(double f(double, int, const char *, float, void *)) { return f(1.5, -2, "name", 0.25f, 0); }

double scaled(double x, int n, const char *name, float y, void *data) { return x * n + y; }

/* Too many reals, and a complex result, for a direct entry. */
double wide(double complex f(double, double, double, double, double, int)) { return cimag(f(1, 2, 3, 4, 5, -6)); }

void negate_first(double *y, const char *what) { y[0] = -y[0]; }
