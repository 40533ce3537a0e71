package team

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/watchdog"
	"github.com/trine-hpc/trine/mpi"
)

// job names the job to [fault.Watch]. Spawned ranks learn it from the older ones.
var job atomic.Uint64

// A member is what a rank tells the others of a new team.
type member struct {
	random, job, watchdog uint64
	host                  agree.Hash
	worldRank, worldSize  int
	inOtherTeams          bool
	checksOn, checksOff   bool // neither for a bad value, which is left to CheckSettings
}

// introduce counts t as open, and sets all that follows from its members. Collective.
func (t *Team) introduce() error {
	hostName, _ := os.Hostname() // Linux always has one
	enclosing, watchdogID := watchdog.Latest()
	checks, badValue := checkAsked()
	mine := member{
		random: rand.Uint64(), job: job.Load(), watchdog: watchdogID, host: agree.Of(hostName),
		worldRank: mpi.World().Rank(), worldSize: mpibuild.WorldSize, inOtherTeams: open.Add(1) > 1,
		checksOn: checks, checksOff: !checks && badValue == nil,
	}
	members, err := Allgather(t, mine)
	if err != nil {
		return err
	}
	t.tasking.id = agree.Hash(members[0].random)
	t.outermost, t.watchdog, t.smallestWorld = true, enclosing, mine.worldSize
	var jobID uint64
	for rank, m := range members {
		jobID = max(jobID, m.job)
		t.outermost = t.outermost && !m.inOtherTeams
		t.smallestWorld = min(t.smallestWorld, m.worldSize)
		t.reordered = t.reordered || m.worldRank != rank
		if m.watchdog != mine.watchdog {
			t.watchdog = nil
		}
		if m.host == mine.host {
			t.neighbours = append(t.neighbours, rank)
		}
	}
	job.CompareAndSwap(0, cmp.Or(jobID, members[0].random))
	fault.Watch(job.Load())

	// The checks communicate, so all ranks must make them or none.
	on := slices.IndexFunc(members, func(m member) bool { return m.checksOn })
	off := slices.IndexFunc(members, func(m member) bool { return m.checksOff })
	if on >= 0 && off >= 0 {
		return fmt.Errorf("%s is 1 on rank %d but not on rank %d; set it alike on all ranks, as trine run --check does", CheckVariable, on, off)
	}
	t.checking = on >= 0
	return nil
}

// Neighbours returns the team's ranks on this host, this one among them.
func (t *Team) Neighbours() []int { return t.neighbours }

// OnOneHost reports whether all the team's ranks share a host.
func (t *Team) OnOneHost() bool { return len(t.neighbours) == t.comm.Size() }

// Native code may know only MPI_COMM_WORLD, which a team need not match even if it has all
// the job's ranks: they may be in another order, or have been spawned.

// UnlikeWorld says how a team of all the job's ranks differs from MPI_COMM_WORLD, or returns "".
func (t *Team) UnlikeWorld() string {
	switch {
	case t.smallestWorld < t.comm.Size():
		return "some were spawned"
	case t.reordered:
		return "in another order"
	}
	return ""
}

// CheckGrid refuses a grid of so many ranks if BLACS would end the job over it.
func (t *Team) CheckGrid(ranks int) error {
	if ranks > t.smallestWorld {
		return fmt.Errorf("BLACS makes no grid larger than MPI_COMM_WORLD, which for some ranks of this job has %d where %d are needed, "+
			"as they were not all launched together; launch spare ranks instead of spawning", t.smallestWorld, ranks)
	}
	return nil
}
