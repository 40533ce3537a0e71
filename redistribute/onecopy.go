package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/memory/kernel"
)

// Ranks that vote in shared memory publish their views with the vote, and so can
// move an array with no message at all.

// published is what a rank's note holds.
type published struct{ src, dst offer }

func publishedIn(note *agree.Note) *published { return &raw.Cast[published](note[:])[0] }

// publish puts a move's views in the note of the next vote.
func (m *Mover) publish(x *move) {
	if note := m.voter.Draft(); note != nil {
		*publishedIn(note) = published{offerOf(x.src), offerOf(x.dst)}
	}
}

// source returns the view that a rank published, with no base if it cannot be mapped.
func (m *Mover) source(x *move, rank int) kernel.Side {
	if rank == m.comm.Rank() {
		return x.src
	}
	return publishedIn(m.voter.Note(rank)).src.side()
}

func (m *Mover) target(x *move, rank int) kernel.Side {
	if rank == m.comm.Rank() {
		return x.dst
	}
	return publishedIn(m.voter.Note(rank)).dst.side()
}

// pull has each rank fill its target from the sources published at the last vote, or help to
// fill those of its copy group. It reports whether all could. Collective.
func (m *Mover) pull(x *move, together *copyGroup) bool {
	arriving := elements(x.plan.receives) * x.size
	kept, mapped := elements(x.plan.local)*x.size, true
	fill := func(work []kernel.Transfer, rank int, p *Plan) []kernel.Transfer {
		dst := m.target(x, rank)
		for _, list := range [][]transfer{p.local, p.receives} {
			for i := range list {
				src := m.source(x, list[i].peer)
				work, mapped = append(work, kernel.Transfer{Box: list[i].box(), Src: src, Dst: dst}), mapped && src.Base != nil && dst.Base != nil
			}
		}
		return work
	}
	if together != nil && !slices.ContainsFunc(together.ranks, func(rank int) bool { return publishedIn(m.voter.Note(rank)).dst.address.Key == 0 }) {
		targets := make([][]kernel.Transfer, len(together.ranks))
		for k, rank := range together.ranks {
			targets[k] = fill(nil, rank, together.plans[k])
		}
		if mapped {
			together.copy(&m.copier, x.size, targets)
		}
	} else {
		if m.work = fill(m.work[:0], m.comm.Rank(), x.plan); mapped {
			m.copier.Copy(x.size, kept+arriving >= kernel.StreamBytes, m.work)
		}
		clear(m.work) // or it would keep the arrays alive
	}
	// This also keeps each source unchanged until all have read it.
	if !m.voter.All(mapped) {
		return false
	}
	m.traffic.Local += kept
	m.traffic.Shared += arriving
	return true
}

// Reach lets work that moves an array as it goes use the ranks' parts where they lie. Given this rank's part, it sets sides to those
// of some ranks, and reports whether all could map theirs. If so, all call [internals.Leave] before the parts are used otherwise. Collective.
func (m internals) Reach(own kernel.Side, ranks []int, sides []kernel.Side) bool {
	if m.voter.Draft() == nil {
		return false
	}
	x, mapped := move{src: own}, true
	m.publish(&x)
	m.voter.All(true)
	for i, rank := range ranks {
		sides[i] = m.source(&x, rank)
		mapped = mapped && sides[i].Base != nil
	}
	return m.voter.All(mapped)
}

// Leave waits until all ranks have finished with the parts that they reached. Collective.
func (m internals) Leave() { m.voter.All(true) }
