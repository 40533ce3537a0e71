#include <complex.h>
#include <stdbool.h>
#include <string.h>

double Mixed(int i, float x, long j, double _Complex z, bool twice, const char *s, int *length) {
    *length = strlen(s);
    return (twice ? 2 : 1) * (cimag(z) + i + x + j);
}

bool corner(int n, double a[][n]) {
    a[1][0] = 7;
    return n == 3;
}
