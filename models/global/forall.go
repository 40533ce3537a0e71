package global

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// Using lets the body of a [ForAll] [Read] these arrays at the target's indices.
// It can be given several times.
func Using[T runtime.Element](arrays ...*runtime.Array[T]) Option {
	return withArrays(using, "Using", "an array in Using", arrays...)
}

// Stencil is [Using] for arrays whose neighbours are read too, as far as their shadows
// reach. ForAll fills those shadows.
func Stencil[T runtime.Element](arrays ...*runtime.Array[T]) Option {
	return withArrays(stencil, "Stencil", "an array in Stencil", arrays...)
}

// Writing gives a [ForAll] further targets, whose elements the body gets from [Write].
// It can be given several times. No two targets may share an element.
func Writing[T runtime.Element](arrays ...*runtime.Array[T]) Option {
	return withArrays(writing, "Writing", "an array in Writing", arrays...)
}

// Reducing makes a [ForAll] set a variable, on all ranks, to the combination of all that
// its body passes to [Contribute]. It can be given for several variables.
func Reducing[T runtime.Element](result *T, op Op[T]) Option {
	x := Option{kind: reducing, name: "Reducing"}
	if result != nil && op != nil {
		x.reduction = reduction{result, op()}
	}
	return x
}

// Pointwise promises that the body of a [ForAll] sets each element from the same place in its runs alone, and does
// nothing else. Short lines can then form one run, with the cells between them; what it writes there is undone.
// The body must not call [Run.Indices], or panic on odd values. trine vectorize adds it where that is plain.
var Pointwise = Option{kind: pointwise, name: "Pointwise"}

// A member is an array that the body of a ForAll reads or writes.
type member struct {
	typed
	use   option.Kind
	ratio int   // of a finer or coarser grid
	proxy typed // of a target
}

func (o *operation) addMember(m member, role string) {
	o.add(operand{Role: role, Array: m.array(), Written: m.use == writing})
	i := slices.IndexFunc(o.members, func(other member) bool { return other.typed == m.typed && other.use != writing })
	switch {
	case i < 0 || m.use == writing:
		o.members = append(o.members, m)
	case (o.members[i].use|m.use)&^(using|stencil) == 0:
		o.members[i].use = max(o.members[i].use, m.use)
	case o.members[i] != m:
		o.Refuse(errors.New("an array is named in two ways, so Read could mean either"))
	}
}

// ForAll is Fortran's FORALL, and the way to write a hot loop. It calls body for
// runs of dst's elements; out holds their values, for the body to change. [Run.Indices] gives their
// indices, and [Read] the matching elements of the arrays named by [Using] and [Stencil], as they were before the call.
//
//	err := global.ForAll(v, func(out []float64, r *global.Run) {
//		left, right := global.Read(r, u, -1), global.Read(r, u, 1)
//		for i := range out {
//			out[i] = (left[i] + right[i]) / 2
//		}
//	}, global.Stencil(u))
//
// All arrays have one shape, but those in [Finer] and [Coarser]. It also takes [Writing], [Reducing], [Where] and [Within].
//
// Collective.
func ForAll[T runtime.Element](dst *runtime.Array[T], body func(out []T, r *Run), options ...Option) error {
	o := begin("ForAll", where|within|ofForAll, options).needsFunction(body != nil)
	o.addMember(member{typed: typedAs[T]{inner(dst)}, use: writing}, target)
	return o.forAll(func(w *loop) { visitAll(w, calling[T]{body}) })
}

type calling[T runtime.Element] struct{ body func(out []T, r *Run) }

func (c calling[T]) visit(r *Run) {
	lines := 1
	if r.copies {
		r.stage()
	} else if r.bridges {
		lines = r.bridge()
	}
	c.body(asRun[T](r, r.target(len(r.bindings)-1)), r)
	if r.copies {
		r.unstage()
	} else if lines > 1 {
		r.unbridge(lines)
	}
}

