#include <mpi.h>

void pass(int n, double *x) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) MPI_Send(x, n, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    else MPI_Recv(x, n, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Trine cannot tell that the number is an address, as it cannot see a user's own cgo.
void pass_address(int n, long address) { pass(n, (double *)address); }
