// Capi is libtrine, the library for C, C++ and Fortran. The Makefile here builds
// it, and trine.h says what each function does and which are collective.
package main

// #cgo !sitempi,!mpich pkg-config: ompi-c
// #cgo !sitempi,mpich pkg-config: mpich
// #cgo LDFLAGS: -lm
import "C"

func main() {}