// forAll runs the operation, whose last member is its first target.
func (o *operation) forAll(visitBox func(*loop)) error {
	return o.runMoving(o.listFillings, func() {
		filled := o.finishMoves(true)
		for _, m := range o.members {
			if filled && m.use == stencil {
				m.filled()
			}
		}
		o.checkMembers()
		home := o.computeLayout()
		for i := range o.members {
			if m := &o.members[i]; m.use == writing {
				m.proxy = m.fetch(o, home)
			}
		}
		if o.mask != nil && o.isWritten(typedAs[bool]{o.mask}) {
			o.mask = collective.Unaliased(o, o.mask, o.mask)
		}
		w := o.maskedLoop(home)
		o.selectBox(w)
		for _, writes := range []bool{false, true} { // Read looks through them in this order
			for i := range o.members {
				if m := &o.members[i]; (m.use == writing) == writes {
					m.bind(o, w, m, filled)
				}
			}
		}
		w.reductions, w.pointwise, w.entwined = o.reductions, o.Has(pointwise), o.targetsShareMemory()
		w.overlapping(visitBox)
		for i := range w.bindings {
			if unchanged := w.bindings[i].unchanged; unchanged != nil {
				o.Share(unchanged())
			}
		}
		for _, m := range o.members {
			if m.use == writing && m.proxy != m.typed {
				m.assign(o, m.proxy)
			}
		}
		for i, x := range o.reductions {
			x.rule.finish(o, w, i, x.result)
		}
	})
}

// checkMembers requires the right shapes, and targets that are apart.
func (o *operation) checkMembers() {
	model := named(target, o.members[len(o.members)-1].array())
	for _, a := range o.Operands() {
		if a.Role != inFiner && a.Role != inCoarser {
			requireSameShape(model, a)
		}
	}
	for i, m := range o.members {
		for _, other := range o.members[:i] {
			if m.use == writing && other.use == writing && m.region().Overlaps(other.region()) {
				collective.Check(fmt.Errorf("the targets %s and %s share elements", other.array().Describe(), m.array().Describe()))
			}
		}
		if m.use == stencil {
			requireShadows(m.array())
		} else if m.use&(finer|coarser) != 0 {
			m.checkGrid(model.Array)
		}
	}
	for _, x := range o.reductions {
		x.rule.check()
	}
}

// What messages call the arrays of other grids.
const inFiner, inCoarser = "an array in Finer", "an array in Coarser"

// isWritten reports whether this rank's part of an array may share memory with a target.
func (o *operation) isWritten(a typed) bool {
	return slices.ContainsFunc(o.members, func(m member) bool {
		return m.use == writing && raw.Overlap(a.memory(), m.memory())
	})
}

// targetsShareMemory reports whether two targets may lie in one stretch of this rank's memory, as sections of an array do.
func (o *operation) targetsShareMemory() bool {
	for i, m := range o.members {
		for _, other := range o.members[:i] {
			if m.use == writing && other.use == writing && raw.Overlap(m.memory(), other.memory()) {
				return true
			}
		}
	}
	return false
}

// listFillings lists the filling of the stencils' shadows, if they will all be read where they lie.
func (o *operation) listFillings() bool {
	var home *layout.Layout
	for _, m := range o.members {
		if m.use != stencil {
			continue
		}
		l := m.array().Layout()
		if home == nil {
			home = l
		}
		if l.Order() != home.Order() || !collective.SameOwners(o, l, home) || o.isWritten(m.typed) && !o.skipsNeighbours(m.typed) || !m.fillMove(o.newMove()) {
			return false
		}
	}
	return home != nil
}

// skipsNeighbours reports whether a target can be read as it is written, since Within steps over all that its shadows reach.
func (o *operation) skipsNeighbours(a typed) bool {
	l := a.array().Layout()
	skips := len(o.ranges) == l.Axes() && !slices.ContainsFunc(o.members, func(m member) bool {
		return m.use == writing && m.typed != a && raw.Overlap(a.memory(), m.memory())
	})
	for k := 0; skips && k < l.Axes(); k++ {
		skips = o.stepAlong(k, l) > max(l.Shadow(k).Low, l.Shadow(k).High)
	}
	return skips
}

// stepAlong returns the distance between the indices that any Within selects, or 1 if it is at fault.
func (o *operation) stepAlong(axis int, l *layout.Layout) int {
	if axis >= len(o.ranges) {
		return 1
	}
	_, step, _, _, _ := index.Range(o.ranges[axis]).Resolve(l.Extent(axis))
	return max(step, -step, 1)
}

