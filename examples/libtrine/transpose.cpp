// Transposes a matrix that is distributed by rows, and prints it.
//
//     mpicxx transpose.cpp $(pkg-config --cflags --libs trine) -o transpose && mpirun -n 4 ./transpose
#include <iostream>
#include <trine.hpp>

using Buffer = std::vector<int, trine::Allocator<int>>;

static void run(int rank) {
    const int m = 5, n = 3;
    trine::Team team(MPI_COMM_WORLD);
    trine::Layout tall(team, "(BLOCK,*) ROW_MAJOR", {m, n}), wide(team, "(BLOCK,*) ROW_MAJOR", {n, m});
    Buffer x(tall.count()), y(wide.count());
    trine::Array<int> a(team, tall, x), b(team, wide, y);

    auto next = x.begin();
    for (auto i : tall.indices(0))
        for (auto j : tall.indices(1)) *next++ = 10 * (i + 1) + j + 1;

    team.transpose(b, a);

    std::vector<int> whole(rank == 0 ? n * m : 0);
    team.gather(whole.data(), whole.size(), b, 0);
    for (std::size_t k = 0; k < whole.size(); k++) std::cout << whole[k] << (k % m == m - 1 ? '\n' : ' ');
}

int main(int argc, char **argv) {
    int rank, status = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    try {
        run(rank); // its team ends before MPI does
    } catch (const trine::Error &e) {
        if (rank == 0) std::cerr << e.what() << '\n';
        status = 1;
    }
    MPI_Finalize();
    return status;
}
