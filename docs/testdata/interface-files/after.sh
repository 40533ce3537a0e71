trine call -n 4 smooth.hpf smooth --src routines.f90 --arg u=examples/files/plate.mtx --json | grep '"change":1'
mkdir fortran
mv routines.f90 fortran
trine bind minimise.hpf --src fortran/routines.f90 | grep Minimise
