package elastic

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"time"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/park"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A command is what rank 0 wakes the others for.
type command int

const (
	spawn command = iota
	move
	run
	end
)

// spawnTime is how long spawned ranks may take to reach [Main].
const spawnTime = 2 * time.Minute

// announce sends a command from rank 0 to all ranks but those given. On other ranks it does nothing.
func (j *job) announce(c command, except []int) {
	if j.pool.Rank() != 0 {
		return
	}
	var ranks []int
	for rank := 1; rank < j.pool.Size(); rank++ {
		if !slices.Contains(except, rank) {
			ranks = append(ranks, rank)
		}
	}
	abortOn(park.Wake(j.pool.Comm(), ranks, int(c)))
}

// nextCommand is decided by rank 0, for which the others wait.
func (j *job) nextCommand(failure error) command {
	if j.pool.Rank() != 0 {
		c, err := park.Wait(j.pool.Comm())
		abortOn(err)
		return command(c)
	}
	if failure == nil && j.nextMembers != nil {
		return run
	}
	return end
}

// spawn adds rank 0's number of parked ranks to the pool. Collective over the pool.
func (j *job) spawn(n int) error {
	if j.pool.Rank() == 0 {
		defer time.AfterFunc(spawnTime, func() {
			fault.Abort(1, fmt.Sprintf("spawned ranks did not reach elastic.Main within %v; start the job with spare ranks instead", spawnTime))
		}).Stop()
	}
	err := mpi.Spawn(n)
	if errors.Is(err, errors.ErrUnsupported) {
		return err
	} else if err != nil {
		fault.Abort(1, fmt.Sprintf("the launcher failed to spawn ranks (%v); start the job with spare ranks instead", err))
	}
	abortOn(j.pool.Close())
	j.pool, err = runtime.Join(mpi.World()) // as the newcomers do in runtime.Main
	abortOn(err)
	return nil
}

// prepareForSpawning makes the settings that Open MPI reads only at its start.
// The user's own win.
func prepareForSpawning() {
	// It decides from the launch whether ranks may spin, but more may come to share their cores.
	setDefault("OMPI_MCA_mpi_yield_when_idle", "1")
	// Spawned ranks are reached by TCP over IPv4, which avoids the loopback interface unless told.
	addresses, err := net.InterfaceAddrs()
	if err == nil && !slices.ContainsFunc(addresses, func(a net.Addr) bool {
		n, ok := a.(*net.IPNet)
		return ok && n.IP.To4() != nil && !n.IP.IsLoopback()
	}) {
		setDefault("OMPI_MCA_btl_tcp_if_include", "lo")
	}
}

func setDefault(name, value string) {
	if _, set := os.LookupEnv(name); !set {
		_ = os.Setenv(name, value) // fails only for a malformed name
	}
}
