#include <string.h>

/* Marks each element of a 2 by n matrix with its place in memory. */
int stamp(int n, long *a, double scale, int offset, const char *name, int *calls) {
    for (int k = 0; k < 2 * n; k++) a[k] += (long)(scale * k) + offset + strlen(name) + *calls;
    return ++*calls + offset;
}
