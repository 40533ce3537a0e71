package call

import (
	"fmt"
	"io"
	"time"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/redistribute"
)

// A logEntry is the start of a logged call.
type logEntry struct {
	w       io.Writer
	start   time.Time
	traffic redistribute.Traffic
}

func startLogEntry(t *team.Team) logEntry {
	if t.Calls().Log == nil {
		return logEntry{}
	}
	return logEntry{t.Calls().Log, time.Now(), t.Mover().Traffic()}
}

func (e logEntry) write(c *Call) error {
	if e.w == nil {
		return nil
	}
	now := c.team.Mover().Traffic()
	bytes := []int{now.Shared + now.Messages - e.traffic.Shared - e.traffic.Messages, now.Local - e.traffic.Local}
	err := mpi.Reduce(c.team.Comm(), bytes, mpi.Sum, 0)
	if err == nil && c.team.Comm().Rank() == 0 {
		// A log that cannot be written is no reason to fail a call that worked.
		_, _ = fmt.Fprintf(e.w, "%-12s %-6s  %10s moved between ranks  %10s within  %9.4f s\n",
			c.Name, c.Model, human.Bytes(bytes[0]), human.Bytes(bytes[1]), time.Since(e.start).Seconds())
	}
	return err
}
