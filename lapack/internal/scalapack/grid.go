// Package scalapack is the raw binding to BLACS and ScaLAPACK. It finds a routine's
// name and workspace for each element type, and checks nothing else.
package scalapack

// #include "scalapack.h"
import "C"

import "github.com/trine-hpc/trine/mpi"

// A Grid is a BLACS context, or -1 on a rank outside the grid.
type Grid int

// NewGrid arranges ranks of c in row-major order; with none given, the first ones.
// Collective over c.
func NewGrid(c *mpi.Comm, rows, columns int, ranks ...int) Grid {
	byColumn, inside := make([]C.int, rows*columns), false
	for i := range byColumn {
		rank := i
		if ranks != nil {
			rank = ranks[i]
		}
		byColumn[i/columns+i%columns*rows], inside = C.int(rank), inside || rank == c.Rank()
	}
	if grid := C.trine_new_grid(C.int(c.Fortran()), &byColumn[0], C.int(rows), C.int(columns)); inside {
		return Grid(grid)
	}
	return -1
}

// Free releases the grid's communicators. Collective.
func (g Grid) Free() {
	if g >= 0 {
		C.Cblacs_gridexit(C.int(g))
	}
}
