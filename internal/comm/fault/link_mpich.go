//go:build mpich

package fault

// #cgo pkg-config: mpich
import "C"
