// Package modern is Fortran as people write it today, bound by trine bind, for the tests of each kind of argument.
package modern

//go:generate go run github.com/trine-hpc/trine/cmd/trine bind modern.hpf --src code --fflags=-O0
