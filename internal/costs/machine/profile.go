// Package machine holds what trine calibrate learns of a cluster, and prices messages,
// moves and iterations with it. It needs no MPI, and nothing in it is collective.
package machine

import (
	"fmt"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/costs/fit"
)

// A Profile is the stored form. Later releases must read its keys: see docs/prediction.md.
type Profile struct {
	Header
	Setting
	// A link is nil if the calibration had no such pair of ranks.
	WithinHost   *Link        `json:"within_host"`
	BetweenHosts *Link        `json:"between_hosts"`
	Collectives  []Collective `json:"collectives"` // by ascending ranks
	Occupancies  []Occupancy  `json:"crowds"`      // likewise, from 1
}

// A Setting is the circumstances of a calibration.
type Setting struct {
	Created      string `json:"created"`
	MPI          string `json:"mpi"`
	Ranks        int    `json:"ranks"`
	Hosts        int    `json:"hosts"`
	RanksPerHost int    `json:"ranks_per_host"` // on the first, where rates are measured
	// Oversubscribed says that some host had more ranks than processors for them.
	Oversubscribed bool `json:"oversubscribed"`
	// ProcessorShare is the fraction of the time that ranks had a processor while computing.
	ProcessorShare float64 `json:"processor_share"`
	SharedMemory   bool    `json:"shared_memory"`
	Quick          bool    `json:"quick"`
	Rounds         int     `json:"rounds"`
	Seconds        float64 `json:"seconds"`
}

// A Link is the path between two ranks.
type Link struct {
	PingPong fit.Curve    `json:"ping_pong"` // half a round trip
	Loads    []Contention `json:"loads"`     // by ascending senders
}

// A Contention is the time for a message each way, while that many of a host's ranks send.
type Contention struct {
	Senders  int       `json:"senders"`
	Exchange fit.Curve `json:"exchange"`
	Stream   fit.Curve `json:"stream"` // for each of several that are in flight together
}

// A Collective is the times of operations on that many ranks, by the bytes that one contributes.
type Collective struct {
	Ranks     int       `json:"ranks"`
	Allreduce fit.Curve `json:"allreduce"`
	Bcast     fit.Curve `json:"bcast"`
	Allgather fit.Curve `json:"allgather"` // by the bytes that one ends up with
	Alltoall  fit.Curve `json:"alltoall"`
}

// An Occupancy is the speed of a rank while that many ranks of its host do the same work.
type Occupancy struct {
	Ranks int   `json:"ranks"`
	Moves Moves `json:"moves"`
	// Conjugate gradients on rows of a fixed short length, a fixed long one, and varying ones.
	Narrow Solver `json:"narrow"`
	Wide   Solver `json:"wide"`
	Ragged Solver `json:"ragged"`
}

// Moves are the times of redistributions within a host, by the bytes of a rank's target.
type Moves struct {
	Copy      fit.Curve `json:"copy"` // nothing changes rank
	LongRuns  fit.Curve `json:"long_runs"`
	ShortRuns fit.Curve `json:"short_runs"`
	Elements  fit.Curve `json:"elements"`
	Reorder   fit.Curve `json:"reorder"` // the storage order changes too
}

// A Solver is the times of Jacobi PCG on one kind of matrix, without communication, by
// the [WorkingSet] of a rank.
type Solver struct {
	EntriesPerRow float64   `json:"entries_per_row"`
	Raggedness    float64   `json:"raggedness"` // the fraction of rows whose length differs from the previous row's
	Setup         fit.Curve `json:"setup"`
	Iteration     fit.Curve `json:"iteration"`
}

// A NamedCurve has labels for a plot or a message.
type NamedCurve struct {
	Group, Name string
	*fit.Curve
}

