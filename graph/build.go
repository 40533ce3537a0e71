package graph

import (
	"fmt"
	"math/bits"
	"sync"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

// A source is this rank's edges, between indices.
type source struct {
	edges int
	edge  func(k int) (from, to int, weight float64)
	id    func(index int) int64 // of an end of one of them; it may be slow
}

// distribute lays out the vertices, if the host has room for them and for this rank's edges. Collective.
func (g *Graph) distribute(vertices, edges int, s settings) {
	if vertices > maxVertices {
		collective.Check(errTooManyVertices)
	}
	g.number, g.directed = g.team.NextArray(), !s.undirected
	g.layout = collective.Must(layout.New(layout.Dist(layout.Cyclic(1)), g.ranks(), vertices))

	const vertexBytes, arcBytes = 96, 8 // the least, while building
	arcs := float64(g.sum(edges)[0]) * float64(1+oneIf(s.undirected))
	hostShare := float64(len(g.team.Neighbours())) / float64(g.ranks())
	need := (float64(vertices)*vertexBytes + arcs*arcBytes) * hostShare
	var err error
	if limit := shm.HostLimit(); need > float64(limit.Bytes) {
		err = fmt.Errorf("%s and their edges need at least %s, but %v; use more hosts",
			human.Count(vertices, "vertex", "vertices"), human.Bytes(int(min(need, 1<<62))), limit)
	}
	collective.Check(g.team.Share(err))

	const wordBits = 6 // each rank has whole words of a bitmap
	most, t := (vertices+g.ranks()-1)/g.ranks(), g.techniques
	g.router = shuffle.NewRouter(g.team.Exchange(), shuffle.Settings{
		Shift: max(bits.Len(uint(max(most-1, 0))), wordBits),
		Group: t.GroupSize, Workers: team.Threads(), LockFree: t.LockFree, Pipeline: t.Pipeline,
	})
	g.ids = allocate[int64](g.layout.Part(g.rank()).Size())
}

// allocate returns zeros, in huge pages if they are many, since graph algorithms access memory at random.
func allocate[T any](n int) []T {
	const worthwhile = 1 << 20
	if bytes := n * raw.Size[T](); bytes >= worthwhile {
		if memory, err := shm.Huge(bytes); err == nil {
			return raw.Cast[T](memory)[:n:n]
		}
	}
	return make([]T, n)
}

// storeEdges sends all ranks' edges to their vertices, and stores them. Collective.
func (g *Graph) storeEdges(src source, s settings) {
	bar := progress.Start("building the graph", 4)
	defer bar.Close()
	out, in := g.countArcs(src, s)
	g.assignSlots(out, in)
	bar.Add(1)
	if g.weighted {
		builder[float64]{g, bar, func(w float64) float64 { return w }}.store(src, out, in)
	} else {
		builder[struct{}]{g, bar, func(float64) (none struct{}) { return }}.store(src, out, in)
	}
	g.router.Messages, g.router.Records = 0, 0
}

// edgeChecks is what the workers of one rank find in its edges.
type edgeChecks struct {
	sync.Mutex
	weighted      bool
	bad, negative int // the first such edge
}

// countArcs checks the edges, and counts the arcs out of and into each position, with duplicates. Collective.
func (g *Graph) countArcs(src source, s settings) (out, in []int) {
	out = allocate[int](len(g.ids))
	in = out
	if g.directed {
		in = allocate[int](len(g.ids))
	}
	found, vertices := edgeChecks{bad: src.edges, negative: src.edges}, uint(g.Vertices())
	// An item is one end of an edge, and its value says which.
	shuffle.New[uint8](g.router).Run(2*src.edges, func(r shuffle.Records[uint8], lo int) (n int) {
		weighted, bad, negative := false, src.edges, src.edges
		for item := lo; item < lo+r.Len(); {
			k := item / 2
			from, to, weight := src.edge(k)
			if s.unweighted {
				weight = 1
			}
			usable := uint(from) < vertices && uint(to) < vertices && finite(weight)
			weighted = weighted || weight != 1
			if !usable {
				bad = min(bad, k)
			} else if weight < 0 {
				negative = min(negative, k)
			}
			for ends := [2]int{from, to}; item < min(2*k+2, lo+r.Len()); item++ {
				if usable {
					r.To[n], r.Values[n] = g.address(ends[item&1]), uint8(item&1)
					n++
				}
			}
		}
		found.Lock()
		defer found.Unlock()
		found.weighted, found.bad, found.negative = found.weighted || weighted, min(found.bad, bad), min(found.negative, negative)
		return n
	}, func(r shuffle.Records[uint8]) {
		counts := [2][]int{out, in}
		for k, position := range r.To {
			counts[r.Values[k]&1][position]++
		}
	})
	collective.Check(g.firstEdgeError(src, found.bad))
	if negative := g.firstEdgeError(src, found.negative); g.negative == nil {
		g.negative = negative
	}
	g.weighted = g.sum(oneIf(found.weighted))[0] > 0
	return out, in
}

// firstEdgeError returns what is wrong with edge k of the lowest rank that has such an edge. Collective.
func (g *Graph) firstEdgeError(src source, k int) error {
	var problem error
	if k < src.edges {
		if from, to, weight := src.edge(k); min(from, to) < 0 || max(from, to) >= g.Vertices() {
			problem = fmt.Errorf("the edge from %d to %d has an end that is not among the vertices 0 to %d", from, to, g.Vertices()-1)
		} else {
			problem = fmt.Errorf("the edge from %d to %d has the weight %v", src.id(from), src.id(to), weight)
		}
	}
	_, err := teamfile.FirstFault(g.team, 0, problem)
	return err
}

// A builder stores arcs with weights of type W, which is float64 or empty.
type builder[W any] struct {
	*Graph
	bar   *progress.Bar
	weigh func(float64) W
}

func (b builder[W]) store(src source, out, in []int) {
	incoming := b.sendToTargets(src, in)
	b.bar.Add(1)
	// Sorting by slot first puts the sources of highest degree at the start of each row.
	rankBits := bits.Len(uint(b.ranks() - 1))
	incoming.compact(b.router.Workers, func(address uint32) uint32 {
		rank, slot := b.router.Split(address)
		return slot<<rankBits | uint32(rank)
	})
	loops := 0
	b.bestSource = allocate[uint32](len(b.ids))
	for slot := range b.bestSource {
		row := incoming.row(slot)
		for k, a := range row {
			row[k].other = b.router.Address(int(a.other&(1<<rankBits-1)), a.other>>rankBits)
			loops += oneIf(row[k].other == b.router.Address(b.rank(), uint32(slot)))
		}
		if len(row) > 0 {
			b.bestSource[slot] = row[0].other
		}
	}
	sums := b.sum(len(incoming.arcs), loops, src.edges)
	b.arcs, b.edges = sums[0], sums[0]
	if !b.directed {
		b.edges = (sums[0] + sums[1]) / 2
	}
	b.duplicates = sums[2] - b.edges
	b.bar.Add(1)

	b.fromHubs = b.transpose(incoming).rows()
	b.bar.Add(1)
	b.classify(b.returnToSources(incoming, out))
	b.sources = incoming.unweightedRows()
	b.countDegrees()
}

// arcsPerRound is how many arcs a rank sends before it forwards those that it has received. Tests shrink it.
var arcsPerRound = 1 << 20

// sendToTargets brings each arc to its target, by way of its source, which adds its slot. Collective.
func (b builder[W]) sendToTargets(src source, in []int) *table[W] {
	incoming := newTable[W](len(b.ids), func(slot int) int { return in[b.positions[slot]] })
	// An item is an arc. An undirected edge is two, and the lowest bit of the item says which.
	x, undirected := shuffle.New[arc[W]](b.router), oneIf(!b.directed)
	items := []int{src.edges << undirected}
	mine := items[0]
	collective.Check(mpi.Allreduce(b.team.Comm(), items, mpi.Max))
	var atSources shuffle.Records[arc[W]]
	for first := 0; first < items[0]; first += arcsPerRound {
		atSources.Resize(0)
		x.Run(min(max(mine-first, 0), arcsPerRound), func(r shuffle.Records[arc[W]], lo int) int {
			var ends [2]uint32
			var weight W
			for i := range r.To {
				item := first + lo + i
				if i == 0 || item&undirected == 0 {
					from, to, w := src.edge(item >> undirected)
					ends, weight = [2]uint32{b.address(from), b.address(to)}, b.weigh(w)
				}
				tail := item & undirected & 1
				r.To[i], r.Values[i] = ends[tail], arc[W]{weight, ends[tail^1]}
			}
			return r.Len()
		}, func(r shuffle.Records[arc[W]]) { atSources.Append(r) })
		x.Run(atSources.Len(), func(r shuffle.Records[arc[W]], lo int) int {
			here := b.router.Address(b.rank(), 0)
			for i, a := range atSources.Values[lo:][:r.Len()] {
				r.To[i], r.Values[i] = a.other, arc[W]{a.weight, here | b.slots[atSources.To[lo+i]]}
			}
			return r.Len()
		}, func(r shuffle.Records[arc[W]]) {
			for i, position := range r.To {
				r.To[i] = b.slots[position]
			}
			incoming.add(r)
		})
		b.team.Beat()
	}
	return incoming
}

// transpose returns the arcs that come from broadcasting hubs, by hub.
func (b builder[W]) transpose(incoming *table[W]) *table[W] {
	counts := allocate[int](len(b.hubs.ids))
	for _, a := range incoming.arcs {
		if hub, ok := b.broadcaster(a.other); ok {
			counts[hub]++
		}
	}
	t := newTable[W](len(counts), func(hub int) int { return counts[hub] })
	for slot := range b.ids {
		for _, a := range incoming.row(slot) {
			if hub, ok := b.broadcaster(a.other); ok {
				t.put(hub, arc[W]{a.weight, uint32(slot)})
			}
		}
	}
	return t
}

// returnToSources brings the other arcs to their sources, with the addresses of their targets' slots. Collective.
func (b builder[W]) returnToSources(incoming *table[W], out []int) *table[W] {
	hubs := int(b.hubs.ranges[b.rank()].broadcastEnd)
	outgoing := newTable[W](len(b.ids), func(slot int) int { return oneIf(slot >= hubs) * out[b.positions[slot]] })
	shuffle.New[arc[W]](b.router).Run(len(incoming.arcs), func(r shuffle.Records[arc[W]], lo int) (n int) {
		slot := rowAt(incoming.starts, lo)
		for i, a := range incoming.arcs[lo:][:r.Len()] {
			for lo+i >= incoming.starts[slot+1] {
				slot++
			}
			if _, hub := b.broadcaster(a.other); !hub {
				r.To[n], r.Values[n] = a.other, arc[W]{a.weight, b.router.Address(b.rank(), uint32(slot))}
				n++
			}
		}
		return n
	}, func(r shuffle.Records[arc[W]]) { outgoing.add(r) })
	outgoing.compact(b.router.Workers, nil)
	return outgoing
}

// classify separates the arcs that lead to collecting hubs from the plain ones.
func (b builder[W]) classify(outgoing *table[W]) {
	toHubs := newTable[W](len(b.ids), func(slot int) (n int) {
		for _, a := range outgoing.row(slot) {
			_, hub := b.mirror(a.other)
			n += oneIf(hub)
		}
		return n
	})
	plain := newTable[W](len(b.ids), func(slot int) int { return len(outgoing.row(slot)) - len(toHubs.row(slot)) })
	for slot := range b.ids {
		for _, a := range outgoing.row(slot) {
			if mirror, hub := b.mirror(a.other); hub {
				toHubs.put(uint32(slot), arc[W]{a.weight, mirror})
			} else {
				plain.put(uint32(slot), a)
			}
		}
	}
	b.toHubs, b.plain = toHubs.rows(), plain.rows()
}

// countDegrees counts the arcs that leave each vertex, after duplicates are merged. Collective.
func (g *Graph) countDegrees() {
	hubDegrees := make([]uint32, len(g.hubs.ids))
	for hub := range hubDegrees {
		hubDegrees[hub] = uint32(g.fromHubs.length(uint32(hub)))
	}
	collective.Check(mpi.Allreduce(g.team.Comm(), hubDegrees, mpi.Sum))
	g.degrees = allocate[uint32](len(g.ids))
	for slot := range uint32(len(g.ids)) {
		g.degrees[slot] = uint32(g.toHubs.length(slot) + g.plain.length(slot))
	}
	mine := g.hubs.ranges[g.rank()]
	copy(g.degrees, hubDegrees[mine.broadcastBefore:][:mine.broadcastEnd])
}
