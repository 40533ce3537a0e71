void multiply_c(int n, const int *starts, const int *columns, const double *values, const double *x, double *y) {
    for (int i = 0; i < n; i++) {
        y[i] = 0;
        for (int k = starts[i]; k < starts[i + 1]; k++) y[i] += values[k] * x[columns[k]];
    }
}
