// Package callbacks holds routines that take procedures, with the Go that trine bind writes for them, for its tests.
package callbacks

//go:generate go run github.com/trine-hpc/trine/cmd/trine bind callbacks.hpf --src native --fflags=-O0
