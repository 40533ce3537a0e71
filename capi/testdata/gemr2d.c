/* Compares the p?gemr2d that is linked first with ScaLAPACK's own, and with a formula.
 * Usage: gemr2d random | steady | large | mistake NAME */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

typedef void in_c(int, int, void *, int, int, int *, void *, int, int, int *, int);
typedef void in_fortran(int *, int *, void *, int *, int *, int *, void *, int *, int *, int *, int *);
in_c Cpsgemr2d, Cpdgemr2d, Cpcgemr2d, Cpzgemr2d, Cpigemr2d;
in_fortran psgemr2d_, pdgemr2d_, pcgemr2d_, pzgemr2d_, pigemr2d_;
void Cblacs_get(int, int, int *);
void Cblacs_gridmap(int *, int *, int, int, int);
void Cblacs_gridinit(int *, const char *, int, int);
void Cblacs_gridinfo(int, int *, int *, int *, int *);
void Cblacs_gridexit(int);
int numroc_(int *, int *, int *, int *, int *);

static struct {
    const char *name;
    int words; /* of 32 bits in an element */
    in_c *c;
    in_fortran *fortran;
} types[] = {{"Cpsgemr2d", 1, Cpsgemr2d, psgemr2d_}, {"Cpdgemr2d", 2, Cpdgemr2d, pdgemr2d_}, {"Cpcgemr2d", 2, Cpcgemr2d, pcgemr2d_},
             {"Cpzgemr2d", 4, Cpzgemr2d, pzgemr2d_}, {"Cpigemr2d", 1, Cpigemr2d, pigemr2d_}};

