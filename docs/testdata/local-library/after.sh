trine call -n 4 number.hpf number --src number.f90 --shape a=3x2 --out a=a.mtx
diff <(tail -n 6 a.mtx) <(seq 6)
