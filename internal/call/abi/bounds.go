package abi

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// Accepts returns an error for an array that the routine's own bounds would misread or
// overrun, or a string that it would cut short. It is valid after Load, and allocates
// only to fail. Call does not check shapes, so that the ranks can agree on this error
// before any of them runs.
func (r *Routine) Accepts(args []Value) error {
	for _, t := range r.acceptors {
		if err := t.accepts(args); err != nil {
			return blame(t.Arg, err)
		}
	}
	return r.checkBounds(args)
}

// bounds is what a routine's bounds depend on, so that they are checked again only when that changes.
type bounds struct {
	checked  []*param // those whose bounds can show a mistake
	arrays   []*param
	integers []*param
	statics  []staticBound
	accepted *atomic.Uint64 // the hash of the last values that passed
}

// A staticBound is module or COMMON data in a bound, or a component of an argument.
type staticBound struct {
	*fsource.Static
	data         unsafe.Pointer
	within       *param // or nil
	offset, size int
}

func (r *Routine) findBounds() bounds {
	b := bounds{accepted: new(atomic.Uint64)}
	for _, p := range r.params {
		if p.Dims != nil && (p.Descriptor || p.hasBoundsToCheck()) { // SIZE of an assumed shape may be in a bound
			b.arrays = append(b.arrays, p)
		}
		if p.hasBoundsToCheck() {
			b.checked = append(b.checked, p)
		}
		visitBounds(p.dummy.Axes, func(variable *fsource.Expr) {
			if position, ok := variable.Argument(); ok {
				if d := r.At(position); d != nil && !slices.Contains(b.integers, r.params[d.Index]) {
					b.integers = append(b.integers, r.params[d.Index])
				}
			} else if variable.Static.Path != nil {
				if component, ok := r.findComponent(variable.Static); ok {
					b.statics = append(b.statics, component)
				}
			} else if data := r.entry.Image().Data(variable.Static.Symbol); data != nil {
				b.statics = append(b.statics, staticBound{Static: variable.Static, data: unsafe.Add(data, variable.Static.Offset), size: variable.Static.Size})
			}
		})
	}
	return b
}

func (p *param) hasBoundsToCheck() bool {
	axes := p.axes()
	// Old code writes 1 for *, as in X(1) and A(1,1).
	if !slices.ContainsFunc(axes, func(x fsource.Axis) bool { return !x.Lower.Is(1) || !x.Upper.Is(1) }) {
		return false
	}
	// An open last axis leaves only the leading extents to compare.
	return axes[len(axes)-1].Upper != nil || len(axes) > 1 && len(axes) == len(p.Dims)
}

func (r *Routine) checkBounds(args []Value) error {
	if r.bounds.checked == nil {
		return nil
	}
	return r.checkChangedBounds(args)
}

func (r *Routine) checkChangedBounds(args []Value) error {
	hash := r.bounds.hash(args)
	if hash == r.bounds.accepted.Load() {
		return nil
	}
	for _, p := range r.bounds.checked {
		if v := &args[p.slot]; !v.Absent {
			if err := p.acceptShape(v, passed{r, args}); err != nil {
				return blame(p.Arg, err)
			}
		}
	}
	r.bounds.accepted.Store(hash)
	return nil
}

func (b *bounds) hash(args []Value) uint64 {
	const odd, absent = 0x9e3779b97f4a7c15, -1 << 62
	hash := uint64(odd)
	mix := func(n int) { hash = bits.RotateLeft64((hash^uint64(n))*odd, 29) }
	for _, p := range b.integers {
		if n, ok := p.integer(&args[p.slot]); ok {
			mix(n)
		} else {
			mix(absent)
		}
	}
	for _, p := range b.arrays {
		if v := &args[p.slot]; v.Absent {
			mix(absent)
		} else {
			for k := range p.Dims {
				mix(v.extent(k))
			}
		}
	}
	for _, s := range b.statics {
		if n, ok := s.value(args); ok {
			mix(n)
		} else {
			mix(absent)
		}
	}
	return hash
}

// integer returns the value that an argument has on entry, if it is an integer and that is known.
func (p *param) integer(v *Value) (int, bool) {
	switch isArray := p.Dims != nil; {
	case v.Absent || p.Intent == hpf.Out:
	case isArray && (v.Data == nil || p.Role == hpf.Given): // a distributed array has not yet arrived
	case p.Type == hpf.Int32:
		return int(*(*int32)(v.scalar())), true
	case p.Type == hpf.Int64:
		return int(*(*int64)(v.scalar())), true
	}
	return 0, false
}

