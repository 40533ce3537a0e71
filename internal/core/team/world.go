package team

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/mpi"
)

// Native code may know only MPI_COMM_WORLD, which a team need not match even if it has all
// the job's ranks: they may be in another order, or have been spawned.

// worldFacts are alike on all ranks of a team.
type worldFacts struct {
	reordered bool
	smallest  int // MPI_COMM_WORLD of any rank
}

// learnWorld is collective.
func learnWorld(c *mpi.Comm) (worldFacts, error) {
	const sameRank, worldSize = 0, 1
	least := []int{sameRank: 0, worldSize: mpibuild.WorldSize}
	if c.Rank() == mpi.World().Rank() {
		least[sameRank] = 1
	}
	err := mpi.Allreduce(c, least, mpi.Min)
	return worldFacts{reordered: least[sameRank] == 0, smallest: least[worldSize]}, err
}

// UnlikeWorld says how a team of all the job's ranks differs from MPI_COMM_WORLD, or returns "".
func (t *Team) UnlikeWorld() string {
	switch {
	case t.world.smallest < t.comm.Size():
		return "some were spawned"
	case t.world.reordered:
		return "in another order"
	}
	return ""
}

// CheckGrid refuses a grid of so many ranks if BLACS would end the job over it.
func (t *Team) CheckGrid(ranks int) error {
	if ranks > t.world.smallest {
		return fmt.Errorf("BLACS makes no grid larger than MPI_COMM_WORLD, which for some ranks of this job has %d where %d are needed, "+
			"as they were not all launched together; launch spare ranks instead of spawning", t.world.smallest, ranks)
	}
	return nil
}
