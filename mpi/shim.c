#include "shim.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

MPI_Comm trine_world(void) { return MPI_COMM_WORLD; }
int trine_is_null(MPI_Comm c) { return c == MPI_COMM_NULL || !c; }
MPI_Comm trine_from_fortran(int handle) { return MPI_Comm_f2c(handle); }
int trine_to_fortran(MPI_Comm c) { return MPI_Comm_c2f(c); }

int trine_return_errors(MPI_Comm c, int on) {
    return MPI_Comm_set_errhandler(c, on ? MPI_ERRORS_RETURN : MPI_ERRORS_ARE_FATAL);
}

int trine_split_host(MPI_Comm c, MPI_Comm *out) {
    return MPI_Comm_split_type(c, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, out);
}

// Between hosts, MPICH 4.0 over UCX often hangs in MPI_Finalize: a rank asks each that it has sent to
// for a receipt, and stops answering once it has its own. So have all send to all, and then keep out of
// MPI until all have finished that. Each rank's request is then ahead of the receipt that it gives.
void trine_leave_together(void) {
    enum { MOST_PEERS = 1024, TAG = 0 };
    int rank, size;
    MPI_Comm own;
    if (MPI_Comm_dup(MPI_COMM_WORLD, &own) != MPI_SUCCESS) return;
    MPI_Comm_rank(own, &rank);
    MPI_Comm_size(own, &size);
    for (int step = 1; step < size && size <= MOST_PEERS; step++)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, (rank + step) % size, TAG, NULL, 0, MPI_BYTE, (rank + size - step) % size, TAG, own, MPI_STATUS_IGNORE);
    MPI_Barrier(own);
    MPI_Comm_free(&own);
    for (struct timespec left = {0, 300000000}; nanosleep(&left, &left) != 0;) {}
}

static MPI_Datatype element(int kind) {
    switch (kind) {
    case T_FLOAT32: return MPI_FLOAT;
    case T_FLOAT64: return MPI_DOUBLE;
    case T_COMPLEX64: return MPI_C_FLOAT_COMPLEX;
    case T_COMPLEX128: return MPI_C_DOUBLE_COMPLEX;
    case T_INT32: return MPI_INT32_T;
    case T_INT64: return MPI_INT64_T;
    case T_UINT32: return MPI_UINT32_T;
    case T_UINT64: return MPI_UINT64_T;
    case T_BOOL: return MPI_C_BOOL;
    default: return MPI_UINT8_T;
    }
}

// A message is a span as MPI takes it.
typedef struct { MPI_Datatype type; int count, derived, offset; } message;

// describe covers a span that starts skip elements into its buffer. Whole chunks
// and a remainder make one datatype, so a huge transfer is still one message.
static message describe(trine_span s, int64_t skip) {
    MPI_Datatype unit = element(s.kind);
    if (s.count == 0 || (skip == 0 && s.count <= s.limit)) return (message){unit, s.count, 0, 0};
    int size;
    MPI_Type_size(unit, &size);
    if (skip + s.count <= s.limit) return (message){unit, s.count, 0, skip * size};
    MPI_Datatype types[2] = {MPI_DATATYPE_NULL, unit}, all;
    MPI_Type_contiguous(s.limit, unit, &types[0]);
    int counts[2] = {s.count / s.limit, s.count % s.limit};
    MPI_Aint starts[2] = {skip * size, (skip + s.count - counts[1]) * size};
    MPI_Type_create_struct(2, counts, starts, types, &all);
    MPI_Type_commit(&all);
    MPI_Type_free(&types[0]);
    return (message){all, 1, 1, 0};
}

// release may run while the transfer is in flight: MPI defers the freeing.
static void release(message m) {
    if (m.derived) MPI_Type_free(&m.type);
}

static trine_status outcome(int code, const MPI_Status *s) {
    if (code != MPI_SUCCESS) return (trine_status){.code = code, .done = 1};
    MPI_Count bytes;
    MPI_Get_elements_x(s, MPI_BYTE, &bytes);
    return (trine_status){bytes, code, s->MPI_SOURCE, s->MPI_TAG, 1};
}

static int source(int rank) { return rank < 0 ? MPI_ANY_SOURCE : rank; }
static int label(int tag) { return tag < 0 ? MPI_ANY_TAG : tag; }

