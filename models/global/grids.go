package global

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
)

// Finer lets the body of a [ForAll] [Read] arrays that have ratio times the target's extents, give or take
// less than ratio. For the target's index i, Read gives the element ratio*i + offset. The offsets reach from 0 to
// ratio-1, and further by the array's shadows. Along an axis with the target's own extent, the ratio is 1.
func Finer[T runtime.Element](ratio int, arrays ...*runtime.Array[T]) Option {
	x := withArrays(finer, "Finer(%d)", inFiner, arrays...)
	x.number = ratio
	return x
}

// Coarser is the reverse of [Finer]. For the target's index i, Read gives the element (i + offset)/ratio, rounded
// down. The offsets reach as far as the array's shadows are wide.
func Coarser[T runtime.Element](ratio int, arrays ...*runtime.Array[T]) Option {
	x := withArrays(coarser, "Coarser(%d)", inCoarser, arrays...)
	x.number = ratio
	return x
}

const maxRatio = 1 << 20

func (m *member) checkGrid(target array) {
	fine, coarse, role := m.array().Layout(), target.Layout(), inFiner
	if m.use == coarser {
		fine, coarse, role = coarse, fine, inCoarser
	}
	if m.ratio < 1 || m.ratio > maxRatio {
		collective.Check(fmt.Errorf("the ratio for %s is %d; it must be from 1 to %d", role, m.ratio, maxRatio))
	}
	fits := fine.Axes() == coarse.Axes()
	for k := 0; fits && k < fine.Axes(); k++ {
		n, wanted := fine.Extent(k), coarse.Extent(k)
		fits = n == wanted || n/m.ratio == wanted || (n+m.ratio-1)/m.ratio == wanted
	}
	if !fits {
		collective.Check(fmt.Errorf("%s has shape %s and the target has %s; along each axis the coarser must have the finer's extent, or that divided by %d, rounded up or down",
			role, shapeOf(m.array()), shapeOf(target), m.ratio))
	}
}

// A scaling says what each rank reads of another grid.
type scaling struct {
	ratio perAxis
	reach [layout.MaxAxes]reach // without strides
	// windows has those cells, unless every rank has its own in its part and its shadows.
	windows *index.Windows
}

func floorDiv(i, n int) int {
	if n <= 2 { // the usual ratios, without a division
		return i >> (n - 1)
	}
	return (i - modulo(i, n)) / n
}

func newScaling(m *member, home, other *layout.Layout) *scaling {
	s, periodic := new(scaling), make([]bool, other.Axes())
	for k := range periodic {
		if s.ratio[k], periodic[k] = m.ratio, other.Periodic(k); home.Extent(k) == other.Extent(k) {
			s.ratio[k] = 1
		}
		if s.reach[k] = (reach{low: other.Shadow(k).Low, span: other.Shadow(k).Low + other.Shadow(k).High}); m.use == finer {
			s.reach[k].span += s.ratio[k] - 1
		}
	}
	boxes, idle, inPlace := make([][]index.Window, home.Ranks()), make([]bool, home.Ranks()), true
	for rank := range boxes {
		part, held := home.Part(rank), other.Part(rank)
		boxes[rank], idle[rank] = make([]index.Window, other.Axes()), part.Size() == 0
		for k := 0; k < other.Axes() && !idle[rank]; k++ {
			lo, hi, _ := part.Indices(k).Bounds()
			low, high, ratio := s.reach[k].low, s.reach[k].span-s.reach[k].low, s.ratio[k]
			read := index.Span{Lo: ratio*lo - low, Hi: ratio*(hi-1) + high + 1}
			if m.use == coarser {
				read = index.Span{Lo: floorDiv(lo-low, ratio), Hi: floorDiv(hi-1+high, ratio) + 1}
			}
			boxes[rank][k] = index.Window{Span: read, Core: read}
			lo, hi, contiguous := held.Indices(k).Bounds()
			inPlace = inPlace && contiguous && held.Size() > 0 && read.Lo >= lo-other.Shadow(k).Low && read.Hi <= hi+other.Shadow(k).High
		}
	}
	if !inPlace {
		s.windows = index.NewWindows(other.Shape(), periodic, boxes, idle)
	}
	return s
}

// A coarsening finds the elements of a coarser grid, which do not lie at equal steps.
type coarsening struct {
	ratio, stride perAxis
	origin        int // where the element with indices of 0 would lie
}

