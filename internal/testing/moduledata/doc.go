// Package moduledata is module variables, COMMON blocks and components, bound by trine bind, for the tests of their accessors.
package moduledata

//go:generate go run github.com/trine-hpc/trine/cmd/trine bind data.hpf --src code --fflags "-O0 -fcheck=all"
