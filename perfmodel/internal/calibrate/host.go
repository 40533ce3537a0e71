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
	all, index := make([]int, t.Size()), map[int]int{}
	collective.Check(mpi.Allgather(t.Comm(), []int{host}, all))
	for rank, lowest := range all {
		if rank == lowest {
			index[rank], hosts = len(hosts), append(hosts, nil)
		}
		hosts[index[lowest]] = append(hosts[index[lowest]], rank)
	}
	return hosts
}

// oversubscribed reports whether the ranks of any host outnumber the processors that they
// may run on. Collective.
func oversubscribed(t *runtime.Team, host int) bool {
	mask := make([]uint64, 64)
	_, _, errno := syscall.RawSyscall(syscall.SYS_SCHED_GETAFFINITY, 0, uintptr(8*len(mask)), uintptr(unsafe.Pointer(&mask[0])))
	onHost := collective.Must(t.Comm().Split(host, 0))
	collective.Check(mpi.Allreduce(onHost, mask, mpi.Or))
	processors := 0
	for _, word := range mask {
		processors += bits.OnesCount64(word)
	}
	over := []bool{errno == 0 && onHost.Size() > processors}
	collective.Check(onHost.Free())
	collective.Check(mpi.Allreduce(t.Comm(), over, mpi.Or))
	return over[0]
}

// A cpuUsage compares processor time with wall time, which reveals other jobs and CPU quotas.
type cpuUsage struct{ cpu, wall time.Duration }

func (s *cpuUsage) during(work func()) {
	before, start := processorTime(), time.Now()
	work()
	s.cpu, s.wall = s.cpu+processorTime()-before, s.wall+time.Since(start)
}

func (s *cpuUsage) value() float64 {
	if s.cpu >= s.wall {
		return 1
	}
	return math.Round(100*s.cpu.Seconds()/s.wall.Seconds()) / 100
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // these arguments cannot fail
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
