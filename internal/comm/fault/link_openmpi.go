//go:build !mpich

package fault

// #cgo pkg-config: ompi-c
import "C"
