// The MPI calls that need macros, or datatypes built for counts beyond an int.
#pragma once
#include <mpi.h>
#include <stdint.h>

enum { T_FLOAT32, T_FLOAT64, T_COMPLEX64, T_COMPLEX128, T_INT32, T_INT64, T_UINT8, T_UINT32, T_UINT64, T_BOOL };
enum { OP_SUM = 1, OP_PRODUCT, OP_MAX, OP_MIN, OP_AND, OP_OR };
enum { REDUCE_TO_ALL = -1, REDUCE_SCAN = -2 };
enum { GATHER, SCATTER, ALLGATHER, ALLTOALL };

// A span is count elements of one kind. Beyond limit elements it travels as a derived datatype.
typedef struct { int64_t count, limit; int kind; } trine_span;

// The outcome of a receive, or of a wait.
typedef struct { int64_t bytes; int code, source, tag, done; } trine_status;

MPI_Comm trine_world(void);
int trine_is_null(MPI_Comm c);
MPI_Comm trine_from_fortran(int handle);
int trine_to_fortran(MPI_Comm c);
int trine_return_errors(MPI_Comm c, int on);
int trine_split_host(MPI_Comm c, MPI_Comm *out);
void trine_leave_together(void);

int trine_send(const char *buf, trine_span s, int to, int tag, MPI_Comm c);
trine_status trine_recv(char *buf, trine_span s, int from, int tag, MPI_Comm c);
trine_status trine_sendrecv(const char *out, trine_span so, int to, char *in, trine_span si, int from, int tag, MPI_Comm c);
trine_status trine_probe(int from, int tag, MPI_Comm c);
int trine_start(int send, char *buf, trine_span s, int peer, int tag, MPI_Comm c, MPI_Request *r);
trine_status trine_test(MPI_Request *r);
trine_status trine_wait_any(int n, MPI_Request *r, int *which);

int trine_bcast(char *buf, trine_span s, int root, MPI_Comm c);
void trine_make_ops(void);
int trine_reduce(char *buf, trine_span s, int op, int root, int rank, MPI_Comm c);
int trine_equal_parts(int how, const char *out, char *in, trine_span each, int root, MPI_Comm c);
int trine_allgatherv(char *buf, const int *counts, const int *starts, int kind, MPI_Comm c);
int trine_alltoallv(const char *out, const int64_t *sent, char *in, const int64_t *received, trine_span s, int ranks, MPI_Comm c);
