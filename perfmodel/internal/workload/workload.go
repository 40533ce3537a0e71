// Package workload describes a solve without running it in parallel: what each rank would
// hold and exchange, and how many iterations it would take. It needs no MPI.
package workload

import (
	"context"

	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
)

// A Workload is a system for Jacobi PCG.
type Workload interface {
	Summary() Summary
	// Shares returns the parts of a job's ranks, or of some that stand for them all. It adds
	// its doubts to the job's.
	Shares(job *machine.Job) ([]machine.Share, error)
	// Iterations returns how many reach the tolerance. The range has no width if they were counted.
	Iterations(ctx context.Context, tolerance float64) (fit.Range, error)
}

// A Summary is the size of a system.
type Summary struct {
	Name          string
	Rows, Entries int
	// What a rank holds beside the solver's own, while it assembles and solves.
	FixedBytes float64
	// The triplets that are assembled into each entry.
	Triplets float64
}

// Memory returns the bytes that a rank holds during the solve, and at most while it assembles.
func (s Summary) Memory(part machine.Share) (solve, peak float64) {
	const (
		row     = 76 // a start, the preconditioner, x, b and six work vectors
		ghost   = 36 // its index and value, and as much for the element that is sent back
		triplet = 40 // as given, and again sorted by row
	)
	matrix := s.FixedBytes + 12*part.Entries + ghost*part.Ghosts()
	solve = matrix + row*part.Rows
	return solve, max(solve, matrix+12*part.Rows+triplet*s.Triplets*part.Entries)
}

// note counts a message of so many elements from a peer.
func note(s *machine.Share, job *machine.Job, rank, peer, elements int) {
	t := &s.Far
	if rank/job.PerHost == peer/job.PerHost {
		t = &s.Near
	}
	t.Messages, t.Bytes = t.Messages+1, t.Bytes+8*float64(elements)
}

// blockOf returns the rows in each part of HPF's BLOCK.
func blockOf(rows, ranks int) int { return (rows + ranks - 1) / ranks }
