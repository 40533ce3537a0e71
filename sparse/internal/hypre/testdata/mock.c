/* As much of a hypre as it takes to be refused. The test defines the types. */
#define SWAP(name, T) \
    void name(T *v, INT i, INT j) { T kept = v[i]; v[i] = v[j]; v[j] = kept; }

SWAP(hypre_swap, INT)
SWAP(hypre_BigSwap, BIG)
SWAP(hypre_swap_d, REAL)
SWAP(hypre_swap_c, VALUE)

#ifndef SEQUENTIAL
int MPI_Comm_rank();
int rank(void) { return MPI_Comm_rank(); }
#endif

#ifdef OTHER_MPI
int OTHER_MPI;
#endif
