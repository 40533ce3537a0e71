#include <complex.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void sums(int rows, int cols, const double a[rows][cols], double *restrict out) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < cols; j++) out[i] += a[i][j];
}

double complex mixed(size_t n, const int64_t *k, unsigned u, bool b, int flag, void *data, const char *s) {
  return n + *k + u + b + flag + (data != s);
}

int size(MPI_Comm comm) {
  int n;
  MPI_Comm_size(comm, &n);
  return n;
}

float apply(float (*f)(float), float x) { return f(x); }

void rows(double **a) { **a = 0; }

void letter(char c, int *code) { *code = c; }

/* As f2c writes a subroutine, and as people do, without the length. */
int translated_(char *s, int *n, long length) { return *n = s[length - 1]; }
void handmade_(char *s, int *n) { *n = s[0]; }
