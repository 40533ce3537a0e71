package main

// #include "private.h"
import "C"

import (
	"math/rand/v2"
	"slices"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/storage"
)

// The bounds of the caches.
const (
	maxGrids = 16
	maxMoves = 32 // for each grid
)

// A request is one rank's arguments to p?gemr2d.
type request struct {
	process  identity
	size     [2]int32
	matrices [2]matrixArgs // of A and B
	shapes   [2][2]int32   // of their grids
}

// An identity tells this process from all others, in any communicator.
type identity [4]uint32

var thisProcess = identity{rand.Uint32(), rand.Uint32(), rand.Uint32(), rand.Uint32()}

// A gridTeam is the team of a context's processes. It is found by their identities, never by
// the context's number, and so serves later contexts of the same processes too.
type gridTeam struct {
	*hostTeam
	processes []identity
	permanent bool          // never evicted
	moves     []*matrixMove // oldest first
}

// A matrixMove holds the layouts that one set of all ranks' requests describes.
type matrixMove struct {
	requests []request
	a, b     submatrix
}

// A submatrix is a layout, and where this rank's part of it lies in the caller's matrix.
type submatrix struct {
	layout    *layout.Layout
	columns   layout.Part // the local ones that it touches, at their full leading dimension
	skip      int         // the elements before those
	row, rows int         // within them
}

// The mutex guards only the list: BLACS itself allows one thread at a time.
var grids struct {
	sync.Mutex
	open []*gridTeam // least recently used first
}

// findGridTeam returns the team of c's ranks. Collective.
func findGridTeam(c *mpi.Comm, requests []request) *gridTeam {
	grids.Lock()
	defer grids.Unlock()
	i := slices.IndexFunc(grids.open, func(g *gridTeam) bool {
		return slices.EqualFunc(g.processes, requests, func(p identity, r request) bool { return p == r.process })
	})
	// Each rank evicts by itself, so others may have lost a team that this one has.
	kept := []bool{i >= 0}
	collective.Check(mpi.Allreduce(c, kept, mpi.And))
	if kept[0] {
		g := grids.open[i]
		grids.open = append(slices.Delete(grids.open, i, i+1), g)
		return g
	}
	// Closing a process's first team waits for its other ranks, so that one stays.
	g := &gridTeam{hostTeam: join(c), permanent: len(grids.open) == 0}
	for _, r := range requests {
		g.processes = append(g.processes, r.process)
	}
	if i < 0 && len(grids.open) == maxGrids {
		i = slices.IndexFunc(grids.open, func(g *gridTeam) bool { return !g.permanent })
	}
	if i >= 0 {
		collective.Check(grids.open[i].public().Close())
		grids.open = slices.Delete(grids.open, i, i+1)
	}
	grids.open = append(grids.open, g)
	return g
}

func (g *gridTeam) moveFor(requests []request) *matrixMove {
	for _, move := range slices.Backward(g.moves) {
		if slices.Equal(move.requests, requests) {
			return move
		}
	}
	for rank, r := range requests {
		if first := requests[0].size; r.size != first {
			refuse(mismatch, "M and N are %d and %d on rank 0, but %d and %d on rank %d", first[0], first[1], r.size[0], r.size[1], rank)
		}
	}
	matrix := func(k int, role string) submatrix {
		var shape [2]int
		matrices := make([]matrixArgs, len(requests))
		for rank, r := range requests {
			if matrices[rank] = r.matrices[k]; matrices[rank].inGrid() {
				shape = [2]int{int(r.shapes[k][0]), int(r.shapes[k][1])}
			}
		}
		return locate(checkMatrix(role, matrices, shape), &matrices[g.rank()], g.rank())
	}
	move := &matrixMove{requests, matrix(0, "A"), matrix(1, "B")}
	if len(g.moves) == maxMoves {
		g.moves = slices.Delete(g.moves, 0, 1)
	}
	g.moves = append(g.moves, move)
	return move
}

func locate(m blockCyclic, s *matrixArgs, rank int) submatrix {
	part := m.layout.Part(rank)
	if part.Size() == 0 {
		return submatrix{layout: m.layout}
	}
	return submatrix{
		layout:  m.layout,
		columns: collective.Must(layout.New(layout.Serial, 1, int(s.leading), part.Indices(1).Len())).Part(0),
		skip:    s.countLocal(1, int(s.start[1])-1, m.grid[1]) * int(s.leading),
		row:     s.countLocal(0, int(s.start[0])-1, m.grid[0]),
		rows:    part.Indices(0).Len(),
	}
}

func viewOf[T storage.Element](m *submatrix, matrix unsafe.Pointer) storage.View[T] {
	if m.rows == 0 {
		return storage.View[T]{}
	}
	needPointer((*T)(matrix), "a matrix")
	elements := elementsAt[T](unsafe.Add(matrix, m.skip*raw.Size[T]()), m.columns.Size())
	return collective.Must(storage.WrapPart(elements, m.columns)).Slice(0, m.row, m.row+m.rows, 1)
}

func moveMatrix[T storage.Element](g *gridTeam, move *matrixMove, a, b *C.trine_matrix) {
	src, dst := viewOf[T](&move.a, a.data), viewOf[T](&move.b, b.data)
	if raw.Overlap(dst.Data(), src.Data()) {
		// Programs move blocks within one matrix.
		saved := borrow[T](move.a.layout.Part(g.rank()))
		defer dist.Return(saved)
		collective.Check(storage.Copy(saved, src))
		src = saved
	}
	collective.Check(redistribute.Copy(g.team.Mover(), dst, move.b.layout, src, move.a.layout))
}

//export trine_private_gemr2d
func trine_private_gemr2d(name *C.const_char, comm, element, m, n C.int, a, b *C.trine_matrix) {
	failed := runExported(C.GoString(name), func() {
		c := hostComm(comm)
		mine := request{process: thisProcess, size: [2]int32{int32(m), int32(n)}}
		for k, x := range []*C.trine_matrix{a, b} {
			s := &mine.matrices[k]
			if *s = readMatrixArgs(x.descriptor, x.row, x.column); s.inGrid() {
				s.start, s.size = [2]int32{int32(x.i), int32(x.j)}, mine.size
				mine.shapes[k] = [2]int32{int32(x.rows), int32(x.columns)}
			}
		}
		requests := gatherAll(c, mine)
		g := findGridTeam(c, requests)
		elementTypes[element].gemr2d(g, g.moveFor(requests), a, b)
	})
	if failed != C.TRINE_SUCCESS {
		fault.Abort(1, C.GoString(C.trine_error())) // the routine has no INFO
	}
}