static in_c *original(const char *name) {
    Dl_info scalapack, first;
    REQUIRE(dladdr(dlsym(RTLD_DEFAULT, "numroc_"), &scalapack) && dladdr(dlsym(RTLD_DEFAULT, name), &first));
    REQUIRE(strstr(first.dli_fname, "libtrine-gemr2d"));
    return (in_c *)dlsym(dlopen(scalapack.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

/* MPI's profiling interface shows how many duplicated communicators are alive. */
static MPI_Comm duplicates[4096];
static int alive;

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy) {
    int code = PMPI_Comm_dup(comm, copy);
    REQUIRE(alive < 4096);
    duplicates[alive++] = *copy;
    return code;
}

int MPI_Comm_free(MPI_Comm *comm) {
    for (int i = 0; i < alive; i++)
        if (duplicates[i] == *comm) duplicates[i] = duplicates[--alive];
    return PMPI_Comm_free(comm);
}

typedef struct { int context, shape[2], place[2]; } grid;

/* A null map numbers the ranks by columns. */
static grid new_grid(int *map, int rows, int columns) {
    grid g = {0, {rows, columns}, {-1, -1}};
    Cblacs_get(-1, 0, &g.context);
    if (map) Cblacs_gridmap(&g.context, map, rows, rows, columns);
    else Cblacs_gridinit(&g.context, "Column", rows, columns);
    if (g.context >= 0) Cblacs_gridinfo(g.context, &rows, &columns, &g.place[0], &g.place[1]);
    return g;
}

static grid random_grid(int *map, int n) {
    int rows;
    do rows = 1 + draw(n);
    while (n % rows);
    if (map) shuffle(map, n);
    return new_grid(map, rows, n / rows);
}

static void leave(grid g) {
    if (g.context >= 0) Cblacs_gridexit(g.context);
}

typedef struct {
    grid grid;
    int d[9], start[2], local[2], words;
    size_t bytes;
    uint32_t *data;
} matrix;

static matrix new_matrix(grid g, int words, int m, int n, int mb, int nb, int rsrc, int csrc, int padding) {
    matrix x = {g, {1, g.context, m, n, mb, nb, rsrc, csrc, 0}, {1, 1}, {0, 0}, words, 0, NULL};
    if (g.context < 0) { /* only the context may be read */
        for (int k = 2; k < 9; k++) x.d[k] = -77;
        return x;
    }
    for (int k = 0; k < 2; k++) x.local[k] = numroc_(&x.d[2 + k], &x.d[4 + k], &g.place[k], &x.d[6 + k], &g.shape[k]);
    x.d[8] = (x.local[0] ? x.local[0] : 1) + padding;
    x.bytes = (size_t)x.d[8] * x.local[1] * words * 4;
    x.data = mmap(NULL, x.bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(x.data != MAP_FAILED);
    return x;
}

static void release(matrix x) {
    if (x.data) munmap(x.data, x.bytes + 1);
}

static uint32_t label(int which, int64_t i, int64_t j, int word) { return ((i * 40009 + j) * 4 + word) * 2 + which; }

#define EACH_WORD(x)                                                                             \
    for (int64_t lj = 0; lj < (x).local[1]; lj++)                                                \
        for (int64_t li = 0; li < (x).local[0]; li++)                                            \
            for (int64_t w = 0, at = (li + lj * (x).d[8]) * (x).words, i = global(&(x), 0, li), j = global(&(x), 1, lj); w < (x).words; w++, at++)

static int64_t global(const matrix *x, int k, int64_t local) {
    return cyclic(local, x->d[4 + k], x->grid.place[k], x->d[6 + k], x->grid.shape[k]);
}

static void fill(matrix x, int which) { EACH_WORD(x) x.data[at] = label(which, i, j, w); }

/* The submatrix of b holds that of matrix 0 at from, and the rest its old labels. */
static void verify(matrix b, int which, int m, int n, const int *from) {
    EACH_WORD(b) {
        int64_t di = i + 1 - b.start[0], dj = j + 1 - b.start[1];
        int inside = di >= 0 && di < m && dj >= 0 && dj < n;
        REQUIRE(b.data[at] == (inside ? label(0, from[0] - 1 + di, from[1] - 1 + dj, w) : label(which, i, j, w)));
    }
}

static void move(in_c *routine, int m, int n, matrix a, matrix b, grid all) {
    routine(m, n, a.data, a.start[0], a.start[1], a.d, b.data, b.start[0], b.start[1], b.d, all.context);
}

static matrix random_matrix(grid g, int words, int m, int n) {
    int whole = draw(4) == 0, limit = draw(3) ? 7 : 70, extra[4], block[2], first[2];
    for (int k = 0; k < 4; k++) extra[k] = whole ? 0 : draw(20);
    for (int k = 0; k < 2; k++) block[k] = 1 + draw(limit), first[k] = draw(g.shape[k]);
    int padding = draw(2) * (1 + rank % 3);
    matrix x = new_matrix(g, words, m + extra[0] + extra[1], n + extra[2] + extra[3], block[0], block[1], first[0], first[1], padding);
    x.start[0] += extra[0], x.start[1] += extra[2];
    return x;
}

static void random_case(grid ga, grid gb, grid all, int same_grid) {
    int t = draw(5), limit = draw(12) ? 40 : 400, m = draw(10) ? 1 + draw(limit) : 0, n = draw(10) ? 1 + draw(limit) : 0;
    int fortran = draw(2), in_place = same_grid && draw(2);
    matrix a = random_matrix(ga, types[t].words, m, n), b = in_place ? a : random_matrix(gb, types[t].words, m, n);
    int from[2] = {a.start[0], a.start[1]}, shift[2] = {draw(from[0]), draw(from[1])};
    if (in_place) b.start[0] -= shift[0], b.start[1] -= shift[1];
    if (ga.context < 0) a.start[0] = a.start[1] = -5;
    if (all.context >= 0) {
        fill(b, 1);
        fill(a, 0);
        if (fortran) types[t].fortran(&m, &n, a.data, a.start, a.start + 1, a.d, b.data, b.start, b.start + 1, b.d, &all.context);
        else move(types[t].c, m, n, a, b, all);
        verify(b, !in_place, m, n, from);
    }
    /* On overlapping submatrices, ScaLAPACK's result depends on the order of its messages. */
    if (all.context >= 0 && !in_place) {
        verify(a, 0, 0, 0, from);
        matrix theirs = b;
        theirs.data = calloc(b.bytes + 1, 1);
        fill(theirs, 1);
        move(original(types[t].name), m, n, a, theirs, all);
        REQUIRE(b.bytes == 0 || memcmp(b.data, theirs.data, b.bytes) == 0);
        free(theirs.data);
    }
    release(a);
    if (!in_place) release(b);
}

/* Every round uses the last one's context numbers again, for other processes. */
static void random_cases(void) {
    for (int round = 0; round < 32; round++) {
        int map[64], n = draw(4) ? ranks : 1 + draw(ranks), kind = draw(4);
        for (int i = 0; i < ranks; i++) map[i] = i;
        if (kind == 0) n = ranks;
        shuffle(map, ranks);
        grid all = random_grid(map, n);
        int na = 1 + draw(n), disjoint = kind == 1 && na < n;
        shuffle(map, n);
        grid a = random_grid(kind == 0 ? NULL : map, na), b = a;
        if (!disjoint) shuffle(map, n);
        if (kind != 2) b = disjoint ? random_grid(map + na, 1 + draw(n - na)) : random_grid(map, 1 + draw(n));
        for (int i = 0; i < 8; i++) {
            snprintf(context, sizeof context, "round %d, case %d", round, i);
            random_case(a, b, all, kind == 2);
        }
        leave(all), leave(a);
        if (kind != 2) leave(b);
        REQUIRE(alive <= 16 * 4);
    }
}

/* Columns so far apart that offsets pass 2^31 elements, with few pages touched. */
static void far_apart(void) {
    grid line = new_grid(NULL, ranks, 1), one = new_grid(NULL, 1, 1);
    matrix a = new_matrix(one, 1, 50, 40, 3, 3, 0, 0, 60000000), b = new_matrix(line, 1, 50, 40, 2, 5, 0, 0, 60000000);
    fill(a, 0), fill(b, 1);
    a.start[1] = 38, b.start[1] = 38;
    move(Cpigemr2d, 50, 3, a, b, line);
    verify(b, 1, 50, 3, a.start);
    a.start[1] = 1, b.start[1] = 1;
    move(Cpigemr2d, 50, 40, a, b, line);
    verify(b, 1, 50, 40, a.start);
    release(a), release(b), leave(line), leave(one);
}

/* 2.3 GB go to one rank. */
static void large(void) {
    int n = 17000, last = ranks - 1;
    grid line = new_grid(NULL, 1, ranks), first = new_grid(NULL, 1, 1), other = new_grid(&last, 1, 1);
    matrix a = new_matrix(first, 2, n, n, 64, 64, 0, 0, 0), b = new_matrix(other, 2, n, n, n, n, 0, 0, 0);
    fill(a, 0);
    move(Cpdgemr2d, n, n, a, b, line);
    verify(b, 1, n, n, a.start);
}

static long resident_bytes(void) {
    long pages = 0;
    FILE *f = fopen("/proc/self/statm", "r");
    REQUIRE(f && fscanf(f, "%*d %ld", &pages) == 1);
    fclose(f);
    return pages * sysconf(_SC_PAGESIZE);
}

/* No two calls are alike. Keeping their layouts or plans would take over 60 MB. */
static void steady(void) {
    grid line = new_grid(NULL, 1, ranks);
    matrix a = new_matrix(line, 2, 200, 200, 3, 3, 0, 0, 0), b = new_matrix(line, 2, 200, 200, 5, 5, 0, 0, 0);
    long before = 0;
    fill(a, 0), fill(b, 1);
    for (int call = 0; call < 40000; call++) {
        if (call == 5000) before = resident_bytes();
        move(Cpdgemr2d, 1 + call % 200, 1 + call / 200, a, b, line);
    }
    verify(b, 1, 200, 200, a.start);
    REQUIRE(resident_bytes() - before < 30 << 20);
}

static void mistake(const char *name) {
    grid line = new_grid(NULL, 1, ranks);
    matrix a = new_matrix(line, 2, 9, 9, 2, 2, 0, 0, 0), b = new_matrix(line, 2, 9, 9, 3, 3, 0, 0, 0);
    int m = 9, last = rank == ranks - 1;
    if (!strcmp(name, "bounds")) b.start[0] = 2;
    if (!strcmp(name, "lld") && last) a.d[8] = 8;
    if (!strcmp(name, "size") && last) m = 8;
    if (!strcmp(name, "absent") && last) b.d[1] = -1;
    move(Cpdgemr2d, m, 9, a, b, line);
}

int main(int argc, char **argv) {
    start();
    REQUIRE(argc > 1 && original("Cpdgemr2d"));
    if (!strcmp(argv[1], "random")) random_cases(), far_apart();
    else if (!strcmp(argv[1], "steady")) steady();
    else if (!strcmp(argv[1], "large")) large();
    else mistake(argv[2]);
    MPI_Finalize();
    if (rank == 0) puts("passed");
}
