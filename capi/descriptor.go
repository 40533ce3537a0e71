package main

// #include "private.h"
import "C"

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

// A descriptor is ScaLAPACK's. Its pairs are for rows and columns.
type descriptor struct {
	kind, context       int32
	shape, block, first [2]int32
	leading             int32
}

// A matrixArgs is one rank's description of a block-cyclic matrix, or of a submatrix.
type matrixArgs struct {
	descriptor
	position [2]int32 // in the grid; negative outside it, and then the rest is zero
	start    [2]int32 // of the submatrix, from 1
	size     [2]int32
}

func (s *matrixArgs) inGrid() bool { return s.position[0] >= 0 }

func readMatrixArgs(d *C.const_int, row, column C.int) matrixArgs {
	if row < 0 || column < 0 {
		return matrixArgs{position: [2]int32{-1, -1}}
	}
	needPointer(d, "the descriptor")
	s := matrixArgs{descriptor: *(*descriptor)(unsafe.Pointer(d)), position: [2]int32{int32(row), int32(column)}}
	s.context = 0 // its number differs from rank to rank, and is used again
	return s
}

// gatherAll returns each rank's record, which is made of 32-bit integers. Collective.
func gatherAll[T any](c *mpi.Comm, mine T) []T {
	all := make([]T, c.Size())
	collective.Check(mpi.Allgather(c, raw.Cast[int32]([]T{mine}), raw.Cast[int32](all)))
	return all
}

// countLocal counts how many of the first n indices along an axis this rank holds, as NUMROC does.
func (s *matrixArgs) countLocal(axis, n, processors int) int {
	block := int(s.block[axis])
	distance := (int(s.position[axis]-s.first[axis]) + processors) % processors
	cycle := block * processors
	return n/cycle*block + min(max(n%cycle-distance*block, 0), block)
}

// A blockCyclic is a submatrix that all its ranks have described alike.
type blockCyclic struct {
	layout *layout.Layout
	grid   [2]int
}

// checkMatrix checks every rank's description, so all ranks stop alike. A grid of 0 by 0 is
// taken from the positions.
func checkMatrix(role string, matrices []matrixArgs, grid [2]int) blockCyclic {
	var reference *matrixArgs
	members, known := 0, grid[0] > 0
	for rank := range matrices {
		if s := &matrices[rank]; s.inGrid() {
			if members++; reference == nil {
				reference = s
			}
			if !known {
				grid = [2]int{max(grid[0], int(s.position[0])+1), max(grid[1], int(s.position[1])+1)}
			}
		}
	}
	if reference == nil {
		refuse(badArgument, "no rank is in the grid of %s", role)
	}
	if members != grid[0]*grid[1] {
		refuse(badArgument, "the grid of %s is %dx%d, but %d of the calling ranks are in it", role, grid[0], grid[1], members)
	}
	ranks, taken := make([]int, members), make([]bool, members)
	for rank := range matrices {
		s := &matrices[rank]
		if !s.inGrid() {
			continue
		}
		s.check(role, rank, grid)
		if s.block != reference.block || s.first != reference.first || s.start != reference.start || s.size != reference.size {
			refuse(mismatch, "rank %d differs from an earlier one on the size, blocks or first row or column of %s", rank, role)
		}
		// The grid is rotated so that the submatrix starts on its first processor.
		cell := 0
		for k, p := range grid {
			owner := (int(s.first[k]) + int((s.start[k]-1)/s.block[k])) % p
			cell = cell*p + (int(s.position[k])-owner+p)%p
		}
		if taken[cell] {
			refuse(badArgument, "ranks %d and %d have the same position in the grid of %s", ranks[cell], rank, role)
		}
		ranks[cell], taken[cell] = rank, true
	}
	return blockCyclic{reference.layout(grid, ranks, len(matrices)), grid}
}

// axisNames are ScaLAPACK's, for messages.
var axisNames = [2]struct{ extent, first, lines string }{{"M", "RSRC", "rows"}, {"N", "CSRC", "columns"}}

func (s *matrixArgs) check(role string, rank int, grid [2]int) {
	for k, names := range axisNames {
		letter, lines := names.extent, names.lines
		switch last := int(s.start[k]) + int(s.size[k]) - 1; {
		case s.block[k] < 1:
			refuse(badArgument, "%sB of %s is %d; it must be at least 1", letter, role, s.block[k])
		case s.first[k] < 0 || int(s.first[k]) >= grid[k] || int(s.position[k]) >= grid[k]:
			refuse(badArgument, "%s of %s is %d, but its grid has %d %s", names.first, role, s.first[k], grid[k], lines)
		case s.size[k] < 0:
			refuse(badArgument, "%s is %d; it cannot be negative", letter, s.size[k])
		case s.start[k] < 1 || last > int(s.shape[k]):
			refuse(badArgument, "%s has %d %s, so it lacks those from %d to %d", role, s.shape[k], lines, s.start[k], last)
		}
	}
	if rows := s.countLocal(0, int(s.shape[0]), grid[0]); int(s.leading) < rows {
		refuse(badArgument, "LLD of %s is %d on rank %d, which holds %d rows", role, s.leading, rank, rows)
	}
}

func (s *matrixArgs) layout(grid [2]int, ranks []int, size int) *layout.Layout {
	var formats [2]layout.Format
	var skip, shape [2]int
	for k := range formats {
		formats[k], shape[k] = layout.Block, int(s.size[k])
		if grid[k] > 1 {
			formats[k], skip[k] = layout.Cyclic(int(s.block[k])), int((s.start[k]-1)%s.block[k])
		}
	}
	m := layout.Dist(formats[:]...).Onto(grid[:]...).On(ranks...)
	if skip != [2]int{} {
		m = layout.Align(m, []int{skip[0] + shape[0], skip[1] + shape[1]}, layout.Follow(0, 1, skip[0]), layout.Follow(1, 1, skip[1]))
	}
	return collective.Must(layout.New(m, size, shape[:]...))
}

//export trine_layout_from_descriptor
func trine_layout_from_descriptor(team C.trine_team, d *C.const_int, row, column C.int, out *C.trine_layout) C.int {
	return collectively("trine_layout_from_descriptor", team, func(c *call) func() {
		needPointer(out, "the result")
		s := readMatrixArgs(d, row, column)
		if s.inGrid() && s.kind != 1 {
			refuse(badArgument, "the descriptor's type is %d; only 1, a dense matrix, is known", s.kind)
		}
		s.start, s.size = [2]int32{1, 1}, s.shape
		return func() {
			matrix := checkMatrix("the matrix", gatherAll(c.team.Comm(), s), [2]int{})
			*out = layouts.add(&teamLayout{c.hostTeam, matrix.layout, int(s.leading)})
		}
	})
}
