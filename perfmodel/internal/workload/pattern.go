package workload

import (
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/internal/mesh"
)

// A pattern is the columns of each row.
type pattern = mesh.Graph

// divide returns each rank's share of a pattern, given the owner of each row.
func divide(p pattern, owner []int32, job *machine.Job) []machine.Share {
	// Rows are chained by owner, in ascending order.
	first, next := make([]int32, job.Ranks), make([]int32, p.Len())
	for rank := range first {
		first[rank] = -1
	}
	for i := len(next) - 1; i >= 0; i-- {
		next[i], first[owner[i]] = first[owner[i]], int32(i)
	}
	shares := make([]machine.Share, job.Ranks)
	wantedBy := make([]int32, p.Len()) // the latest rank to have it as a ghost, from 1
	ghosts, peers := make([]int, job.Ranks), []int32{}
	for rank := range int32(job.Ranks) {
		s, length := &shares[rank], -1
		for i := first[rank]; i >= 0; i = next[i] {
			row := p.Neighbours(int(i))
			if s.Rows, s.Entries = s.Rows+1, s.Entries+float64(len(row)); length >= 0 && len(row) != length {
				s.Ragged++
			}
			length = len(row)
			for _, j := range row {
				if peer := owner[j]; peer != rank && wantedBy[j] != rank+1 {
					if wantedBy[j], ghosts[peer] = rank+1, ghosts[peer]+1; ghosts[peer] == 1 {
						peers = append(peers, peer)
					}
				}
			}
		}
		for _, peer := range peers {
			note(s, job, int(rank), int(peer), ghosts[peer])
			ghosts[peer] = 0
		}
		peers = peers[:0]
	}
	return shares
}
