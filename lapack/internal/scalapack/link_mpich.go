//go:build mpich

package scalapack

// Debian's scalapack-mpich.pc would pull in Open MPI, so the library is named directly.

// #cgo pkg-config: mpich
// #cgo !sitescalapack LDFLAGS: -lscalapack-mpich
import "C"
