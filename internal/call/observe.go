package call

import (
	"fmt"
	"io"
	"time"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/redistribute"
)

// explain prices the argument from its plans, and tells the team's user. Collective.
func (s *Array[T]) explain(c *Call) error {
	m := team.Movement{Procedure: c.Name, Argument: s.Name, Moves: s.whyMoved != "", Reason: s.whyMoved}
	if !m.Moves {
		if m.Reason = "it is stored as the procedure needs"; s.shadowed && s.Intent.Read() {
			m.Reason += "; only its shadows are refreshed"
		} else if s.Intent == Accumulate {
			m.Reason += "; the deposits are collected in a temporary"
		}
		c.team.Calls().Explain(m)
		return nil
	}
	comm, given, declared := c.team.Comm(), s.actual.Layout(), s.Part.Layout()
	var moves [][2]*layout.Layout
	if s.movesIn() {
		moves = append(moves, [2]*layout.Layout{given, declared})
	}
	if s.Intent.Written() {
		moves = append(moves, [2]*layout.Layout{declared, given})
	}
	var kept, sent int
	for _, move := range moves {
		plan, err := redistribute.NewPlan(move[0], move[1], comm.Rank())
		if err != nil {
			return err
		}
		kept += plan.Kept()
		for _, n := range plan.Sends() {
			sent += n
		}
	}
	totals, largest := []int{kept + sent, sent}, []int{s.Part.StoredSize()}
	if err := mpi.Allreduce(comm, totals, mpi.Sum); err != nil {
		return err
	}
	if err := mpi.Allreduce(comm, largest, mpi.Max); err != nil {
		return err
	}
	size := raw.Size[T]()
	m.Bytes, m.Between, m.Temporary = totals[0]*size, totals[1]*size, largest[0]*size
	price := priceMoves(c.team, moves, size)
	if err := mpi.Bcast(comm, price, 0); err != nil {
		return err
	}
	m.Seconds, m.Extrapolated = price[0], price[1] != 0
	c.team.Calls().Explain(m)
	return nil
}

// priceMoves returns their predicted seconds, and then a number that is not zero if that is extrapolated.
// Both are zero if this rank has no machine profile.
func priceMoves(t *team.Team, moves [][2]*layout.Layout, size int) []float64 {
	price, profile := make([]float64, 2), t.Calls().Machine
	if profile == nil {
		return price
	}
	job := profile.Job(t.Comm().Size(), len(t.Neighbours()))
	for _, move := range moves {
		cost, err := redistribute.Price(move[0], move[1])
		if err != nil { // past the limits of pricing, a move still works
			return make([]float64, 2)
		}
		price[0] += job.Move(move[0], move[1], cost, size).Mid
	}
	price[1] = float64(job.Extrapolated)
	return price
}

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
