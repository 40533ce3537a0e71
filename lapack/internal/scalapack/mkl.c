// Two faults of MKL's ScaLAPACK, which plain C programs meet too. Other libraries never come here.
#define _GNU_SOURCE
#include "scalapack.h"
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

// MKL's own symmetric eigensolvers end the job, or leave stray messages, if the grid's ranks are not
// in the order of MPI_COMM_WORLD. It exports the standard ones too, under other names.
trine_routine trine_sound_routine(const char *name, trine_routine usual) {
    char other[32];
    snprintf(other, sizeof other, "mkl_%s0_", name);
    trine_routine standard = dlsym(RTLD_DEFAULT, other);
    return standard ? standard : usual;
}

#ifdef OPEN_MPI
static int mkl_year(void) {
    void (*get)(void *) = dlsym(RTLD_DEFAULT, "MKL_Get_Version");
    struct { int year; void *rest[15]; } version = {0};
    if (get) get(&version);
    return version.year;
}

#define OPERANDS(T) \
    T form_a, T form_b, T m, T n, T k, T alpha, T a, T ia, T ja, T desc_a, T b, T ib, T jb, T desc_b, T beta, T c, T ic, T jc, T desc_c
void PB_CpgemmAB(uintptr_t type, const char *along_a, const char *along_b, OPERANDS(uintptr_t)) __attribute__((weak));

// MKL's p?gemm calls this for many products, those inside p?syevd among them. Before 2026 it cuts a
// communicator to 32 bits, and Open MPI's are pointers. PBLAS's own algorithm takes its place.
void PB_CpgemmMPI(uintptr_t type, OPERANDS(uintptr_t)) {
    void (*usual)(uintptr_t, OPERANDS(uintptr_t)) = dlsym(RTLD_NEXT, "PB_CpgemmMPI");
    if (usual && mkl_year() >= 2026) usual(type, OPERANDS());
    else PB_CpgemmAB(type, "F", "F", OPERANDS());
}
#endif