func (s staticBound) value(args []Value) (int, bool) {
	data := s.data
	if s.within != nil {
		data = s.component(args)
	}
	switch {
	case data == nil:
		return 0, false
	case s.size == 4:
		return int(*(*int32)(data)), true
	}
	return int(*(*int64)(data)), true
}

// At returns the argument that stands at a position among the routine's dummies, or nil
// if the interface leaves that out. It is valid after Load.
func (r *Routine) At(position int) *hpf.Arg {
	if position >= len(r.byPosition) {
		return nil
	}
	return r.byPosition[position]
}

// Axis returns the bounds that the routine declares for an axis of d, counted as the interface
// does. They are open unless it declares as many axes. It is valid after Load.
func (r *Routine) Axis(d *hpf.Arg, k int) fsource.Axis {
	p := r.params[d.Index]
	axes := p.axes()
	if len(axes) != len(d.Dims) || p.perElement(inMemory(d, k)) > 1 {
		return fsource.Axis{}
	}
	return axes[inMemory(d, k)]
}

// inMemory turns an axis's number into its place in memory, fastest first, or back.
func inMemory(d *hpf.Arg, k int) int {
	if d.RowMajor {
		return len(d.Dims) - 1 - k
	}
	return k
}

// passed is the arguments of one call, as the routine's bounds see them.
type passed struct {
	*Routine
	values []Value
}

func (c passed) Integer(position int) (int, bool) {
	d := c.At(position)
	if d == nil {
		return 0, false
	}
	p := c.params[d.Index]
	return p.integer(&c.values[p.slot])
}

func (c passed) Extent(position, axis int) (int, bool) {
	d := c.At(position)
	if d == nil || axis >= len(d.Dims) {
		return 0, false
	}
	p := c.params[d.Index]
	v := &c.values[p.slot]
	return v.extent(axis) * p.perElement(axis), !v.Absent
}

// Static returns the present value of static data, unless the library keeps that private.
func (c passed) Static(variable *fsource.Static) (int, bool) {
	for _, s := range c.bounds.statics {
		if s.Static == variable {
			return s.value(c.values)
		}
	}
	return 0, false
}

func visitBounds(axes []fsource.Axis, visit func(variable *fsource.Expr)) {
	for _, axis := range axes {
		axis.Lower.Visit(visit)
		axis.Upper.Visit(visit)
	}
}

// acceptShape lets an array be longer than the routine declares, but only along its last axis.
func (p *param) acceptShape(v *Value, c passed) error {
	axes := p.axes()
	last, sameRank := len(axes)-1, len(axes) == len(p.Dims)
	stored, empty := 1, false
	for k := range p.Dims {
		// An empty part has a leading dimension of 1, and its last extent may be MAX(n,1).
		n := v.extent(k)
		empty = empty || n == 0
		if n == 0 && sameRank && inMemory(p.Arg, k) == last && c.countsElements(axes[last]) {
			stored = 0
		}
		stored *= max(n, 1) * p.perElement(inMemory(p.Arg, k))
	}
	needed, known := c.declaredSize(axes)
	if known && needed == 0 {
		return nil
	}
	for j := 0; j < last && sameRank && !empty && p.Role != hpf.Scratch; j++ {
		k := inMemory(p.Arg, j)
		if extent, known := fsource.Extent(axes[j], c); known && extent != v.extent(k)*p.perElement(j) && p.stepsOver(v, j) {
			return p.wrongShape(v, c, "read the wrong elements",
				fmt.Sprintf("%s an array whose axis %d has extent %s", p.giving(), c.AxisNumber(k), p.inElements(extent, j)))
		}
	}
	if leading, _ := fsource.Extent(axes[0], c); c.bare && last > 0 {
		needed -= leading - 1 // a slice that starts within a column of a(lda,n) has less of the last column
	}
	endsInOne := last > 0 && axes[last].Upper.Is(1) && axes[last].Lower.Is(1) // as old code writes *
	// Constant bounds are the most that a routine takes, and say nothing of a rank that has no part.
	emptyPasses := empty && (!sameRank || !slices.ContainsFunc(axes, varies))
	if !known || needed <= stored || endsInOne || emptyPasses {
		return nil
	}
	return p.wrongShape(v, c, "go past its end", fmt.Sprintf("%s at least %s elements", p.giving(), p.inElements(needed, 0)))
}

// giving returns the verb by which the user settles an array's shape.
func (p *param) giving() string {
	if p.Role == hpf.Scratch || p.Role == hpf.Private && !p.routine.decl.Positional && len(p.Dims) > 0 && p.Dims[len(p.Dims)-1].Upper != nil {
		return "declare"
	}
	return "pass"
}

