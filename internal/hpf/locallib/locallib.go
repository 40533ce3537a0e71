// Package locallib is HPF's local library: the routines by which Fortran and C
// ask where their part of an array lies in the whole.
//
// The routines are in the executable's dynamic symbol table, where a library loaded
// later finds them: the cgo exports always, and those in C through -rdynamic.
package locallib

import (
	"embed"
	"io/fs"
)

// In a directory of their own, since cgo would compile Fortran that it found here.
//
//go:embed sources
var sources embed.FS

// Sources returns trine_local.f90, which holds the module trine_local, and
// trine_local.h. Both only declare, so neither has an object to link.
func Sources() fs.FS {
	sub, err := fs.Sub(sources, "sources")
	if err != nil {
		panic(err) // only for a malformed name
	}
	return sub
}
