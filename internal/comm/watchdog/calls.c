// Counts the process's MPI calls, whichever language or thread makes them. The loader prefers
// these definitions to MPI's. Fortran's bindings call the C routines under either prefix.
#define _GNU_SOURCE
#include <dlfcn.h>

#include "calls.h"

static _Atomic uint64_t counts[TRINE_COUNTS];
static __thread __attribute__((tls_model("initial-exec"))) int ignored;

void trine_calls_ignore_thread(void) { ignored = 1; }
uint64_t trine_calls_count(int which) { return counts[which]; }

static void count(int which) {
    if (!ignored) counts[which]++;
}

// Each argument is an integer or an address, and the caller pops the stack, so one prototype serves all.
typedef uintptr_t word;
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l
typedef int routine(PARAMETERS);

// hidden returns the definition that would be called but for ours. libtrine does not export
// ours, so there it is the first, which may be a profiler's.
static routine *hidden(const char *name, routine *ours) {
    routine *first = dlsym(RTLD_DEFAULT, name);
    return first != ours ? first : dlsym(RTLD_NEXT, name);
}

#define DEFINE(name, before, after)                             \
    __attribute__((weak)) int name(PARAMETERS) {                \
        static routine *_Atomic next;                           \
        if (!next) next = hidden(#name, name);                  \
        before;                                                 \
        int code = next(a, b, c, d, e, f, g, h, i, j, k, l);    \
        after;                                                  \
        return code;                                            \
    }
#define BOTH(name, before, after) DEFINE(MPI_##name, before, after) DEFINE(PMPI_##name, before, after)

// A poll or a wait is no sign of progress, since either may be repeated on a request that has ended.
#define POLLS(name) BOTH(name, count(TRINE_POLLS), )
#define WAITS(name) BOTH(name, count(TRINE_WAITS_BEGUN), count(TRINE_WAITS_ENDED))
#define STARTS(name) BOTH(name, count(TRINE_STARTS), )
#define BLOCKS(name) BOTH(name, count(TRINE_BLOCKS_BEGUN), count(TRINE_BLOCKS_ENDED))

POLLS(Test) POLLS(Testall) POLLS(Testany) POLLS(Testsome) POLLS(Request_get_status)
POLLS(Iprobe) POLLS(Improbe) POLLS(Win_test) POLLS(Win_sync)

WAITS(Wait) WAITS(Waitall) WAITS(Waitany) WAITS(Waitsome) WAITS(Probe)

STARTS(Isend) STARTS(Issend) STARTS(Ibsend) STARTS(Irsend) STARTS(Irecv) STARTS(Imrecv) STARTS(Start) STARTS(Startall)
STARTS(Ibarrier) STARTS(Ibcast) STARTS(Ireduce) STARTS(Iallreduce) STARTS(Iscan) STARTS(Iexscan)
STARTS(Igather) STARTS(Igatherv) STARTS(Iscatter) STARTS(Iscatterv) STARTS(Iallgather) STARTS(Iallgatherv)
STARTS(Ialltoall) STARTS(Ialltoallv) STARTS(Ialltoallw) STARTS(Ireduce_scatter) STARTS(Ireduce_scatter_block)
STARTS(Ineighbor_allgather) STARTS(Ineighbor_allgatherv) STARTS(Ineighbor_alltoall) STARTS(Ineighbor_alltoallv) STARTS(Ineighbor_alltoallw)

// Between hosts, MPICH 5.0 loses messages for which a receive with no source is waiting, as in ScaLAPACK's broadcasts.
// Matching the message first means the same. The wildcard and the handle are MPICH's.
static int match_first;
void trine_calls_match_first(void) { match_first = 1; }
int PMPI_Mprobe(PARAMETERS), PMPI_Mrecv(PARAMETERS);

static int receive_matched(word buffer, word count, word type, word tag, word comm, word status) {
    int message, code = PMPI_Mprobe(-2, tag, comm, (word)&message, status, 0, 0, 0, 0, 0, 0, 0);
    return code ? code : PMPI_Mrecv(buffer, count, type, (word)&message, status, 0, 0, 0, 0, 0, 0, 0);
}
BOTH(Recv, if (match_first && (int)d == -2) return receive_matched(a, b, c, e, f, g); count(TRINE_BLOCKS_BEGUN), count(TRINE_BLOCKS_ENDED))

// MPI 4 adds a form of these with large counts.
#define MOVES(name) BLOCKS(name) BLOCKS(name##_c)
MOVES(Send) MOVES(Ssend) MOVES(Bsend) MOVES(Rsend) BLOCKS(Recv_c) MOVES(Mrecv) MOVES(Sendrecv) MOVES(Sendrecv_replace)
MOVES(Bcast) MOVES(Reduce) MOVES(Allreduce) MOVES(Scan) MOVES(Exscan) MOVES(Reduce_scatter) MOVES(Reduce_scatter_block)
MOVES(Gather) MOVES(Gatherv) MOVES(Scatter) MOVES(Scatterv) MOVES(Allgather) MOVES(Allgatherv)
MOVES(Alltoall) MOVES(Alltoallv) MOVES(Alltoallw)
MOVES(Neighbor_allgather) MOVES(Neighbor_allgatherv) MOVES(Neighbor_alltoall) MOVES(Neighbor_alltoallv) MOVES(Neighbor_alltoallw)
MOVES(File_read_all) MOVES(File_read_at_all) MOVES(File_read_ordered) MOVES(File_write_all) MOVES(File_write_at_all) MOVES(File_write_ordered)
BLOCKS(Barrier) BLOCKS(Mprobe) BLOCKS(Buffer_detach)

BLOCKS(Comm_dup) BLOCKS(Comm_dup_with_info) BLOCKS(Comm_split) BLOCKS(Comm_split_type) BLOCKS(Comm_create) BLOCKS(Comm_create_group)
BLOCKS(Comm_spawn) BLOCKS(Comm_spawn_multiple) BLOCKS(Comm_accept) BLOCKS(Comm_connect) BLOCKS(Comm_disconnect)
BLOCKS(Intercomm_create) BLOCKS(Intercomm_merge) BLOCKS(Cart_create) BLOCKS(Cart_sub)
BLOCKS(Graph_create) BLOCKS(Dist_graph_create) BLOCKS(Dist_graph_create_adjacent)

BLOCKS(Win_create) BLOCKS(Win_create_dynamic) BLOCKS(Win_allocate) BLOCKS(Win_allocate_shared) BLOCKS(Win_free)
BLOCKS(Win_fence) BLOCKS(Win_start) BLOCKS(Win_complete) BLOCKS(Win_wait)
// A rank that watches a flag in a window calls only these, and reads.
WAITS(Win_lock) WAITS(Win_lock_all) POLLS(Win_unlock) POLLS(Win_unlock_all)
POLLS(Win_flush) POLLS(Win_flush_all) POLLS(Win_flush_local) POLLS(Win_flush_local_all)
STARTS(Put) STARTS(Accumulate)

BLOCKS(File_open) BLOCKS(File_close) BLOCKS(File_set_view) BLOCKS(File_set_size) BLOCKS(File_preallocate) BLOCKS(File_sync)
BLOCKS(File_set_atomicity) BLOCKS(File_seek_shared)
BLOCKS(File_read_all_begin) BLOCKS(File_read_all_end) BLOCKS(File_read_at_all_begin) BLOCKS(File_read_at_all_end)
BLOCKS(File_write_all_begin) BLOCKS(File_write_all_end) BLOCKS(File_write_at_all_begin) BLOCKS(File_write_at_all_end)
