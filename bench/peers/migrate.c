/* Migration of particles by hand, on a periodic 256x256 grid in slabs. Between repeats, that share of them crosses to the next rank.
 * Usage: migrate PARTICLES_A_RANK PERCENT_LEAVING REPS */
#include "bench.h"

enum { SIDE = 256 };
typedef struct { double x, y, vx, vy; } particle;

int main(int argc, char **argv) {
    start(&argc, &argv);
    require(argc == 4 && SIDE % ranks == 0, "usage: migrate PARTICLES_A_RANK PERCENT_LEAVING REPS, on ranks that divide 256");
    int each = positive(argv[1]), percent = positive(argv[2]), reps = positive(argv[3]), n = each, width = SIDE / ranks;
    particle *p = (particle *)doubles(8 * (size_t)n), *out = (particle *)doubles(8 * (size_t)n);
    int *leaving = (int *)doubles(n), sent[ranks], got[ranks], from[ranks], to[ranks], next[ranks];
    double *t = doubles(reps), lo = rank * width, hi = lo + width;
    for (int i = 0; i < n; i++) {
        double spread = i * 0.6180339887498949;
        p[i] = (particle){lo + width * (spread - (long)spread), i % SIDE, 1, 0};
    }
    MPI_Datatype type;
    MPI_Type_contiguous(4, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    for (int r = -WARMUP; r < reps; r++) {
        for (int i = 0; i < n; i++)
            if ((p[i].x += width * percent / 100.0) >= SIDE) p[i].x -= SIDE;
        tic();
        int leavers = 0;
        memset(sent, 0, sizeof sent);
        for (int i = 0; i < n; i++)
            if (p[i].x < lo || p[i].x >= hi) leaving[leavers++] = i, sent[(int)p[i].x / width]++;
        for (int k = 0, sum = 0; k < ranks; sum += sent[k++]) from[k] = next[k] = sum;
        while (leavers > 0) {
            particle *gap = &p[leaving[--leavers]];
            out[next[(int)gap->x / width]++] = *gap;
            *gap = p[--n];
        }
        MPI_Alltoall(sent, 1, MPI_INT, got, 1, MPI_INT, MPI_COMM_WORLD);
        for (int k = 0; k < ranks; n += got[k++]) to[k] = n;
        MPI_Alltoallv(out, sent, from, type, p, got, to, type, MPI_COMM_WORLD);
        toc(t, r);
    }
    int home = 0, total;
    for (int i = 0; i < n; i++) home += p[i].x >= lo && p[i].x < hi;
    MPI_Allreduce(&home, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    require(home == n && total == each * ranks, "a particle is lost, or on the wrong rank");
    report("migrate", t, reps, "\"particles\":%d,\"percent\":%d", each, percent);
    MPI_Finalize();
}
