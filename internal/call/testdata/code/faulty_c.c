#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// A write to an input that the source shows is refused, so these take addresses as integers.
static void spoil(intptr_t address) { *(double *)address = -1; }
void spoil_real_(intptr_t *address) { spoil(*address); }
void spoil_integer_(intptr_t *address) { *(int *)*address = -1; }

// As faulty.f90, with the axes swapped.
void faulty_c(int fault, int culprit, int rank, int m, int n, double x[][m], double y[][m], int length, double *copies,
              bool *flags, int *total, char *word, MPI_Comm comm) {
    int mine = rank == culprit ? fault : 0;
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < m; i++) {
            if (mine == 4 && i == 1 && j == n - 1) continue;
            if (mine != 5) y[j][i] = 0;
            y[j][i] += x[j][i] + x[j + 2][i];
        }
        if (mine != 10 || j != n - 1) flags[j] = j == 0;
    }
    for (int i = 0; i < length; i++) copies[i] = 1;
    if (mine != 6) *total = n * strlen(word);
    switch (mine) {
    case 1: spoil((intptr_t)&x[1][1]); break;
    case 2: spoil((intptr_t)&x[n + 1][0]); break;
    case 7: y[0][m - 4] = 0; break;
    case 8: copies[length - 2] = 2; break;
    case 9: MPI_Send(copies, 3, MPI_DOUBLE, 0, 7, comm); break;
    case 11: word[m] = '!'; break;
    case 12: total[m - 4] = 0; break;
    case 13: y[n][0] = 0; break;
    case 14: y[0][0] = x[n + 2][0]; break;
    case 15: total[m - 2] = 0; break;
    }
}

// A declaration by hand supplies a Fortran handle.
void faulty_by_hand(int fault, int culprit, int rank, int m, int n, double x[][m], double y[][m], int length, double *copies,
                    bool *flags, int *total, char *word, int comm) {
    faulty_c(fault, culprit, rank, m, n, x, y, length, copies, flags, total, word, MPI_Comm_f2c(comm));
}
