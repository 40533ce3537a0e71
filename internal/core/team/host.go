package team

import (
	"os"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/mpi"
)

// Neighbours returns the team's ranks on this host, this one among them.
func (t *Team) Neighbours() []int { return t.neighbours }

// OnOneHost reports whether all the team's ranks share a host.
func (t *Team) OnOneHost() bool { return len(t.neighbours) == t.comm.Size() }

// findNeighbours is collective, and much cheaper than a split by host.
func findNeighbours(c *mpi.Comm) (ranks []int, err error) {
	name, _ := os.Hostname() // Linux always has one
	hosts := make([]agree.Hash, c.Size())
	err = mpi.Allgather(c, []agree.Hash{agree.Of(name)}, hosts)
	for rank, host := range hosts {
		if host == hosts[c.Rank()] {
			ranks = append(ranks, rank)
		}
	}
	return ranks, err
}
