#include <mpi.h>

// Adds a half from every rank.
void halves(double *total, MPI_Fint comm) {
    double half = 0.5;
    MPI_Allreduce(&half, total, 1, MPI_DOUBLE, MPI_SUM, MPI_Comm_f2c(comm));
}
