double weigh_rows(const float *a, int rows, int columns, double weight, float *sums, int *seen) {
    for (int i = 0; i < rows; i++) {
        sums[i] = 0;
        for (int j = 0; j < columns; j++) sums[i] += weight * a[i * columns + j];
    }
    *seen = rows;
    return 2 * weight;
}
