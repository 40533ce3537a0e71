package elastic

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"time"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// An order is what rank 0 wakes the others for.
type order int

const (
	spawn order = iota
	move
	run
	end
)

const (
	// longestNap is how long a parked rank may take to notice an order.
	longestNap = 20 * time.Millisecond
	// spawnTime is how long spawned ranks may take to reach [Main].
	spawnTime = 2 * time.Minute
)

// announce sends an order from rank 0 to all but those who know it. On other ranks
// it does nothing.
func (j *job) announce(o order, knowing []int) {
	if j.pool.Rank() != 0 {
		return
	}
	var sends []*mpi.Request
	for rank := 1; rank < j.pool.Size(); rank++ {
		if !slices.Contains(knowing, rank) {
			r, err := mpi.Isend(j.pool.Comm(), []int{int(o)}, rank, 0)
			must(err)
			sends = append(sends, r)
		}
	}
	must(mpi.WaitAll(sends...))
}

// await sleeps until an order comes. A blocking receive would spin.
func (j *job) await() order {
	defer profile.Wait().End()
	o := make([]int, 1)
	r, err := mpi.Irecv(j.pool.Comm(), o, 0, 0)
	must(err)
	for nap := 50 * time.Microsecond; ; nap = min(nap+nap/4, longestNap) {
		done, err := r.Test()
		if must(err); done {
			return order(o[0])
		}
		time.Sleep(nap)
	}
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
	must(j.pool.Close())
	j.pool, err = runtime.Join(mpi.World()) // as the newcomers do in runtime.Main
	must(err)
	return nil
}

// prepareForSpawning makes the settings that Open MPI reads only at its start.
// The user's own win.
func prepareForSpawning() {
	// It decides from the launch whether ranks may spin, but more may come to share their cores.
	setDefault("OMPI_MCA_mpi_yield_when_idle", "1")
	// Spawned ranks are reached by TCP over IPv4, which shuns the loopback interface unless told.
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
