trine call -n 4 smooth.hpf smooth --src routines.f90 --arg u=examples/files/plate.mtx --json | grep '"change":1'
