#include <stdio.h>
#include <stdlib.h>
#include <trine.h>

int main(void) {
    enum { m = 3, n = 2 };
    trine_team team;
    trine_layout rows, everywhere;
    trine_array a, b;
    int64_t count;
    double y[m * n] = {0};
    MPI_Init(NULL, NULL);
    trine_team_create(MPI_COMM_WORLD, &team);
    trine_layout_create(team, "(BLOCK,*) ROW_MAJOR", 2, (int64_t[]){m, n}, &rows);
    trine_layout_count(rows, &count);
    double *x = malloc(count * sizeof *x);
    trine_array_create(team, rows, x, count, TRINE_FLOAT64, NULL, &a);
    for (int i = 0; i < count; i++) x[i] = count;
    trine_layout_create(team, "REPLICATED", 2, (int64_t[]){m, n}, &everywhere);
    trine_array_create(team, everywhere, y, m * n, TRINE_FLOAT64, NULL, &b);
    if (trine_array_redistribute(team, b, a) != TRINE_SUCCESS) puts(trine_error());
    trine_team_free(&team);
    MPI_Finalize();
    return y[0] != 4 || y[2] != 2; // the two ranks hold two rows and one
}
