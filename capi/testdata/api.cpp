// Tests what trine.hpp adds to trine.h.
#include <trine.hpp>

#include "check.h"

template <class F> static int status_of(F f) {
    try {
        f();
    } catch (const trine::Error &e) {
        REQUIRE(strstr(e.what(), "trine_"));
        return e.status();
    }
    return TRINE_SUCCESS;
}

template <class T> static void operations(const trine::Team &team) {
    trine::Layout ring(team, "(BLOCK) SHADOW (1) PERIODIC (0)", {2 * ranks}), all(team, "(*)", {2 * ranks});
    std::vector<T, trine::Allocator<T>> x(ring.count());
    std::vector<T> y(all.count()), whole(y.size());
    trine::Array<T> a(team, ring, x), b(team, all, y);
    for (int i = 0; i < 2 * ranks; i++) whole[i] = T(i + 1);
    team.scatter(a, whole.data(), whole.size(), 0);
    team.fill_shadows(a);
    REQUIRE(x[1] == T(ring.indices(0)[0] + 1) && x[3] == T((2 * rank + 2) % (2 * ranks) + 1));
    team.cshift(b, a, 0, -1);
    REQUIRE(y[0] == T(2 * ranks) && y[1] == T(1));
    team.eoshift(b, a, 0, -1, 9);
    REQUIRE(y[0] == T(9) && y[1] == T(1));
    team.write(a, "ring.npy");
    team.read(b, "ring.npy");
    REQUIRE(y == whole && team.file_shape("ring.npy") == trine::Indices{2 * ranks});
    REQUIRE(status_of([&] { team.read(b, "absent.npy"); }) == TRINE_ERROR_FILE);
}

int main() {
    start();
    {
        trine::Team team(MPI_COMM_WORLD);
        operations<float>(team);
        operations<std::complex<double>>(team);
        operations<long long>(team);
        operations<std::uint8_t>(team);

        int descriptor[] = {1, 0, 4, ranks, 1, 1, 0, 0, 5}, handle;
        {
            trine::Layout first(team, descriptor, 0, rank), second = std::move(first);
            handle = second.handle();
            REQUIRE(second.count() == 5 && status_of([&] { first.count(); }) == TRINE_ERROR_HANDLE);
        }
        REQUIRE(trine_layout_free(&handle) == TRINE_ERROR_HANDLE);

        // A rank that leaves by an exception of its own does not strand the others.
        if (rank > 0) REQUIRE(status_of([&] { trine::Layout(team, "(BLOCK)", {3}); }) == TRINE_ERROR_MISMATCH);
    }
    MPI_Finalize();
    if (rank == 0) puts("passed");
}
