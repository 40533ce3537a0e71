package index

import (
	"slices"
	"sort"
)

// A Place locates one shared index: its position among the shared indices, and
// its local positions in the source and the target. It also serves as a step.
type Place struct{ Pos, Src, Dst int }

func (p Place) plus(n int, step Place) Place {
	return Place{p.Pos + n*step.Pos, p.Src + n*step.Src, p.Dst + n*step.Dst}
}

var unit = Place{1, 1, 1}

// A Repeat is Count copies of something, Step apart.
type Repeat struct {
	Count int
	Step  Place
}

var once = Repeat{Count: 1}

// A Block is a run of Len indices, consecutive on both sides, repeated by
// Inner, and all of that repeated by Outer.
type Block struct {
	Place
	Len          int
	Inner, Outer Repeat
}

// A group is a run repeated at equal steps.
type group struct {
	Place
	len int
	Repeat
}

func (g group) end() int { return g.Pos + g.len*g.Count }

// An Overlap pairs the local positions of the indices that two sets share, in
// ascending order. It stores one period of the pattern.
type Overlap struct {
	groups []group
	period Place
	total  int
}

// Run returns the overlap that pairs n positions from src with n from dst.
func Run(src, dst, n int) *Overlap {
	o := new(Overlap)
	o.add(src, dst, n, once)
	o.total = n
	return o
}

// Intersect returns the overlap of src and dst, or nil if they share nothing.
func Intersect(src, dst Set) *Overlap {
	var o, rest Overlap
	if !o.intersect(&src, &dst, &rest) {
		return nil
	}
	return &Overlap{o.groups, o.period, o.total}
}

// intersect overwrites o, and reports whether the sets share anything. It reuses
// the memory of o and of rest.
func (o *Overlap) intersect(source, target *Set, rest *Overlap) bool {
	lo, hi := max(source.lo, target.lo), min(source.end, target.end)
	if lo >= hi {
		return false
	}
	o.groups = o.groups[:0]
	if o.atOnce(source, target, lo, hi) {
		return true
	}
	src, dst := *source, *target
	o.period = Place{}
	period := commonPeriod(src, dst, hi-lo)
	o.scan(src, dst, lo, lo+period)
	if o.period.Pos == 0 {
		return false
	}
	o.period.Src = src.Below(lo+period) - src.Below(lo)
	o.period.Dst = dst.Below(lo+period) - dst.Below(lo)
	if o.total = o.period.Pos; period < hi-lo {
		rest.groups, rest.period = rest.groups[:0], Place{}
		rest.scan(src, dst, lo, lo+(hi-lo)%period)
		o.total = (hi-lo)/period*o.period.Pos + rest.period.Pos
		o.unroll()
	}
	return true
}

// atOnce fills in the overlaps that need no scan, which are most of those in a large
// plan: of an interval with another, or with equal runs that all lie inside it.
func (o *Overlap) atOnce(src, dst *Set, lo, hi int) bool {
	n, runs := hi-lo, src
	if src.period == 0 {
		runs = dst
	} else if dst.period != 0 {
		return false
	}
	length, count, step, period := n, 1, Place{n, n, n}, Place{n, n, n}
	if runs.period != 0 {
		if runs.table != nil || runs.origin != lo || runs.lo != lo || runs.end != hi || n%runs.period != runs.run {
			return false
		}
		length, count = runs.run, n/runs.period+1
		step, period = Place{length, length, runs.period}, Place{count * length, count * length, n}
		if runs == dst {
			step.Src, step.Dst, period.Src, period.Dst = step.Dst, step.Src, period.Dst, period.Src
		}
	}
	o.groups = append(o.groups, group{Place{0, lo - src.lo, lo - dst.lo}, length, Repeat{count, step}})
	o.period, o.total = period, period.Pos
	return true
}

// commonPeriod returns a period of both sets, or span if that is shorter. An
// interval and equal runs need none, since scan handles them in one step.
func commonPeriod(s, t Set, span int) int {
	if (s.period == 0 || t.period == 0) && s.table == nil && t.table == nil {
		return span
	}
	a, b := max(s.period, 1), max(t.period, 1)
	if a /= GCD(a, b); a > span/b {
		return span
	}
	return a * b
}

// scan adds the shared indices in [lo,hi). It walks the set with fewer runs;
// inside one of those, the whole runs of the other make a single group.
func (o *Overlap) scan(src, dst Set, lo, hi int) {
	coarse, fine := src, dst
	if dst.period == 0 || src.period != 0 && src.table == nil && (dst.table != nil || dst.period > src.period) {
		coarse, fine = dst, src
	}
	for lo < hi {
		from, to := coarse.Next(lo)
		to = min(to, hi)
		if from >= to {
			return
		}
		for {
			a, b := fine.Next(from)
			b = min(b, to)
			if a >= b {
				break
			}
			r := once
			if fine.period > 0 && fine.table == nil && b-a == fine.run {
				r.Count += (to - b) / fine.period
				next := a + fine.period
				r.Step = Place{Src: src.Below(next) - src.Below(a), Dst: dst.Below(next) - dst.Below(a)}
			}
			o.add(src.Below(a), dst.Below(a), b-a, r)
			from = b + (r.Count-1)*fine.period
		}
		lo = to
	}
}