int trine_send(const char *buf, trine_span s, int to, int tag, MPI_Comm c) {
    message m = describe(s, 0);
    int code = MPI_Send(buf, m.count, m.type, to, tag, c);
    release(m);
    return code;
}

trine_status trine_recv(char *buf, trine_span s, int from, int tag, MPI_Comm c) {
    message m = describe(s, 0);
    MPI_Status status;
    int code = MPI_Recv(buf, m.count, m.type, source(from), label(tag), c, &status);
    release(m);
    return outcome(code, &status);
}

trine_status trine_sendrecv(const char *out, trine_span so, int to, char *in, trine_span si, int from, int tag, MPI_Comm c) {
    message o = describe(so, 0), i = describe(si, 0);
    MPI_Status status;
    int code = MPI_Sendrecv(out, o.count, o.type, to, tag, in, i.count, i.type, source(from), tag, c, &status);
    release(o);
    release(i);
    return outcome(code, &status);
}

int trine_start(int send, char *buf, trine_span s, int peer, int tag, MPI_Comm c, MPI_Request *r) {
    message m = describe(s, 0);
    int code = send ? MPI_Isend(buf, m.count, m.type, peer, tag, c, r)
                    : MPI_Irecv(buf, m.count, m.type, source(peer), label(tag), c, r);
    release(m);
    return code;
}

trine_status trine_probe(int from, int tag, MPI_Comm c) {
    MPI_Status status = {0};
    int found, code = MPI_Iprobe(source(from), label(tag), c, &found, &status);
    return found || code != MPI_SUCCESS ? outcome(code, &status) : (trine_status){0};
}

trine_status trine_test(MPI_Request *r) {
    MPI_Status status = {0};
    int done, code = MPI_Test(r, &done, &status);
    return done || code != MPI_SUCCESS ? outcome(code, &status) : (trine_status){0};
}

trine_status trine_wait_any(int n, MPI_Request *r, int *which) {
    MPI_Status status = {0};
    *which = 0;
    return outcome(n == 1 ? MPI_Wait(r, &status) : MPI_Waitany(n, r, which, &status), &status);
}

int trine_bcast(char *buf, trine_span s, int root, MPI_Comm c) {
    return MPI_Bcast(buf, s.count, element(s.kind), root, c);
}

#define FOLD(name, T, expression)                                       \
    static void name(void *in, void *inout, int *n, MPI_Datatype *type) { \
        (void)type;                                                     \
        const T *a = in;                                                \
        T *b = inout;                                                   \
        for (int i = 0; i < *n; i++) b[i] = expression;                 \
    }

// Open MPI 4.1 saturates vectorised sums of bytes, and MPICH 4.0 compares
// unsigned integers as signed, so these operations are our own.
FOLD(sum8, uint8_t, a[i] + b[i])
FOLD(max8, uint8_t, a[i] > b[i] ? a[i] : b[i])
FOLD(min8, uint8_t, a[i] < b[i] ? a[i] : b[i])
FOLD(max32, uint32_t, a[i] > b[i] ? a[i] : b[i])
FOLD(min32, uint32_t, a[i] < b[i] ? a[i] : b[i])
FOLD(max64, uint64_t, a[i] > b[i] ? a[i] : b[i])
FOLD(min64, uint64_t, a[i] < b[i] ? a[i] : b[i])

// MPI's own drop a NaN, or keep it on some ranks only. These follow Go's max and
// min, which also put -0 below 0.
#define LARGER (isnan(a[i]) || a[i] > b[i] || (a[i] == b[i] && signbit(b[i])) ? a[i] : b[i])
#define SMALLER (isnan(a[i]) || a[i] < b[i] || (a[i] == b[i] && signbit(a[i])) ? a[i] : b[i])
FOLD(max_float, float, LARGER)
FOLD(min_float, float, SMALLER)
FOLD(max_double, double, LARGER)
FOLD(min_double, double, SMALLER)

