mv quadrature.f90 fortran # Go takes no Fortran beside its own files
trine bind minimise.hpf --src fortran/minimise.f90 | grep Minimise
