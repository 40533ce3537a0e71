// Package workload describes a solve without running it in parallel: what each rank would
// hold and exchange, and how many iterations it would take. It needs no MPI.
package workload

import (
	"context"

	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/footprint"
	"github.com/trine-hpc/trine/internal/costs/machine"
)

// A Workload is a system for Jacobi PCG.
type Workload interface {
	Summary() Summary
	// Parts returns the parts of a job's ranks, or of a representative sample. It records
	// any extrapolation in the job.
	Parts(job *machine.Job) ([]machine.Part, error)
	// Iterations returns how many reach the tolerance. The range has no width if they were counted.
	Iterations(ctx context.Context, tolerance float64) (fit.Range, error)
}

// A Summary is the size of a system.
type Summary struct {
	Name          string
	Rows, Entries int
	Memory        footprint.Model
}

// addMessage adds a message of some elements, from a peer, to a rank's halo.
func addMessage(part *machine.Part, job *machine.Job, rank, peer, elements int) {
	traffic := &part.OffHost
	if rank/job.PerHost == peer/job.PerHost {
		traffic = &part.OnHost
	}
	traffic.Messages++
	traffic.Bytes += 8 * float64(elements)
}

// blockOf returns the rows in each part of HPF's BLOCK.
func blockOf(rows, ranks int) int { return (rows + ranks - 1) / ranks }
