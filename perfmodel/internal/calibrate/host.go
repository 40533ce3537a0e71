package calibrate

import (
	"math"
	"math/bits"
	"syscall"
	"time"
	"unsafe"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// findHosts returns the ranks of each host, given the lowest on the caller's. Collective.
func findHosts(t *runtime.Team, host int) (hosts [][]int) {
	all, place := make([]int, t.Size()), map[int]int{}
	collective.Check(mpi.Allgather(t.Comm(), []int{host}, all))
	for rank, lowest := range all {
		if rank == lowest {
			place[rank], hosts = len(hosts), append(hosts, nil)
		}
		hosts[place[lowest]] = append(hosts[place[lowest]], rank)
	}
	return hosts
}

// oversubscribed reports whether the ranks of any host outnumber the processors that they
// may run on. Collective.
func oversubscribed(t *runtime.Team, host int) bool {
	mask := make([]uint64, 64)
	_, _, errno := syscall.RawSyscall(syscall.SYS_SCHED_GETAFFINITY, 0, uintptr(8*len(mask)), uintptr(unsafe.Pointer(&mask[0])))
	near := collective.Must(t.Comm().Split(host, 0))
	collective.Check(mpi.Allreduce(near, mask, mpi.Or))
	processors := 0
	for _, word := range mask {
		processors += bits.OnesCount64(word)
	}
	over := []bool{errno == 0 && near.Size() > processors}
	collective.Check(near.Free())
	collective.Check(mpi.Allreduce(t.Comm(), over, mpi.Or))
	return over[0]
}

// A processorShare notices what no count of ranks shows: other jobs, and quotas.
type processorShare struct{ held, passed time.Duration }

func (s *processorShare) during(work func()) {
	before, start := processorTime(), time.Now()
	work()
	s.held, s.passed = s.held+processorTime()-before, s.passed+time.Since(start)
}

func (s *processorShare) value() float64 {
	if s.held >= s.passed {
		return 1
	}
	return math.Round(100*s.held.Seconds()/s.passed.Seconds()) / 100
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // these arguments cannot fail
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
