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

// A rank that has waited too long tells rank 0, which asks all where they are, reports, and
// ends the job. If rank 0 is deaf, another does the asking. MPI's errors are ignored
// throughout: the rank then counts as one that did not answer.
const (
	tagAlarm = iota
	tagQuestion
	tagAnswer
)

const patience = 3 * time.Second // for a message

// attend deals with any message of another rank's watchdog. It does not return if there is one.
func attend(c *mpi.Comm, limit, stuck time.Duration) {
	s, found, _ := mpi.Iprobe[byte](c, mpi.AnySource, tagQuestion)
	if found {
		text, _ := json.Marshal(locate(stuck)) // strings and numbers cannot fail
		r, _ := mpi.Isend(c, text, s.Source, tagAnswer)
		// The job is about to end, unless the one who asked has died.
		await(5*patience, func() bool {
			if r != nil {
				_, _ = r.Test()
			}
			return false
		})
		inquire(c, limit, stuck, 1)
	}
	if _, found, _ = mpi.Iprobe[byte](c, mpi.AnySource, tagAlarm); found {
		inquire(c, limit, stuck, 1)
	}
}

// raise ends the job. There may be no circle to ask.
func raise(c *mpi.Comm, limit, stuck time.Duration) {
	if c == nil {
		// Every rank that is stuck speaks for itself, before any ends the job.
		fmt.Fprintf(os.Stderr, "trine: rank %d %s%v %s\n", mpi.World().Rank(), heartbeat.Outlasted, limit, locate(stuck).Where)
		time.Sleep(time.Second)
		fault.End(heartbeat.OutlastedStatus, "")
	}
	if c.Rank() != 0 {
		_, _ = mpi.Isend[byte](c, nil, 0, tagAlarm)
		// The lowest rank that is stuck gives up first, and the others then hear from it.
		await(patience+2*patience*time.Duration(c.Rank())/time.Duration(c.Size()), func() bool { attend(c, limit, stuck); return false })
	}
	inquire(c, limit, stuck, min(c.Rank(), 1)+1)
}

// inquire waits for the answers of all but a few ranks: this one, and rank 0 if it has proved deaf.
func inquire(c *mpi.Comm, limit, stuck time.Duration, few int) {
	answers, missing := make([]answer, c.Size()), c.Size()-few
	for rank := range answers {
		if rank != c.Rank() {
			_, _ = mpi.Isend[byte](c, nil, rank, tagQuestion)
		}
	}
	answers[c.Rank()] = locate(stuck)
	await(patience, func() bool {
		for missing > 0 {
			s, found, _ := mpi.Iprobe[byte](c, mpi.AnySource, tagAnswer)
			if !found {
				return false
			}
			text := make([]byte, s.Count)
			_, _ = mpi.Recv(c, text, s.Source, tagAnswer)
			_ = json.Unmarshal(text, &answers[s.Source])
			missing--
		}
		return true
	})
	fault.End(heartbeat.OutlastedStatus, report(limit, answers))
}

func await(limit time.Duration, done func() bool) {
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
		if native := fault.Whereabouts(); native != "" {
			where = native + ", " + where
		}
	}
	return answer{where, stuck}
}
