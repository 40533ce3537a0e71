package calibrate

import (
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/mpi"
)

// window is how many messages a stream has in flight.
const window = 8

// planMessages times one pair of ranks, and then as many pairs as a host has. Together
// they give the max-rate model of contention.
func (c *calibration) planMessages() {
	first := c.hosts[0]
	if half := len(first) / 2; half > 0 {
		c.profile.WithinHost = c.planLink(first[:half], first[half:2*half], 2)
	}
	if len(c.hosts) > 1 {
		pairs := min(len(first), len(c.hosts[1]))
		c.profile.BetweenHosts = c.planLink(first[:pairs], c.hosts[1][:pairs], 1)
	}
}

// planLink pairs the ranks of two sides. senders is how many ranks of a pair are on the first host.
func (c *calibration) planLink(left, right []int, senders int) *machine.Link {
	counts := distinct(1, 1, len(left))
	link := &machine.Link{Loads: make([]machine.Contention, len(counts))}
	for i, pairs := range counts {
		members, load := slices.Concat(left[:pairs], right[:pairs]), &link.Loads[i]
		load.Senders = senders * pairs
		g := c.group(members)
		c.onMembers(g, func() {
			partner := members[(slices.Index(members, c.team.Rank())+pairs)%len(members)]
			p := &pair{comm: g.team.Comm(), partner: slices.Index(g.members, partner), in: make([]byte, c.messageBytes), out: make([]byte, c.messageBytes)}
			add := func(curve *fit.Curve, most int, parts float64, work func(bytes int)) {
				c.add(g, series{curve, append([]int{0}, geometricSizes(8, most, c.step)...), c.passes, parts, func(bytes int) (func(), int) {
					return func() { work(bytes) }, bytes
				}})
			}
			if pairs == 1 {
				add(&link.PingPong, c.messageBytes, 2, p.pingPong)
			}
			add(&load.Exchange, c.messageBytes, 1, func(bytes int) { p.exchange(1, bytes) })
			add(&load.Stream, c.messageBytes/window, window, func(bytes int) { p.exchange(window, bytes) })
		})
	}
	return link
}

// Each of a pair sends what it has just received, so the data really moves between caches.
type pair struct {
	comm     *mpi.Comm
	partner  int
	in, out  []byte
	requests []*mpi.Request
}

func (p *pair) pingPong(bytes int) {
	sendsFirst := p.comm.Rank() < p.partner
	if sendsFirst {
		collective.Check(mpi.Send(p.comm, p.in[:bytes], p.partner, 0))
	}
	collective.Must(mpi.Recv(p.comm, p.in[:bytes], p.partner, 0))
	if !sendsFirst {
		collective.Check(mpi.Send(p.comm, p.in[:bytes], p.partner, 0))
	}
}

// exchange works as a sparse matrix's halo does.
func (p *pair) exchange(messages, bytes int) {
	p.requests = p.requests[:0]
	for i := range messages {
		p.requests = append(p.requests, collective.Must(mpi.Irecv(p.comm, p.in[i*bytes:][:bytes], p.partner, 0)))
	}
	for i := range messages {
		p.requests = append(p.requests, collective.Must(mpi.Isend(p.comm, p.out[i*bytes:][:bytes], p.partner, 0)))
	}
	collective.Check(mpi.WaitAll(p.requests...))
	p.in, p.out = p.out, p.in
}

// planCollectives takes ranks as a job would, filling one host after another.
func (c *calibration) planCollectives() {
	order := slices.Concat(c.hosts...)
	counts := []int{len(c.hosts[0]), len(order)}
	for n := 2; n < len(order); n *= 4 {
		counts = append(counts, n)
	}
	counts = distinct(2, counts...)
	c.profile.Collectives = make([]machine.Collective, len(counts))
	for i, ranks := range counts {
		g, result := c.group(order[:ranks]), &c.profile.Collectives[i]
		result.Ranks = ranks
		c.onMembers(g, func() {
			comm, elements := g.team.Comm(), max(c.messageBytes/8, ranks)
			in, out := make([]float64, elements), make([]float64, elements)
			add := func(curve *fit.Curve, unit int, work func(n int) error) {
				c.add(g, series{curve, append([]int{8, 24}, geometricSizes(64, c.messageBytes, c.step*c.step)...), c.passes, 1, func(bytes int) (func(), int) {
					n := max(bytes/8/unit, 1) * unit
					return func() { collective.Check(work(n)) }, 8 * n
				}})
			}
			root := 0 // it changes, or broadcasts would overlap
			add(&result.Allreduce, 1, func(n int) error { return mpi.Allreduce(comm, in[:n], mpi.Sum) })
			add(&result.Bcast, 1, func(n int) error { root = (root + 1) % ranks; return mpi.Bcast(comm, in[:n], root) })
			add(&result.Allgather, ranks, func(n int) error { in, out = out, in; return mpi.Allgather(comm, out[:n/ranks], in[:n]) })
			add(&result.Alltoall, ranks, func(n int) error { in, out = out, in; return mpi.Alltoall(comm, out[:n], in[:n]) })
		})
	}
}
