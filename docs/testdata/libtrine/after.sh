mpirun -n 4 ./relinked | grep 'moved 7'
PKG_CONFIG_PATH=$HOME/.local/lib/pkgconfig
mpicc fragment.c $(pkg-config --cflags --libs trine) -o in-c
mpirun -n 2 ./in-c
mpifort fragment.f90 $(pkg-config --cflags --libs trine) -o in-fortran
mpirun -n 2 ./in-fortran
