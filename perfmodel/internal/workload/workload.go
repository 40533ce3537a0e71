// Package workload describes a solve without running it in parallel: what each rank would
// hold and exchange, and how many iterations it would take. It needs no MPI.
package workload

import (
	"context"

	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/footprint"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/internal/mesh"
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

// A pattern is the columns of each row.
type pattern = mesh.Graph

// divide returns each rank's part of a pattern, given the owner of each row.
func divide(p pattern, owner []int32, job *machine.Job) []machine.Part {
	parts, rows := make([]machine.Part, job.Ranks), mesh.Members(job.Ranks, owner)
	wantedBy := make([]int32, p.Len()) // the latest rank to have it as a ghost, from 1
	shadows, peers := make([]int, job.Ranks), []int32{}
	for rank := range int32(job.Ranks) {
		s, length := &parts[rank], -1
		for _, i := range rows.At(int(rank)) {
			row := p.Neighbours(int(i))
			s.Rows++
			s.Entries += float64(len(row))
			if length >= 0 && len(row) != length {
				s.Ragged++
			}
			length = len(row)
			for _, j := range row {
				if peer := owner[j]; peer != rank && wantedBy[j] != rank+1 {
					wantedBy[j] = rank + 1
					shadows[peer]++
					if shadows[peer] == 1 {
						peers = append(peers, peer)
					}
				}
			}
		}
		for _, peer := range peers {
			addMessage(s, job, int(rank), int(peer), shadows[peer])
			shadows[peer] = 0
		}
		peers = peers[:0]
	}
	return parts
}
