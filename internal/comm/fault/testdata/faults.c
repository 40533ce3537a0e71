// Each routine fails on one rank while the others wait for it. A comment marks the line to be reported.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int chosen(MPI_Fint handle, int culprit) {
    int rank;
    MPI_Comm_rank(MPI_Comm_f2c(handle), &rank);
    if (rank != culprit) MPI_Barrier(MPI_Comm_f2c(handle));
    return rank == culprit;
}

static int descend(volatile char *above) { volatile char here[256] = {above[0]}; return here[1] ? 0 : descend(here) + here[2]; }

volatile int *volatile nowhere = (int *)24;

void c_exit(MPI_Fint comm, int culprit) { if (chosen(comm, culprit)) exit(0); }      // c_exit
void c_abort(MPI_Fint comm, int culprit) { if (chosen(comm, culprit)) abort(); }     // c_abort
void c_segfault(MPI_Fint comm, int culprit) { if (chosen(comm, culprit)) *nowhere = 1; } // c_segfault
void c_overflow(MPI_Fint comm, int culprit) { if (chosen(comm, culprit)) *nowhere = descend(""); }

void c_mpi_abort(MPI_Fint comm, int culprit) {
    if (chosen(comm, culprit)) MPI_Abort(MPI_COMM_SELF, 0); // c_mpi_abort
    *nowhere = 1;
}

void c_mpi_error(MPI_Fint comm, int culprit) {
    if (chosen(comm, culprit)) MPI_Send(&culprit, 1, MPI_INT, 99, 0, MPI_Comm_f2c(comm)); // c_mpi_error
}

void c_stuck(MPI_Fint comm, int culprit) {
    if (chosen(comm, culprit)) MPI_Recv(&culprit, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_Comm_f2c(comm), MPI_STATUS_IGNORE); // c_stuck
}

void c_status(MPI_Comm comm, int culprit, int *info) { *info = 3 * chosen(MPI_Comm_c2f(comm), culprit); }

void c_signal(MPI_Fint comm, int culprit, int process, int signal) {
    if (chosen(comm, culprit)) kill(process ? process : getpid(), signal);
    for (;;) pause();
}

void c_nothing(int k, double *x) {}
void c_world(void) { MPI_Barrier(MPI_COMM_WORLD); }
void c_quit(void) { exit(0); }
void c_vanish(MPI_Fint comm, int culprit) { if (chosen(comm, culprit)) _exit(0); } // c_vanish
void c_splits(MPI_Fint comm) { MPI_Comm_split(MPI_Comm_f2c(comm), 0, 0, &(MPI_Comm){0}); }
void c_logs(const char *path) { fputs("kept", fopen(path, "w")); }
