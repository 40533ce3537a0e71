// Package park lets idle ranks sleep until rank 0 sends them a command. A blocking MPI call would spin.
package park

import (
	"time"

	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
)

const (
	tag = 0
	// longestSleep is how long a parked rank may take to notice a command.
	longestSleep = 20 * time.Millisecond
)

// Wake sends a command from rank 0 to the given ranks, which call [Wait]. Not collective.
func Wake(c *mpi.Comm, ranks []int, command int) error {
	var sends []*mpi.Request
	for _, rank := range ranks {
		r, err := mpi.Isend(c, []int{command}, rank, tag)
		if err != nil {
			return err
		}
		sends = append(sends, r)
	}
	return mpi.WaitAll(sends...)
}

// Wait sleeps until a command comes. Not collective.
func Wait(c *mpi.Comm) (command int, err error) {
	defer profile.Wait().End()
	received := make([]int, 1)
	r, err := mpi.Irecv(c, received, 0, tag)
	if err != nil {
		return 0, err
	}
	for pause := 50 * time.Microsecond; ; pause = min(pause+pause/4, longestSleep) {
		if done, err := r.Test(); done || err != nil {
			return received[0], err
		}
		time.Sleep(pause)
	}
}