// bindGrid is bind for a finer or coarser grid. Collective.
func bindGrid[T runtime.Element](o *operation, w *loop, b *binding, m *member, a *dist.Array[T]) {
	home, l, mover := w.part.Layout(), a.Layout(), o.Team.Mover()
	topic := team.Topic{What: "scaling", A: home.ID(), B: l.ID(), I: m.ratio, J: int(m.use)}
	s := team.Remember(o.Team, topic, func() *scaling { return newScaling(m, home, l) })
	if s.windows == nil && dist.HasShadows(l) {
		a.MarkShadows(dist.Filled)
	}
	if a = collective.Fetch(o, a, l, collective.InRuns); o.isWritten(typedAs[T]{a}) {
		a = collective.Unaliased(o, a, a)
	}
	v := a.Peek()
	c := coarsening{ratio: s.ratio, origin: v.Origin()}
	var first perAxis
	if b.memory = unsafe.Pointer(unsafe.SliceData(v.Data())); s.windows != nil {
		move, box, cells := kernel.WindowMove{Layout: l, Windows: s.windows, Array: kernel.SideOf[T](v), Size: b.size}, s.windows.Box(o.Comm().Rank()), 1
		for _, k := range w.axes {
			first[k], c.stride[k], move.Window.Stride[k], cells = box[k].Lo, cells, cells*b.size, cells*box[k].Len()
		}
		window, _, err := shm.Borrow(cells * raw.Size[T]())
		o.Defer(func() { shm.Return(window) })
		o.Share(err)
		clear(window) // for the cells beyond the edges
		b.memory, c.origin = unsafe.Pointer(unsafe.SliceData(window)), 0
		move.Window.Base = b.memory
		collective.Check(hidden.Of(mover).FillWindows(move))
	} else {
		if dist.HasShadows(l) {
			collective.Check(redistribute.FillShadows(mover, *v, l))
		}
		for k := 0; k < l.Axes() && v.Size() > 0; k++ {
			first[k], _, _ = a.Part().Indices(k).Bounds()
			c.stride[k] = v.Stride(k)
		}
	}
	t := w.address(0)
	b.id, b.reach, w.copies = len(w.arrays)-1, s.reach, true
	for k := range w.axes {
		c.origin -= first[k] * c.stride[k]
		if m.use == finer {
			t.stride[k], b.reach[k].stride = c.ratio[k]*c.stride[k], c.stride[k]
			t.origin += w.own.First[k] * t.stride[k]
		}
	}
	if t.origin += c.origin; m.use == coarser {
		b.coarse = new(coarsening)
		*b.coarse = c
	}
}

// readCoarse is read for a coarser grid.
func (r *Run) readCoarse(b *binding, offsets []int) unsafe.Pointer {
	c, at, fine := b.coarse, b.coarse.origin, 0
	for k := range r.axes {
		i := r.own.First[k] + r.box.lo[k] + r.turns[k]*r.box.step[k]
		if len(offsets) > 0 {
			i += offsets[k]
		}
		if k == r.along {
			fine = i + r.at*r.box.step[k]
		} else {
			at += floorDiv(i, c.ratio[k]) * c.stride[k]
		}
	}
	if r.along < 0 {
		return unsafe.Add(b.memory, at*b.size)
	}
	if r.box.step[r.along] > 1 {
		return r.expand(b, at, fine, r.n)
	}
	// Several offsets often lead to one line, which is then expanded once, as far as any of them reaches.
	x, offset := &b.reach[r.along], 0
	if len(offsets) > 0 {
		offset = offsets[r.along]
	}
	i := slices.IndexFunc(r.expanded, func(e expansion) bool { return e.id == b.id && e.line == at })
	if i < 0 {
		i, r.expanded = len(r.expanded), append(r.expanded, expansion{b.id, at, r.expand(b, at, fine-offset-x.low, r.n+x.span)})
	}
	return unsafe.Add(r.expanded[i].first, (offset+x.low)*b.size)
}

// An expansion is a line of a coarser grid, with an element for each of the finer's.
type expansion struct {
	id, line int
	first    unsafe.Pointer
}

// expand returns a line's elements for n fine indices, from the first on at the run's steps.
func (r *Run) expand(b *binding, line, first, n int) unsafe.Pointer {
	to, ratio, step, stride := r.room(b, n), b.coarse.ratio[r.along], r.box.step[r.along], b.coarse.stride[r.along]
	// Every ratio-th of them lies a fixed distance on.
	for phase := range min(ratio, n) {
		from := unsafe.Add(b.memory, (line+floorDiv(first+phase*step, ratio)*stride)*b.size)
		copyStrided(b.size, floorDiv(n-phase+ratio-1, ratio), unsafe.Add(to, phase*b.size), ratio, from, step*stride)
	}
	return to
}
