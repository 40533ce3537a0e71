#include <mpi.h>

int extc(const double *x, int n, int lo, int hi, MPI_Comm comm, int *seen) {
    (void)x;
    seen[0] = n, seen[1] = lo, seen[2] = hi;
    int one = 1, entered;
    MPI_Allreduce(&one, &entered, 1, MPI_INT, MPI_SUM, comm);
    return entered;
}
