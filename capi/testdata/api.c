/* Tests trine.h against formulas of the global index. It writes files in its directory. */
#define _GNU_SOURCE
#include <complex.h>
#include <fenv.h>
#include <trine.h>
#include <unistd.h>

#include "check.h"

int openblas_get_num_threads(void);
void openblas_set_num_threads(int);

static trine_team team;
static const double unset = -7;

static void expect(int want, const char *text, int got, int line) {
    if (got == want && (!want || strstr(trine_error(), text))) return;
    fprintf(stderr, "api.c:%d: rank %d: status %d, want %d; %s; %s\n", line, rank, got, want, trine_error(), context);
    exit(3);
}

#define OK(call) expect(0, "", call, __LINE__)
#define FAILS(status, text, call) expect(TRINE_ERROR_##status, text, call, __LINE__)

typedef struct {
    const char *mapping;
    int row_major, low[2], high[2], periodic[2];
} mapping;

static const mapping mappings[] = {
    {.mapping = "(BLOCK,*)"},
    {.mapping = "(CYCLIC(3),CYCLIC(2)) ROW_MAJOR", .row_major = 1},
    {.mapping = "(*,CYCLIC)"},
    {.mapping = "SERIAL"},
    {.mapping = "REPLICATED ROW_MAJOR", .row_major = 1},
    {"(BLOCK,BLOCK) SHADOW (1,2:1) PERIODIC (1)", 0, {1, 2}, {1, 1}, {0, 1}},
    {"(BLOCK,*) SHADOW (0:3,1) PERIODIC (0) ROW_MAJOR", 1, {0, 1}, {3, 1}, {1, 0}},
};
enum { MAPPINGS = sizeof mappings / sizeof *mappings };

typedef struct {
    mapping how;
    int64_t shape[2], local[2], dimensions[2], count, *index[2];
    double *data;
    int shared;
    trine_array array;
} field;

static double *cell(field *f, int64_t i, int64_t j) {
    i += f->how.low[0], j += f->how.low[1];
    return f->data + (f->how.row_major ? i * f->dimensions[1] + j : i + j * f->dimensions[0]);
}

static field new_field(int64_t m, int64_t n) {
    field f = {.how = mappings[draw(MAPPINGS)], .shape = {m, n}};
    int padded = draw(2);
    f.shared = draw(2);
    trine_layout layout;
    snprintf(context + strlen(context), 100, " [%s, padded %d]", f.how.mapping, padded);
    OK(trine_layout_create(team, f.how.mapping, 2, f.shape, &layout));
    OK(trine_layout_extents(layout, 2, f.local));
    for (int k = 0; k < 2; k++) {
        f.index[k] = malloc(sizeof(int64_t) * (f.local[k] + 1));
        OK(trine_layout_indices(layout, k, 0, f.local[k], f.index[k]));
        f.dimensions[k] = f.how.low[k] + f.local[k] + f.how.high[k];
    }
    OK(trine_layout_count(layout, &f.count));
    REQUIRE(f.count == f.dimensions[0] * f.dimensions[1]);
    for (int k = 0; k < 2; k++) f.dimensions[k] += padded * ((rank + 2) % 3); /* on some ranks only */
    f.count = f.dimensions[0] * f.dimensions[1];
    if (f.shared) OK(trine_alloc(f.count * sizeof(double), (void **)&f.data));
    else f.data = malloc(f.count * sizeof(double));
    for (int64_t i = 0; i < f.count; i++) f.data[i] = unset;
    OK(trine_array_create(team, layout, f.data, f.count, TRINE_FLOAT64, padded ? f.dimensions : NULL, &f.array));
    OK(trine_layout_free(&layout));
    return f;
}

static void release(field *f) {
    OK(trine_array_free(&f->array));
    if (f->shared) OK(trine_free(f->data));
    else free(f->data);
    free(f->index[0]), free(f->index[1]);
}

static double label(int64_t i, int64_t j) { return 1 + 1000 * i + j; }
static int64_t wrap(int64_t i, int64_t n) { return (i % n + n) % n; }

#define EACH(f)                                 \
    for (int64_t li = 0; li < f.local[0]; li++) \
        for (int64_t lj = 0, i = f.index[0][li], j; lj < f.local[1] && (j = f.index[1][lj], 1); lj++)

