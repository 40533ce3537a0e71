//go:build !mpich

package mpiio

// #cgo pkg-config: ompi-c
import "C"
