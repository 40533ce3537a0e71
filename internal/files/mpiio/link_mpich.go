//go:build mpich

package mpiio

// #cgo pkg-config: mpich
import "C"
