package workload

import (
	"slices"

	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/internal/mesh"
)

// A pattern is the columns of each row.
type pattern = mesh.Graph

// divide returns each rank's part of a pattern, given the owner of each row.
func divide(p pattern, owner []int32, job *machine.Job) []machine.Part {
	// Each rank has a linked list of its rows, in ascending order.
	first, next := slices.Repeat([]int32{-1}, job.Ranks), make([]int32, p.Len())
	for i := len(next) - 1; i >= 0; i-- {
		next[i], first[owner[i]] = first[owner[i]], int32(i)
	}
	parts := make([]machine.Part, job.Ranks)
	wantedBy := make([]int32, p.Len()) // the latest rank to have it as a ghost, from 1
	ghosts, peers := make([]int, job.Ranks), []int32{}
	for rank := range int32(job.Ranks) {
		s, length := &parts[rank], -1
		for i := first[rank]; i >= 0; i = next[i] {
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
					ghosts[peer]++
					if ghosts[peer] == 1 {
						peers = append(peers, peer)
					}
				}
			}
		}
		for _, peer := range peers {
			addMessage(s, job, int(rank), int(peer), ghosts[peer])
			ghosts[peer] = 0
		}
		peers = peers[:0]
	}
	return parts
}
