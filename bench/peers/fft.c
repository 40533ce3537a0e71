/* A real transform of an N0 x N1 x ... row-major array in slabs, and its inverse, by FFTW-MPI at its best: measured
 * plans, a transposed spectrum, inputs that may be destroyed, and no scaling. Planning is not timed.
 * Usage: mpirun -n P fft in|out REPS N0 N1 [N2], for transforms in place or out of place */
#include "bench.h"
#include <fftw3-mpi.h>
#include <math.h>

int main(int argc, char **argv) {
    start(&argc, &argv);
    require(argc == 5 || argc == 6, "usage: fft in|out REPS N0 N1 [N2]");
    int in_place = !strcmp(argv[1], "in"), reps = positive(argv[2]), axes = argc - 3;
    ptrdiff_t n[3], half[3], slabs, first, columns, column, size = 1;
    for (int k = 0; k < axes; k++) size *= half[k] = n[k] = positive(argv[3 + k]);
    ptrdiff_t line = n[axes - 1], pitch = 2 * (half[axes - 1] = line / 2 + 1);

    fftw_mpi_init();
    size_t room = 2 * fftw_mpi_local_size_transposed(axes, half, MPI_COMM_WORLD, &slabs, &first, &columns, &column);
    double *x = doubles(room), *y = in_place ? x : doubles(room), *t = doubles(reps);
    unsigned flags = FFTW_MEASURE | FFTW_DESTROY_INPUT;
    fftw_plan forward = fftw_mpi_plan_dft_r2c(axes, n, x, (fftw_complex *)y, MPI_COMM_WORLD, flags | FFTW_MPI_TRANSPOSED_OUT);
    fftw_plan inverse = fftw_mpi_plan_dft_c2r(axes, n, (fftw_complex *)y, x, MPI_COMM_WORLD, flags | FFTW_MPI_TRANSPOSED_IN);
    require(forward && inverse, "FFTW found no plan");

    ptrdiff_t lines = size / n[0] / line * slabs;
    for (int r = -WARMUP; r < reps; r++) {
        for (ptrdiff_t i = 0; i < lines * pitch; i++) x[i] = i % 17;
        tic();
        fftw_execute(forward);
        fftw_execute(inverse);
        toc(t, r);
    }

    int right = 1;
    for (ptrdiff_t i = 0; i < lines * pitch; i++) right &= i % pitch >= line || fabs(x[i] / size - i % 17) < 1e-9;
    require(right, "wrong result");
    report("fftw", t, reps, "\"elements\":%td", size);
    return MPI_Finalize();
}
