//go:build !mpich

package scalapack

// #cgo pkg-config: ompi-c
// #cgo !sitescalapack LDFLAGS: -lscalapack-openmpi
import "C"