static int64_t cells_set(field *f) {
    int64_t n = 0;
    for (int64_t i = 0; i < f->count; i++) n += f->data[i] != unset;
    return n;
}

/* The elements have these values, and no other cell has been touched. */
#define HOLDS(f, value)                                    \
    do {                                                   \
        EACH(f) REQUIRE(*cell(&f, li, lj) == (value));     \
        REQUIRE(cells_set(&f) == f.local[0] * f.local[1]); \
    } while (0)

static void shadows(field f) {
    OK(trine_array_fill_shadows(team, f.array));
    if (f.local[0] == 0 || f.local[1] == 0) return;
    int64_t cells = 0;
    for (int64_t li = -f.how.low[0]; li < f.local[0] + f.how.high[0]; li++)
        for (int64_t lj = -f.how.low[1]; lj < f.local[1] + f.how.high[1]; lj++, cells++) {
            int64_t at[2] = {f.index[0][0] + li, f.index[1][0] + lj}, inside = 1;
            for (int k = 0; k < 2; k++) {
                if (f.how.periodic[k]) at[k] = wrap(at[k], f.shape[k]);
                inside &= at[k] >= 0 && at[k] < f.shape[k];
            }
            REQUIRE(*cell(&f, li, lj) == (inside ? label(at[0], at[1]) : 0));
        }
    REQUIRE(cells_set(&f) == cells);
}

static void random_case(int number) {
    static const int extents[] = {0, 1, 2, 5, 7, 13, 16, 211};
    int64_t m = extents[draw(8)], n = extents[draw(8)], shift = draw(19) - 9;
    int root = draw(ranks + 1) - 1, here = root == rank || root == TRINE_ALL_RANKS;
    snprintf(context, sizeof context, "case %d, %dx%d", number, (int)m, (int)n);
    field a = new_field(m, n), b = new_field(m, n), t = new_field(n, m);
    EACH(a) *cell(&a, li, lj) = label(i, j);

    OK(trine_array_redistribute(team, b.array, a.array));
    HOLDS(b, label(i, j));
    OK(trine_array_transpose(team, t.array, a.array, 2, number % 2 ? (int[]){1, 0} : NULL));
    HOLDS(t, label(j, i));
    OK(trine_array_cshift(team, b.array, a.array, 0, shift));
    HOLDS(b, label(wrap(i + shift, m), j));
    OK(trine_array_cshift(team, b.array, b.array, 1, shift));
    HOLDS(b, label(wrap(i + shift, m), wrap(j + shift, n)));
    OK(trine_array_eoshift(team, b.array, a.array, 1, shift, number % 2 ? &(double){0.5} : NULL, TRINE_FLOAT64));
    HOLDS(b, j + shift >= 0 && j + shift < n ? label(i, j + shift) : number % 2 * 0.5);

    double *whole = here ? calloc(m * n + 1, sizeof *whole) : NULL;
    OK(trine_array_gather(team, whole, here * m * n, TRINE_FLOAT64, a.array, root));
    for (int64_t k = 0; here && k < m * n; k++) {
        REQUIRE(whole[k] == (a.how.row_major ? label(k / n, k % n) : label(k % m, k / m)));
        whole[k] = 0.25 + k;
    }
    OK(trine_array_scatter(team, b.array, whole, here * m * n, TRINE_FLOAT64, root));
    HOLDS(b, 0.25 + (b.how.row_major ? i * n + j : i + j * m));
    free(whole);

    if (number % 3 == 0) {
        const char *path = number % 2 ? "case.npy" : "case.mtx";
        int64_t shape[7];
        int axes;
        OK(trine_array_write(team, a.array, path));
        OK(trine_file_shape(team, path, &axes, shape));
        REQUIRE(axes == 2 && shape[0] == m && shape[1] == n);
        OK(trine_array_read(team, b.array, path));
        HOLDS(b, label(i, j));
    }
    HOLDS(a, label(i, j));
    if (a.how.low[1]) shadows(a);
    release(&a), release(&b), release(&t);
}

static trine_layout vector(trine_team on, const char *text, int64_t n) {
    trine_layout layout;
    OK(trine_layout_create(on, text, 1, &n, &layout));
    return layout;
}

