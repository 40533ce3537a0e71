mpifort solver.f -o solver "$SCALAPACK"