// add appends a group, folding it into the last one where the pattern goes on.
func (o *Overlap) add(src, dst, n int, r Repeat) {
	g := group{Place{o.period.Pos, src, dst}, n, r}
	g.Step.Pos = n
	g.simplify()
	o.period.Pos = g.end()
	if len(o.groups) > 0 && g.Count == 1 {
		last := &o.groups[len(o.groups)-1]
		switch {
		case last.Count == 1 && last.plus(last.len, unit) == g.Place:
			last.len += g.len
			last.simplify()
			return
		case last.Count == 1 && last.len == g.len:
			last.Repeat = Repeat{2, g.plus(-1, last.Place)}
			return
		case last.len == g.len && last.plus(last.Count, last.Step) == g.Place:
			last.Count++
			return
		}
	}
	o.groups = append(o.groups, g)
}

// simplify turns runs that touch into one run.
func (g *group) simplify() {
	if g.Count == 1 || g.Step == (Place{g.len, g.len, g.len}) {
		g.len *= g.Count
		g.Repeat = Repeat{1, Place{g.len, g.len, g.len}}
	}
}

// unroll absorbs the period into a lone group that continues across periods.
func (o *Overlap) unroll() {
	g := &o.groups[0]
	if len(o.groups) > 1 || o.total <= o.period.Pos {
		return
	}
	if g.Count == 1 {
		g.Step = o.period
	} else if (Place{}).plus(g.Count, g.Step) != o.period {
		return
	}
	g.Count = (o.total + g.len - 1) / g.len
	g.simplify()
	o.period.Pos = g.end()
}

// Len returns the number of shared indices.
func (o *Overlap) Len() int { return o.total }

// find returns the group that holds a position of the first period.
func (o *Overlap) find(pos int) int {
	return sort.Search(len(o.groups)-1, func(i int) bool { return o.groups[i].end() > pos })
}

// At locates the shared index at pos.
func (o *Overlap) At(pos int) Place {
	rest := pos % o.period.Pos
	g := o.groups[o.find(rest)]
	rest -= g.Pos
	return g.plus(pos/o.period.Pos, o.period).plus(rest/g.len, g.Step).plus(rest%g.len, unit)
}

// Blocks appends the positions lo to hi-1 to blocks, in no particular order.
func (o *Overlap) Blocks(blocks []Block, lo, hi int) []Block {
	size := o.period.Pos
	for lo < hi {
		skipped, from := lo/size, lo%size
		to, periods := min(size, from+hi-lo), once
		if from == 0 && to == size {
			periods = Repeat{(hi - lo) / size, o.period}
		}
		lo += (to - from) * periods.Count
		for i := o.find(from); from < to; {
			g := o.groups[i]
			run, cut := (from-g.Pos)/g.len, (from-g.Pos)%g.len
			b := Block{g.plus(skipped, o.period).plus(run, g.Step).plus(cut, unit), min(g.len-cut, to-from), once, periods}
			if b.Len == g.len {
				b.Inner = Repeat{(min(to, g.end()) - from) / g.len, g.Step}
			}
			blocks = append(blocks, b)
			if from += b.Len * b.Inner.Count; from == g.end() {
				i++
			}
		}
	}
	return blocks
}

// MeanRuns returns the mean length of the stretches of consecutive local
// positions in the source and in the target.
func (o *Overlap) MeanRuns() (src, dst int) {
	breaks := Place{Src: 1, Dst: 1}
	next := o.groups[0].Place
	for _, g := range o.groups {
		breaks.Src += gaps(g.Src != next.Src, g.Step.Src != g.len, g.Count)
		breaks.Dst += gaps(g.Dst != next.Dst, g.Step.Dst != g.len, g.Count)
		next = g.plus(g.Count-1, g.Step).plus(g.len, unit)
	}
	size := min(o.period.Pos, o.total)
	src, dst = max(size/breaks.Src, 1), max(size/breaks.Dst, 1)
	if o.period.Src == size {
		src = o.total
	}
	if o.period.Dst == size {
		dst = o.total
	}
	return src, dst
}

func gaps(before, within bool, runs int) (n int) {
	if before {
		n++
	}
	if within {
		n += runs - 1
	}
	return n
}

// Moved returns o with its positions in the source and the target further on.
func (o *Overlap) Moved(src, dst int) *Overlap {
	moved := &Overlap{slices.Clone(o.groups), o.period, o.total}
	for i := range moved.groups {
		moved.groups[i].Place = o.groups[i].plus(1, Place{Src: src, Dst: dst})
	}
	return moved
}

// Reversed returns o with its source and target swapped.
func (o *Overlap) Reversed() *Overlap {
	swap := func(p Place) Place { return Place{p.Pos, p.Dst, p.Src} }
	r := &Overlap{period: swap(o.period), total: o.total}
	for _, g := range o.groups {
		r.groups = append(r.groups, group{swap(g.Place), g.len, Repeat{g.Count, swap(g.Step)}})
	}
	return r
}