/* Ownership and plans by HPF's formulas, and every type by its bytes. */
/* A scalar lies on one rank, and the others need no buffer for it. */
static void scalars(void) {
    trine_layout layout;
    trine_array a;
    int64_t count;
    double x = 5, got = 0;
    OK(trine_layout_create(team, "SERIAL", 0, NULL, &layout));
    OK(trine_layout_count(layout, &count));
    REQUIRE(count == (rank == 0));
    OK(trine_array_create(team, layout, rank ? NULL : &x, count, TRINE_FLOAT64, NULL, &a));
    OK(trine_array_gather(team, &got, 1, TRINE_FLOAT64, a, TRINE_ALL_RANKS));
    REQUIRE(got == 5);
    OK(trine_array_free(&a));
    OK(trine_layout_free(&layout));
}

static void types_and_plans(void) {
    enum { N = 23 };
    static const int sizes[] = {0, 4, 8, 8, 16, 4, 8, 1};
    int block = (N + ranks - 1) / ranks;
    trine_layout from = vector(team, "(block)", N), to = vector(team, "(cyclic)", N);
    int64_t sends[8], receives[8];
    OK(trine_layout_plan(from, to, ranks, sends, receives));
    for (int i = 0; i < N; i++) {
        if (i / block == rank) sends[i % ranks]--;
        if (i % ranks == rank) receives[i / block]--;
    }
    for (int r = 0; r < ranks; r++) REQUIRE(sends[r] == 0 && receives[r] == 0);
    for (int type = TRINE_FLOAT32; type <= TRINE_UINT8; type++) {
        _Alignas(16) uint8_t x[N * 16], y[N * 16];
        int size = sizes[type];
        trine_array a, b;
        for (int k = 0; k < N * size; k++) x[k] = rank * block * size + k;
        OK(trine_array_create(team, from, x, N, type, NULL, &a));
        OK(trine_array_create(team, to, y, N, type, NULL, &b));
        OK(trine_array_redistribute(team, b, a));
        for (int i = rank; i < N; i += ranks)
            for (int k = 0; k < size; k++) REQUIRE(y[i / ranks * size + k] == (uint8_t)(i * size + k));
        OK(trine_array_free(&a));
        OK(trine_array_free(&b));
    }
    int64_t index;
    trine_layout huge = vector(team, "(CYCLIC)", 6000000000);
    OK(trine_layout_indices(huge, 0, 999999999, 1, &index));
    REQUIRE(index == 999999999LL * ranks + rank);
}