// computeLayout returns the layout in which to compute: where the stencils are, if any.
func (o *operation) computeLayout() *layout.Layout {
	var home *layout.Layout
	needsBlocks, scaled := false, false
	for _, m := range o.members {
		if l := m.array().Layout(); m.use == stencil && home == nil {
			home = l
		} else if m.use == stencil {
			needsBlocks = needsBlocks || !collective.SameOwners(o, l, home) // only blocks are sure to allow every array's shadows
		}
		scaled = scaled || m.use&(finer|coarser) != 0
	}
	if home == nil {
		home = o.members[len(o.members)-1].array().Layout()
	}
	for k := range home.Axes() {
		needsBlocks = needsBlocks || (scaled || o.stepAlong(k, home) > 1) && !inBlocks(home, k)
	}
	if needsBlocks {
		return o.layout(layout.Dist(slices.Repeat([]layout.Format{layout.Block}, home.Axes())...), home.Shape()...)
	}
	return home
}

// selectBox limits a loop to the indices that any Within selects.
func (o *operation) selectBox(w *loop) {
	l := w.part.Layout()
	if o.Has(within) && len(o.ranges) != l.Axes() {
		collective.Check(fmt.Errorf("Within has the ranges %v; it needs one for each axis of %v", o.ranges, l))
	}
	for k, r := range o.ranges {
		first, step, count, _, err := index.Range(r).Resolve(l.Extent(k))
		if err != nil {
			collective.Check(fmt.Errorf("axis %d of Within: %w", k, err))
		}
		if step < 0 {
			first, step = first+(count-1)*step, -step
		}
		w.limit(k, first, count, step)
		w.copies = w.copies || step != 1
	}
}

// overlapping visits the elements that need no other rank's while any shadows travel, and then the rest.
func (w *loop) overlapping(visitBox func(*loop)) {
	if !slices.ContainsFunc(w.bindings, func(b binding) bool { return b.exchange != nil }) {
		visitBox(w)
		return
	}
	var room [2 * layout.MaxAxes]box
	borders, b := room[:0], &w.box
	for _, k := range slices.Backward(w.axes) {
		var reach layout.Shadow
		for i := range w.bindings {
			if in := &w.bindings[i]; in.exchange != nil && hidden.Of(w.part.Layout()).Divided(k) {
				reach = layout.Shadow{Low: max(reach.Low, in.reach[k].low), High: max(reach.High, in.reach[k].span-in.reach[k].low)}
			}
		}
		below := func(local int) int { return min((max(local-b.lo[k], 0)+b.step[k]-1)/b.step[k], b.count[k]) }
		first := below(reach.Low)
		end := max(below(w.own.Len[k]-reach.High), first)
		low, high := *b, *b
		low.count[k] = first
		high.lo[k], high.count[k] = b.lo[k]+end*b.step[k], b.count[k]-end
		b.lo[k], b.count[k] = b.lo[k]+first*b.step[k], end-first
		borders = append(borders, low, high)
	}
	visitBox(w)
	for i := range w.bindings {
		collective.Check(w.bindings[i].exchange.Wait())
	}
	for _, w.box = range borders {
		visitBox(w)
	}
}

// A reduction is what [Reducing] was given: a pointer, and a Rule for its type.
type reduction struct {
	result any
	rule   interface {
		vote(*operation)
		check()
		finish(o *operation, w *loop, number int, result any)
	}
}

func (o *operation) addReduction(x reduction) {
	switch {
	case x.rule == nil:
		o.Refuse(errors.New("the variable or the operator in Reducing is nil"))
	case slices.ContainsFunc(o.reductions, func(other reduction) bool { return other.result == x.result }):
		o.Refuse(errors.New("a variable is named twice in Reducing"))
	default:
		o.reductions = append(o.reductions, x)
		x.rule.vote(o)
	}
}

func (r Rule[T]) vote(o *operation) {
	ruleOf(o, func() Rule[T] { return r })
	o.WithHash(agree.Of(raw.Name[T]()))
}

func (r Rule[T]) check() { requireUnordered(r) }

func (r Rule[T]) finish(o *operation, w *loop, number int, result any) {
	*result.(*T) = total(o, w, number, r)
}

// Contribute combines a value into the reduction of a variable that [Reducing] has named. A body
// usually reduces its run in a variable of its own, and contributes that once.
//
// It panics if ForAll was not told of the variable. Not collective.
func Contribute[T runtime.Element](r *Run, result *T, value T) {
	for i, x := range r.reductions {
		if x.result == any(result) {
			addTo(r.tally(i), value, x.rule.(Rule[T]))
			return
		}
	}
	panic("global.Contribute: ForAll was not told of the variable; name it in Reducing")
}
