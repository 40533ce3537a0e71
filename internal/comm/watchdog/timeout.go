package watchdog

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/trine-hpc/trine/internal/base/callsite"
	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/mpi"
)

// A timer measures how long a pulse has stayed in one operation.
type timer struct {
	pulse *heartbeat.Pulse
	last  heartbeat.Reading
	stuck time.Duration
}

func (t *timer) update(slept time.Duration) (stuck time.Duration) {
	if now := t.pulse.Read(); now == t.last && now.Busy() {
		t.stuck += slept
	} else {
		t.last, t.stuck = now, 0
	}
	return t.stuck
}

// Time applies TRINE_TIMEOUT to a pulse's operations, and to MPI's calls, until stop is called. Not collective.
func Time(p *heartbeat.Pulse) (stop func()) {
	if timeout() == 0 {
		return func() {}
	}
	t := &timer{pulse: p}
	watched.Lock()
	defer watched.Unlock()
	watched.timers = append(watched.timers, t)
	wake()
	return func() {
		watched.Lock()
		defer watched.Unlock()
		watched.timers = without(watched.timers, t)
	}
}

// checkTimeout does not return if this rank has been stuck for too long, or hears that another has.
func checkTimeout(slept time.Duration, mpiCalls *timer) {
	stuck := mpiCalls.update(slept)
	for _, t := range watched.timers {
		stuck = max(stuck, t.update(slept))
	}
	for _, g := range watched.groups {
		if g.timed {
			g.handleAlarm(stuck)
		}
	}
	if limit := timeout(); limit == 0 || stuck < limit {
		return
	}
	if g := latest(); g != nil && g.timed {
		g.raiseAlarm(stuck)
	}
	// With no group to ask, every rank that is stuck reports itself, before any ends the job.
	fmt.Fprintf(os.Stderr, "trine: rank %d %s%v %s\n", mpi.World().Rank(), heartbeat.TimeoutPhrase, timeout(), locate(stuck).Where)
	time.Sleep(time.Second)
	fault.End(heartbeat.TimeoutStatus, "")
}

// A rank that has waited too long sends an alarm to rank 0, which asks all where they are, reports,
// and ends the job. If rank 0 does not respond, another does the asking. MPI's errors are ignored
// throughout: the rank then counts as one that did not answer.

const replyTime = 3 * time.Second // that a rank has to respond to a message

// raiseAlarm ends the job.
func (g *Group) raiseAlarm(stuck time.Duration) {
	c := g.comm
	if c.Rank() == 0 {
		g.reportTimeout(stuck, c.Size()-1)
	}
	_, _ = mpi.Isend[byte](c, nil, 0, tagAlarm)
	// The lowest rank that is stuck gives up on rank 0 first, and the others then hear from it.
	stagger := 2 * replyTime * time.Duration(c.Rank()) / time.Duration(c.Size())
	pollUntil(replyTime+stagger, func() bool {
		g.handleAlarm(stuck)
		return false
	})
	g.reportTimeout(stuck, c.Size()-2)
}

// handleAlarm does not return if there is an alarm or a question from another rank.
func (g *Group) handleAlarm(stuck time.Duration) {
	c := g.comm
	if s, found, _ := mpi.Iprobe[byte](c, mpi.AnySource, tagQuestion); found {
		r, _ := mpi.Isend(c, locate(stuck).encoded(), s.Source, tagAnswer)
		// The job is about to end, unless the rank that asked has died.
		pollUntil(5*replyTime, func() bool {
			if r != nil {
				_, _ = r.Test()
			}
			return false
		})
		g.reportTimeout(stuck, c.Size()-1)
	}
	if _, found, _ := mpi.Iprobe[byte](c, mpi.AnySource, tagAlarm); found {
		g.reportTimeout(stuck, c.Size()-1)
	}
}

// reportTimeout asks all other ranks where they are, waits for the answers that it expects, and ends the job.
func (g *Group) reportTimeout(stuck time.Duration, expected int) {
	c := g.comm
	for rank := range c.Size() {
		if rank != c.Rank() {
			_, _ = mpi.Isend[byte](c, nil, rank, tagQuestion)
		}
	}
	fault.End(heartbeat.TimeoutStatus, timeoutReport(timeout(), g.collect(tagAnswer, expected, stuck)))
}

// collect returns this rank's answer, and those of the expected ones that come in time.
func (g *Group) collect(tag, expected int, stuck time.Duration) []answer {
	c := g.comm
	answers := make([]answer, c.Size())
	pollUntil(replyTime, func() bool {
		for ; expected > 0; expected-- {
			s, found, _ := mpi.Iprobe[byte](c, mpi.AnySource, tag)
			if !found {
				return false
			}
			text := make([]byte, s.Count)
			_, _ = mpi.Recv(c, text, s.Source, tag)
			_ = json.Unmarshal(text, &answers[s.Source])
		}
		return true
	})
	// Last, since the signal that finds a native call's line can end a sleep, and so let the others move on.
	answers[c.Rank()] = locate(stuck)
	return answers
}

// noteHang has rank 0 print where all ranks are. They all call it after the same round.
func (g *Group) noteHang(idle time.Duration) {
	if c := g.comm; c.Rank() == 0 {
		fmt.Fprintln(os.Stderr, "trine:", hangReport(idle, g.collect(tagPlace, c.Size()-1, 0)))
	} else if r, err := mpi.Isend(c, locate(0).encoded(), 0, tagPlace); err == nil {
		pollUntil(replyTime, func() bool { done, err := r.Test(); return done || err != nil })
	}
}

func pollUntil(limit time.Duration, done func() bool) {
	for start := time.Now(); !done() && time.Since(start) < limit; {
		time.Sleep(tick / 10)
	}
}

// locate says where this rank is.
func locate(stuck time.Duration) answer {
	p, procedure := callsite.Busiest(), fault.Procedure()
	inMPI := strings.HasPrefix(p.Operation, "mpi.") || strings.HasPrefix(p.Operation, "Comm.") || strings.HasPrefix(p.Operation, "Request.")
	where := "in its own code"
	switch {
	case procedure != "" && inMPI:
		where = fmt.Sprintf("in %s, in procedure %s", p.Operation, procedure)
	case procedure != "":
		where = "in procedure " + procedure
	case p.Operation != "":
		where = "in " + p.Operation
	}
	if p.File != "" {
		where += " at " + p.Source()
	}
	if procedure != "" && !inMPI {
		if native := fault.NativeLocation(); native != "" {
			where = native + ", " + where
		}
	}
	return answer{where, stuck}
}