static MPI_User_function *const own[T_BOOL + 1][OP_OR + 1] = {
    [T_FLOAT32] = {[OP_MAX] = max_float, [OP_MIN] = min_float},
    [T_FLOAT64] = {[OP_MAX] = max_double, [OP_MIN] = min_double},
    [T_UINT8] = {[OP_SUM] = sum8, [OP_MAX] = max8, [OP_MIN] = min8},
    [T_UINT32] = {[OP_MAX] = max32, [OP_MIN] = min32},
    [T_UINT64] = {[OP_MAX] = max64, [OP_MIN] = min64},
};

static MPI_Op builtin(int op, int kind) {
    switch (op) {
    case OP_SUM: return MPI_SUM;
    case OP_PRODUCT: return MPI_PROD;
    case OP_MAX: return MPI_MAX;
    case OP_MIN: return MPI_MIN;
    case OP_AND: return kind == T_BOOL ? MPI_LAND : MPI_BAND;
    default: return kind == T_BOOL ? MPI_LOR : MPI_BOR;
    }
}

static MPI_Op made[T_BOOL + 1][OP_OR + 1];

void trine_make_ops(void) {
    for (int kind = 0; kind <= T_BOOL; kind++)
        for (int op = OP_SUM; op <= OP_OR; op++)
            if (own[kind][op]) MPI_Op_create(own[kind][op], 1, &made[kind][op]);
            else made[kind][op] = builtin(op, kind);
}

int trine_reduce(char *buf, trine_span s, int op, int root, int rank, MPI_Comm c) {
    MPI_Datatype type = element(s.kind);
    MPI_Op how = made[s.kind][op];
    if (root == REDUCE_TO_ALL) return MPI_Allreduce(MPI_IN_PLACE, buf, s.count, type, how, c);
    if (root == REDUCE_SCAN) return MPI_Scan(MPI_IN_PLACE, buf, s.count, type, how, c);
    if (root != rank) return MPI_Reduce(buf, NULL, s.count, type, how, root, c);
    // MPICH 4.0 crashes on a long reduction in place to a root other than 0.
    int size;
    MPI_Type_size(type, &size);
    char *mine = malloc(s.count * size);
    if (!mine) return MPI_ERR_NO_MEM;
    int code = MPI_Reduce(memcpy(mine, buf, s.count * size), buf, s.count, type, how, root, c);
    free(mine);
    return code;
}

int trine_equal_parts(int how, const char *out, char *in, trine_span each, int root, MPI_Comm c) {
    message m = describe(each, 0);
    int code = how == GATHER      ? MPI_Gather(out, m.count, m.type, in, m.count, m.type, root, c)
               : how == SCATTER   ? MPI_Scatter(out, m.count, m.type, in, m.count, m.type, root, c)
               : how == ALLGATHER ? MPI_Allgather(out, m.count, m.type, in, m.count, m.type, c)
                                  : MPI_Alltoall(out, m.count, m.type, in, m.count, m.type, c);
    release(m);
    return code;
}

int trine_allgatherv(char *buf, const int *counts, const int *starts, int kind, MPI_Comm c) {
    return MPI_Allgatherv(MPI_IN_PLACE, 0, element(kind), buf, counts, starts, element(kind), c);
}

// MPI_Alltoallw lets each rank use derived types for its own large counts and
// offsets without the others having to know.
int trine_alltoallv(const char *out, const int64_t *sent, char *in, const int64_t *received, trine_span s, int ranks, MPI_Comm c) {
    int n = 2 * ranks, code = MPI_ERR_NO_MEM;
    message *m = calloc(n, sizeof *m);
    MPI_Datatype *types = calloc(n, sizeof *types);
    int *counts = calloc(n, sizeof *counts), *offsets = calloc(n, sizeof *offsets);
    if (m && types && counts && offsets) {
        int64_t skip = 0;
        for (int i = 0; i < n; i++, skip += s.count) {
            if (i == ranks) skip = 0;
            s.count = i < ranks ? sent[i] : received[i - ranks];
            m[i] = describe(s, skip);
            types[i] = m[i].type, counts[i] = m[i].count, offsets[i] = m[i].offset;
        }
        code = MPI_Alltoallw(out, counts, offsets, types, in, counts + ranks, offsets + ranks, types + ranks, c);
        for (int i = 0; i < n; i++) release(m[i]);
    }
    free(m), free(types), free(counts), free(offsets);
    return code;
}
