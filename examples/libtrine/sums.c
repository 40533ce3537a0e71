/* Makes a matrix by rows, moves it so that each rank has whole columns, and sums those.
 *
 *     mpicc sums.c $(pkg-config --cflags --libs trine) -o sums && mpirun -n 4 ./sums
 */
#include <stdio.h>
#include <trine.h>

enum { M = 1000, N = 5 };

static trine_team team;

static void check(int status) {
    if (status == TRINE_SUCCESS) return;
    fprintf(stderr, "%s\n", trine_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

typedef struct {
    trine_layout layout;
    trine_array array;
    int64_t extents[2];
    double *data;
} matrix;

static matrix new_matrix(const char *mapping, int64_t rows, int64_t columns) {
    matrix x;
    int64_t count;
    void *memory;
    check(trine_layout_create(team, mapping, 2, (int64_t[]){rows, columns}, &x.layout));
    check(trine_layout_extents(x.layout, 2, x.extents));
    check(trine_layout_count(x.layout, &count));
    check(trine_alloc(count * sizeof(double), &memory)); /* malloc would do, but moves more slowly */
    check(trine_array_create(team, x.layout, memory, count, TRINE_FLOAT64, NULL, &x.array));
    x.data = memory;
    return x;
}

static void free_matrix(matrix *x) {
    check(trine_array_free(&x->array));
    check(trine_layout_free(&x->layout));
    check(trine_free(x->data));
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    check(trine_team_create(MPI_COMM_WORLD, &team));
    matrix rows = new_matrix("(BLOCK,*) ROW_MAJOR", M, N), columns = new_matrix("(*,CYCLIC)", M, N);
    matrix sums = new_matrix("(*,CYCLIC)", 1, N);

    int64_t global[M];
    check(trine_layout_indices(rows.layout, 0, 0, rows.extents[0], global));
    for (int i = 0; i < rows.extents[0]; i++)
        for (int j = 0; j < N; j++) rows.data[i * N + j] = (global[i] + 1) * (j + 1);

    check(trine_array_redistribute(team, columns.array, rows.array));
    for (int j = 0; j < columns.extents[1]; j++)
        for (int i = 0; i < M; i++) sums.data[j] += columns.data[i + j * M];

    double all[N];
    check(trine_array_gather(team, all, N, TRINE_FLOAT64, sums.array, 0));
    for (int j = 0; rank == 0 && j < N; j++) printf("column %d sums to %.0f\n", j, all[j]);

    free_matrix(&rows);
    free_matrix(&columns);
    free_matrix(&sums);
    check(trine_team_free(&team));
    return MPI_Finalize();
}
