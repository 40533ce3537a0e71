package extrinsic

import (
	"fmt"
	"io"
	"time"

	"github.com/trine-hpc/trine/internal/agree"
	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/internal/team"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
)

// Log makes rank 0 write a line to w for each call on t that succeeds: the
// procedure, its model, the bytes that moved between ranks and that were copied
// within them, summed over the team, and the time. A nil w ends that.
//
// Collective: w is nil on all ranks or on none.
func Log(t *runtime.Team, w io.Writer) error {
	inner, state := (*team.Team)(t), "on"
	if w == nil {
		state = "off"
	}
	return inner.Do("extrinsic.Log", agree.Of(state), nil, func() string { return state }, func() error {
		inner.SetLog(w)
		return nil
	})
}

// An entry is the start of a logged call.
type entry struct {
	w       io.Writer
	start   time.Time
	traffic redistribute.Traffic
}

func startEntry(t *team.Team) entry {
	if t.Log() == nil {
		return entry{}
	}
	return entry{t.Log(), time.Now(), t.Mover().Traffic()}
}

func (e entry) write(c *call) error {
	if e.w == nil {
		return nil
	}
	now := c.team.Mover().Traffic()
	bytes := []int{now.Shared + now.Messages - e.traffic.Shared - e.traffic.Messages, now.Local - e.traffic.Local}
	err := mpi.Reduce(c.team.Comm(), bytes, mpi.Sum, 0)
	if err == nil && c.team.Comm().Rank() == 0 {
		// A log that cannot be written is no reason to fail a call that worked.
		_, _ = fmt.Fprintf(e.w, "%-12s %-6s  %10s moved between ranks  %10s within  %9.4f s\n",
			c.proc.name, c.proc.model, human.Bytes(bytes[0]), human.Bytes(bytes[1]), time.Since(e.start).Seconds())
	}
	return err
}
