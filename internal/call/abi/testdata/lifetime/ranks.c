#include <mpi.h>
#include <stddef.h>

int by_c(void) {
    int level;
    int failed = MPI_Init(NULL, NULL) || MPI_Init_thread(NULL, NULL, MPI_THREAD_SINGLE, &level) || MPI_Finalize();
    return failed ? -1 : level;
}

int ranks(MPI_Comm comm) {
    int n = 1;
    MPI_Allreduce(MPI_IN_PLACE, &n, 1, MPI_INT, MPI_SUM, comm);
    return n;
}

int world(void) { return ranks(MPI_COMM_WORLD); }
long world_handle(void) { return (long)MPI_COMM_WORLD; }
