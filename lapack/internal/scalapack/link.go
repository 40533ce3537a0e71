package scalapack

// Debian's scalapack-mpich.pc would pull in Open MPI, so the library is named directly.
// MKL's parts do not name each other, so the linker must keep them all.

// #cgo !sitempi,!mpich pkg-config: ompi-c
// #cgo !sitempi,mpich pkg-config: mpich
// #cgo !sitescalapack,!mkl,!sitempi,!mpich LDFLAGS: -lscalapack-openmpi
// #cgo !sitescalapack,!mkl,!sitempi,mpich LDFLAGS: -lscalapack-mpich
// #cgo !sitescalapack,!mkl,sitempi LDFLAGS: -lscalapack
// #cgo mkl LDFLAGS: -Wl,--no-as-needed -lmkl_scalapack_lp64 -lmkl_gf_lp64 -lmkl_sequential -lmkl_core
// #cgo mkl,!mpich LDFLAGS: -lmkl_blacs_openmpi_lp64
// #cgo mkl,mpich LDFLAGS: -lmkl_blacs_intelmpi_lp64
import "C"
