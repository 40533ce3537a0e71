mpifort solver.f -o solver -lscalapack-openmpi