// Curves lists all curves of the profile. Those of a group belong in one plot.
func (p *Profile) Curves() (all []NamedCurve) {
	ranks := func(n int) string { return human.Count(n, "rank", "ranks") }
	link := func(group string, l *Link) {
		if l == nil {
			return
		}
		all = append(all, NamedCurve{group, "ping-pong", &l.PingPong})
		for i := range l.Loads {
			load, senders := &l.Loads[i], human.Count(l.Loads[i].Senders, "sender", "senders")
			all = append(all, NamedCurve{group, "exchange, " + senders, &load.Exchange}, NamedCurve{group, "stream, " + senders, &load.Stream})
		}
	}
	link("Messages within a host", p.WithinHost)
	link("Messages between hosts", p.BetweenHosts)
	for i := range p.Collectives {
		c := &p.Collectives[i]
		g := "Collectives on " + ranks(c.Ranks)
		all = append(all, NamedCurve{g, "allreduce", &c.Allreduce}, NamedCurve{g, "broadcast", &c.Bcast}, NamedCurve{g, "allgather", &c.Allgather}, NamedCurve{g, "all-to-all", &c.Alltoall})
	}
	for i := range p.Occupancies {
		c := &p.Occupancies[i]
		g, m := "Moves on "+ranks(c.Ranks)+" of a host", &c.Moves
		all = append(all, NamedCurve{g, "copy", &m.Copy}, NamedCurve{g, "long runs", &m.LongRuns}, NamedCurve{g, "short runs", &m.ShortRuns},
			NamedCurve{g, "single elements", &m.Elements}, NamedCurve{g, "change of order", &m.Reorder})
		g = "PCG with " + ranks(c.Ranks) + " of a host busy"
		all = append(all, NamedCurve{g, "iteration, narrow rows", &c.Narrow.Iteration}, NamedCurve{g, "iteration, wide rows", &c.Wide.Iteration},
			NamedCurve{g, "iteration, ragged rows", &c.Ragged.Iteration}, NamedCurve{g, "set-up, narrow rows", &c.Narrow.Setup},
			NamedCurve{g, "set-up, wide rows", &c.Wide.Setup}, NamedCurve{g, "set-up, ragged rows", &c.Ragged.Setup})
	}
	return all
}

// disturbed reports whether other work, or a quota, took the ranks' processors.
func (s *Setting) disturbed() bool { return s.ProcessorShare < 0.85 }

// Warnings says why the profile may mislead.
func (p *Profile) Warnings() (list []string) {
	if p.Oversubscribed {
		list = append(list, "a host was oversubscribed, with more ranks than processors, so times include waiting for one; calibrate with fewer ranks")
	} else if p.disturbed() {
		list = append(list, fmt.Sprintf("the ranks had their processors for only %.0f%% of the time; calibrate when the hosts are quiet", 100*p.ProcessorShare))
	}
	if p.Ranks == 1 {
		list = append(list, "one rank cannot measure messages, so their times will be assumed; calibrate with as many ranks as a host has cores")
	}
	if p.Quick {
		list = append(list, "a quick calibration covers only small sizes, roughly")
	}
	return list
}

// String returns the main figures, one to a line.
func (p *Profile) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s on %s, in %s and %.1f s\n", human.Count(p.Ranks, "rank", "ranks"),
		human.Count(p.Hosts, "host", "hosts"), human.Count(p.Rounds, "round", "rounds"), p.Seconds)
	for _, f := range p.Figures() {
		fmt.Fprintf(&b, "%-14s %s\n", f[0], f[1])
	}
	return b.String()
}

// Figures returns the main figures, each a label and a text.
func (p *Profile) Figures() (list [][2]string) {
	add := func(label, format string, values ...any) {
		list = append(list, [2]string{label, fmt.Sprintf(format, values...)})
	}
	link := func(label string, l *Link) {
		if l == nil {
			add(label, "not measured")
		} else {
			add(label, "latency %s, %s", human.Seconds(l.PingPong.At(0).Mid), rate(&l.PingPong))
		}
	}
	link("within a host", p.WithinHost)
	link("between hosts", p.BetweenHosts)
	if n := len(p.Collectives); n > 0 {
		add("allreduce", "%s on %d ranks", human.Seconds(p.Collectives[n-1].Allreduce.At(8).Mid), p.Collectives[n-1].Ranks)
	}
	c := &p.Occupancies[len(p.Occupancies)-1]
	add("copying", "%s, on each of %d", rate(&c.Moves.Copy), c.Ranks)
	add("PCG", "%s, on each of %d", rate(&c.Narrow.Iteration), c.Ranks)
	return list
}

func rate(c *fit.Curve) string {
	bytes := c.Largest()
	return fmt.Sprintf("%.3g GB/s at %s", bytes/c.At(bytes).Mid/1e9, human.Bytes(int(bytes)))
}