// AxisNumber returns the number of an axis in a message: from 1 for an interface file, and from 0 for Go.
func (r *Routine) AxisNumber(k int) int {
	if r.decl.Positional {
		return k
	}
	return k + 1
}

func varies(axis fsource.Axis) bool {
	_, fixed := constantExtent(axis)
	return !fixed
}

func constantExtent(axis fsource.Axis) (int, bool) {
	return fsource.Extent(axis, passed{Routine: &noRoutine})
}

// noRoutine has no arguments, so a bound that needs one has no value.
var noRoutine Routine

// declaredSize returns the number of elements within the bounds, if they all have values.
func (c passed) declaredSize(axes []fsource.Axis) (size int, known bool) {
	size, known = 1, true
	for _, axis := range axes {
		extent, ok := fsource.Extent(axis, c)
		if ok && extent == 0 {
			return 0, true
		}
		size, known = fsource.Product(size, max(extent, 1)), known && ok
	}
	return size, known
}

// stepsOver reports whether there is more than one element along the axes after axis j
// in memory. If not, that axis's extent places no element.
func (p *param) stepsOver(v *Value, j int) bool {
	for j++; j < len(p.Dims); j++ {
		if v.extent(inMemory(p.Arg, j)) > 1 {
			return true
		}
	}
	return false
}

// countsElements reports whether an axis is x(n), where n is not a leading dimension.
func (c passed) countsElements(axis fsource.Axis) bool {
	position, ok := axis.Upper.Argument()
	return ok && axis.Lower.Is(1) && c.At(position) != nil && c.At(position).Inquiry() != "STORED_SIZE"
}

// A ShapeError says that an array does not suit the bounds that the routine declares.
type ShapeError struct {
	Index  int // of the argument
	Fault  string
	Remedy string
	Values string // of the scalars in the bounds, any of which may be the mistake
}

func (e *ShapeError) Error() string { return e.Fault + "; " + e.Remedy }

func (p *param) wrongShape(v *Value, c passed, outcome, remedy string) error {
	var stored []string
	for k := range p.Dims {
		stored = append(stored, strconv.Itoa(v.extent(k)))
	}
	found := "it is stored with shape (" + strings.Join(stored, ",") + ")"
	if p.Dims == nil {
		found = "it is a scalar"
	}
	values := c.boundValues(p.Arg)
	if values != "" {
		remedy += ", or correct " + values
	}
	switch {
	case p.HasWindow():
		found, remedy = "its window has shape ("+strings.Join(stored, ",")+")", "give its BOUNDS line the extents that the routine declares"
	case p.Role != hpf.Given || p.Dims == nil || c.decl.Serial:
	case c.decl.Positional:
		remedy += ". A rank stores its own part with its shadows, so arrays that share bounds must be aligned, with shadows for the rest; an interface file can give BOUNDS instead"
	default:
		remedy += ". A rank stores its own part with its shadows, unless a !TRINE$ BOUNDS line says which indices it gets"
	}
	return &ShapeError{p.Index, fmt.Sprintf("%s, but the routine declares %s and would %s", found, c.Declaration(p.Arg), outcome), remedy, values}
}

// boundValues lists the scalars in the bounds of d.
func (c passed) boundValues(d *hpf.Arg) string {
	var values []string
	visitBounds(c.params[d.Index].dummy.Axes, func(variable *fsource.Expr) {
		n, ok := fsource.Eval(variable, c)
		if text := fmt.Sprintf("%s (%d)", variable.Name, n); ok && !slices.Contains(values, text) {
			values = append(values, text)
		}
	})
	return strings.Join(values, " or ")
}

// Declaration returns the bounds of d as the routine declares them. It is valid after Load.
func (r *Routine) Declaration(d *hpf.Arg) string {
	dummy := r.params[d.Index].dummy
	var axes []string
	for _, axis := range dummy.Axes {
		text := when(!dummy.C && !d.Descriptor, "*")
		if axis.Upper != nil {
			text = axis.Upper.String()
		}
		if extent, fixed := constantExtent(axis); fixed {
			text = strconv.Itoa(extent)
		} else if axis.Lower != nil && !axis.Lower.Is(1) {
			text = axis.Lower.String() + ":" + text
		}
		axes = append(axes, cmp.Or(text, when(!dummy.C, ":")))
	}
	if dummy.C {
		slices.Reverse(axes)
		return "[" + strings.Join(axes, "][") + "]"
	}
	return "(" + strings.Join(axes, ",") + ")"
}
