package shm

import (
	"sync"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/trine-hpc/trine/internal/base/human"
)

// A Limit is the most memory that the ranks of a host can have between them.
type Limit struct {
	Bytes  int
	Cgroup bool // a scheduler or container has set it
}

func (l Limit) String() string {
	if l.Cgroup {
		return "the job's cgroup allows " + human.Bytes(l.Bytes) + " on its host"
	}
	return "its host has " + human.Bytes(l.Bytes)
}

// HostLimit returns the host's memory and swap, or the cgroup's limit if that is lower.
var HostLimit = sync.OnceValue(func() Limit {
	limit := Limit{Bytes: 1 << 62}
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) == nil {
		limit.Bytes = int(info.Totalram+info.Totalswap) * int(info.Unit)
	}
	if allowed, err := memlimit.FromCgroup(); err == nil && allowed < uint64(limit.Bytes) {
		return Limit{int(allowed), true}
	}
	return limit
})