static int64_t sent;

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request) {
    int size;
    MPI_Type_size(type, &size);
    sent += (int64_t)count * size;
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

/* Memory from trine_alloc moves without messages, unless sharing is off. */
static void one_copy(void) {
    enum { EACH_RANK = 1 << 20 };
    void *memory[2];
    trine_array arrays[2];
    for (int k = 0; k < 2; k++) {
        OK(trine_alloc(EACH_RANK, &memory[k]));
        OK(trine_array_create(team, vector(team, "(BLOCK)", ranks * EACH_RANK), memory[k], EACH_RANK, TRINE_UINT8, NULL, &arrays[k]));
    }
    memset(memory[0], 1 + rank, EACH_RANK);
    sent = 0;
    OK(trine_array_cshift(team, arrays[1], arrays[0], 0, EACH_RANK));
    REQUIRE(((uint8_t *)memory[1])[EACH_RANK - 1] == 1 + (rank + 1) % ranks);
    const char *shared = getenv("TRINE_SHARED");
    REQUIRE((sent >= EACH_RANK) == (ranks > 1 && shared && !strcmp(shared, "0")));
}

/* Files that are written and read without Trine. */
static void foreign_files(void) {
    if (rank == 0) {
        FILE *f = fopen("column.mtx", "w");
        fputs("%%MatrixMarket matrix coordinate integer general\n3 1 2\n1 1 4\n3 1 -6\n", f);
        fclose(f);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    float x[3] = {9, 9, 9}, tail[3];
    trine_array a;
    OK(trine_array_create(team, vector(team, "(*)", 3), x, 3, TRINE_FLOAT32, NULL, &a));
    OK(trine_array_read(team, a, "column.mtx"));
    REQUIRE(x[0] == 4 && x[1] == 0 && x[2] == -6);
    OK(trine_array_write(team, a, "column.npy"));
    FILE *f = fopen("column.npy", "r");
    REQUIRE(f && fseek(f, -12, SEEK_END) == 0 && fread(tail, 4, 3, f) == 3 && memcmp(tail, x, 12) == 0);
    fclose(f);

    uint8_t bytes[3] = {9, 9, 9};
    OK(trine_array_create(team, vector(team, "(*)", 3), bytes, 3, TRINE_UINT8, NULL, &a));
    FAILS(FILE, "cannot hold -6", trine_array_read(team, a, "column.mtx"));
    REQUIRE(bytes[0] == 9);
    FAILS(FILE, "absent.npy", trine_array_read(team, a, "absent.npy"));
    FAILS(FILE, "no known format", trine_array_write(team, a, "column.txt"));
    OK(trine_array_create(team, vector(team, "(*)", 2), x, 3, TRINE_FLOAT32, NULL, &a));
    FAILS(FILE, "has shape 3, but the array has 2", trine_array_read(team, a, "column.npy"));
}

/* A grid that is numbered backwards by columns, and leaves rank 0 out of a team of 3. */
static void descriptors(void) {
    enum { M = 11, N = 7, LLD = 14 };
    int rows = ranks > 1 ? 2 : 1, columns = ranks / rows, seat = ranks - 1 - rank, in = seat < rows * columns;
    int row = in ? seat % rows : -1, column = in ? seat / rows : -1, d[9] = {1, 0, M, N, 3, 2, rows - 1, columns / 2, LLD};
    trine_layout layout;
    trine_array a;
    int64_t local[2], count;
    int32_t whole[M * N], part[LLD * N] = {0};
    OK(trine_layout_from_descriptor(team, in ? d : NULL, row, column, &layout));
    OK(trine_layout_extents(layout, 2, local));
    OK(trine_layout_count(layout, &count));
    REQUIRE(count == LLD * local[1]);
    for (int k = 0; k < M * N; k++) whole[k] = 1 + k;
    OK(trine_array_create(team, layout, part, count, TRINE_INT32, NULL, &a));
    OK(trine_array_scatter(team, a, whole, M * N, TRINE_INT32, 0));
    for (int k = 0; in && k < LLD * N; k++) {
        int64_t i = cyclic(k % LLD, 3, row, d[6], rows), j = cyclic(k / LLD, 2, column, d[7], columns);
        REQUIRE(part[k] == (i < M && j < N ? 1 + i + j * M : 0));
    }
    FAILS(ARGUMENT, "the descriptor's is 14", trine_array_create(team, layout, part, 999, TRINE_INT32, (int64_t[]){13, N}, &a));
    FAILS(ARGUMENT, "no rank is in the grid", trine_layout_from_descriptor(team, d, -1, -1, &layout));
    FAILS(ARGUMENT, "of the calling ranks", trine_layout_from_descriptor(team, d, INT32_MAX, INT32_MAX, &layout));
    d[8] = 2;
    FAILS(ARGUMENT, "LLD of the matrix is 2", trine_layout_from_descriptor(team, d, row, column, &layout));
    d[4] = 0;
    FAILS(ARGUMENT, "MB of the matrix is 0", trine_layout_from_descriptor(team, d, row, column, &layout));
}

/* Most of these are made by the last rank alone, and must reach all. */
static void mistakes(void) {
    int last = rank == ranks - 1, axes;
    int64_t n = 12, out[12];
    double x[12] = {1}, y[12] = {2}, *lent;
    trine_layout layout = vector(team, "(BLOCK)", n), other;
    trine_array a, b, c, stale;
    OK(trine_array_create(team, layout, x, n, TRINE_FLOAT64, NULL, &a));
    OK(trine_array_create(team, layout, y, n, TRINE_FLOAT64, NULL, &b));
    OK(trine_array_create(team, layout, y, n, TRINE_FLOAT64, NULL, &c));
    stale = c;
    OK(trine_array_free(&c));
    REQUIRE(c == 0);
    OK(trine_array_free(&c));
    FAILS(HANDLE, "no live array", trine_array_free(&stale));
    FAILS(HANDLE, "the source is no live array", trine_array_redistribute(team, b, last ? stale : a));
    FAILS(HANDLE, "the target is no live array", trine_array_redistribute(team, last ? layout : b, a));
    FAILS(HANDLE, "no live team", trine_array_redistribute(a, b, a));
    FAILS(HANDLE, "no live layout", trine_layout_extents(-1, 1, out));

    FAILS(ARGUMENT, "null", trine_team_create(MPI_COMM_WORLD, last ? NULL : &(trine_team){0}));
    FAILS(ARGUMENT, "MPI_COMM_NULL", trine_team_create(MPI_COMM_NULL, &(trine_team){0}));
    FAILS(ARGUMENT, "null", trine_layout_create(team, last ? NULL : "(BLOCK)", 1, &n, &other));
    FAILS(ARGUMENT, "null", trine_layout_create(team, "(BLOCK)", 1, last ? NULL : &n, &other));
    FAILS(ARGUMENT, "null", trine_layout_create(team, "(BLOCK)", 1, &n, last ? NULL : &other));
    FAILS(ARGUMENT, "null", trine_layout_from_descriptor(team, NULL, 0, 0, &other));
    FAILS(ARGUMENT, "null", trine_array_create(team, layout, last ? NULL : x, n, TRINE_FLOAT64, NULL, &c));
    FAILS(ARGUMENT, "null", trine_array_create(team, layout, x, n, TRINE_FLOAT64, NULL, last ? NULL : &c));
    FAILS(ARGUMENT, "null", trine_array_gather(team, NULL, n, TRINE_FLOAT64, a, 0));
    FAILS(ARGUMENT, "null", trine_array_write(team, a, last ? NULL : "x.npy"));
    FAILS(ARGUMENT, "null", trine_file_shape(team, "x.npy", &axes, last ? NULL : out));
    FAILS(ARGUMENT, "null", trine_layout_extents(layout, 1, NULL));
    FAILS(ARGUMENT, "null", trine_layout_count(layout, NULL));
    FAILS(ARGUMENT, "null", trine_layout_indices(layout, 0, 0, 1, NULL));
    FAILS(ARGUMENT, "null", trine_layout_plan(layout, layout, ranks, out, NULL));
    FAILS(ARGUMENT, "null", trine_team_free(NULL));
    FAILS(ARGUMENT, "null", trine_layout_free(NULL));
    FAILS(ARGUMENT, "null", trine_alloc(8, NULL));

    FAILS(ARGUMENT, "BLOK", trine_layout_create(team, last ? "(BLOK)" : "(BLOCK)", 1, &n, &other));
    FAILS(ARGUMENT, "from 0 to 7", trine_layout_create(team, "SERIAL", -1, &n, &other));
    FAILS(ARGUMENT, "negative", trine_layout_create(team, "SERIAL", 1, &(int64_t){-1}, &other));
    FAILS(ARGUMENT, "asked for", trine_layout_indices(layout, 0, INT64_MAX, INT64_MAX, out));
    FAILS(ARGUMENT, "has 1 elements", trine_array_create(team, layout, x, last ? 1 : n, TRINE_FLOAT64, NULL, &c));
    FAILS(ARGUMENT, "the buffer is 1", trine_array_create(team, layout, x, n, TRINE_FLOAT64, (int64_t[]){last ? 1 : n}, &c));
    FAILS(ARGUMENT, "not aligned", trine_array_create(team, layout, (char *)x + last, n, TRINE_FLOAT64, NULL, &c));
    FAILS(ARGUMENT, "is none of", trine_array_create(team, layout, x, n, last ? 99 : TRINE_FLOAT64, NULL, &c));
    FAILS(ARGUMENT, "no axis 1", trine_array_cshift(team, b, a, last, 1));
    FAILS(ARGUMENT, "once", trine_array_transpose(team, b, a, 2, (int[]){0, 0}));
    FAILS(ARGUMENT, "the root is", trine_array_gather(team, y, n, TRINE_FLOAT64, a, ranks));
    FAILS(ARGUMENT, "has 11 elements", trine_array_gather(team, y, n - 1, TRINE_FLOAT64, a, 0));
    FAILS(ARGUMENT, "has type int64", trine_array_scatter(team, b, out, n, TRINE_INT64, 0));
    FAILS(ARGUMENT, "no shadows", trine_array_fill_shadows(team, a));
    OK(trine_array_create(team, layout, out, n, TRINE_INT64, NULL, &c));
    FAILS(ARGUMENT, "has type int64", trine_array_redistribute(team, b, c));
    OK(trine_array_create(team, vector(team, "(BLOCK)", 5), x, n, TRINE_FLOAT64, NULL, &c));
    FAILS(ARGUMENT, "has shape 12", trine_array_redistribute(team, b, c));

    if (ranks > 1) {
        FAILS(MISMATCH, "(CYCLIC)", trine_layout_create(team, last ? "(CYCLIC)" : "(BLOCK)", 1, &n, &other));
        FAILS(MISMATCH, "shift 1", trine_array_cshift(team, b, a, 0, last));
        REQUIRE(!strstr(trine_error(), ".go:")); /* the library's own lines would help no user */
        FAILS(MISMATCH, "boundary", trine_array_eoshift(team, b, a, 0, 1, &(double){last}, TRINE_FLOAT64));
        FAILS(MISMATCH, "trine_array_write", last ? trine_array_write(team, a, "x.npy") : trine_array_redistribute(team, b, a));
    }
    REQUIRE(y[0] == 2 && y[1] == 0);

    FAILS(SYSTEM, "are needed on one rank", trine_alloc(SIZE_MAX, (void **)&lent));
    FAILS(ARGUMENT, "not from trine_alloc", trine_free(x));
    for (size_t bytes = 0; bytes < 100000; bytes = 3 * bytes + 8) {
        OK(trine_alloc(bytes, (void **)&lent));
        REQUIRE((uintptr_t)lent % 64 == 0 && (bytes == 0 || lent[bytes / 8 - 1] == 0));
        if (bytes == 8) FAILS(ARGUMENT, "gave it 8", trine_array_create(team, layout, lent, n, TRINE_FLOAT64, NULL, &c));
        if (bytes >= sizeof x) OK(trine_array_create(team, layout, lent, n, TRINE_FLOAT64, NULL, &c));
        OK(trine_free(lent));
        FAILS(ARGUMENT, "has been freed", trine_free(lent));
        if (bytes >= sizeof x) FAILS(HANDLE, "given to trine_free", trine_array_redistribute(team, c, a));
    }
}

/* Each half of the job works alone, on a communicator that is freed at once. */
static void halves(void) {
    MPI_Comm comm;
    trine_team half, stale;
    trine_array a;
    int64_t x[8] = {rank}, all[8], n = (ranks + 1 - rank % 2) / 2;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &comm);
    OK(trine_team_create(comm, &half));
    MPI_Comm_free(&comm);
    trine_layout layout = vector(half, "(BLOCK)", n);
    OK(trine_array_create(half, layout, x, 1, TRINE_INT64, NULL, &a));
    OK(trine_array_gather(half, all, n, TRINE_INT64, a, TRINE_ALL_RANKS));
    for (int i = 0; i < n; i++) REQUIRE(all[i] == 2 * i + rank % 2);
    FAILS(HANDLE, "another team", trine_array_redistribute(team, a, a));
    stale = half;
    OK(trine_team_free(&half));
    FAILS(HANDLE, "no live team", trine_array_redistribute(stale, a, a));
    OK(trine_array_free(&a));
    OK(trine_layout_free(&layout));
}

static uint64_t environment(void) {
    uint64_t sum = 0;
    for (char **setting = environ; *setting; setting++)
        for (char *c = *setting; *c; c++) sum += *c * (1 + c - *setting);
    return sum;
}

int main(void) {
    FAILS(SYSTEM, "not running", trine_team_create(MPI_COMM_WORLD, &team));
    start();
    openblas_set_num_threads(3);
    int threads = openblas_get_num_threads();
    uint64_t settings = environment();
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    int traps = fegetexcept();

    OK(trine_team_create(MPI_COMM_WORLD, &team));
    for (int number = 0; number < 60; number++) random_case(number);
    context[0] = 0;
    scalars();
    types_and_plans();
    one_copy();
    foreign_files();
    descriptors();
    mistakes();
    halves();

    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    REQUIRE(handler == MPI_ERRORS_ARE_FATAL);
    REQUIRE(openblas_get_num_threads() == threads && environment() == settings && fegetexcept() == traps);
    trine_team late;
    OK(trine_team_create(MPI_COMM_WORLD, &late));
    OK(trine_team_free(&team));
    REQUIRE(MPI_Finalize() == MPI_SUCCESS);
    FAILS(SYSTEM, "not running", trine_layout_create(late, "SERIAL", 0, NULL, &(trine_layout){0}));
    FAILS(SYSTEM, "not running", trine_team_free(&late));
    if (rank == 0) puts("passed");
}
