package abi

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// Accepts returns an error for an array that the routine's own bounds would misread or
// overrun, or a string that it would cut short. It is valid after Load, and allocates
// only to fail. Call does not check shapes, so that the ranks can agree on this error
// before any of them runs.
func (r *Routine) Accepts(args []Value) error {
	for i := range min(len(r.params), len(args)) {
		p, v := &r.params[i], &args[i]
		if v.Absent {
			continue
		}
		err := p.acceptText(v)
		if err == nil && p.dummy.Axes != nil {
			err = p.acceptShape(v, passed{r, args})
		}
		if err != nil {
			return r.blame(p.Arg, err)
		}
	}
	return nil
}

// acceptText spares a length of 1, since it is usual to pass "Upper" for "U".
func (p *param) acceptText(v *Value) error {
	fixed := p.dummy.Length
	if fixed <= 1 || len(v.Text) <= fixed {
		return nil
	}
	if n := len(strings.TrimRight(v.Text, " ")); n > fixed {
		return fmt.Errorf("it has %d characters, but the routine declares CHARACTER(%d) and would lose the rest; shorten it", n, fixed)
	}
	return nil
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
	axes := r.params[d.Index].dummy.Axes
	if len(axes) != len(d.Dims) {
		return fsource.Axis{}
	}
	return axes[r.inMemory(d, k)]
}

// inMemory turns an axis's number into its place in memory, fastest first, or back.
func (r *Routine) inMemory(d *hpf.Arg, k int) int {
	if r.decl.Language == hpf.C {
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
	if d == nil || d.Intent == hpf.Out || c.values[d.Index].Absent || c.values[d.Index].Data == nil {
		return 0, false
	}
	switch data := c.values[d.Index].Data; d.Type {
	case hpf.Int32:
		return int(*(*int32)(data)), true
	case hpf.Int64:
		return int(*(*int64)(data)), true
	default:
		return 0, false
	}
}

func (c passed) Extent(position, axis int) (int, bool) {
	d := c.At(position)
	if d == nil || c.values[d.Index].Absent || axis >= len(d.Dims) {
		return 0, false
	}
	return c.values[d.Index].Extents[axis], true
}

// Static returns the present value of static data in the routine's bounds, unless the
// library keeps that private. It is valid after Load.
func (r *Routine) Static(variable *fsource.Static) (int, bool) {
	switch data := r.statics[variable]; {
	case data == nil:
		return 0, false
	case variable.Size == 4:
		return int(*(*int32)(data)), true
	default:
		return int(*(*int64)(data)), true
	}
}

// findStatics looks up the static data in the bounds of a dummy.
func (r *Routine) findStatics(axes []fsource.Axis) {
	visitBounds(axes, func(variable *fsource.Expr) {
		if variable.Static == nil {
			return
		}
		if data := r.entry.Image().Data(variable.Static.Symbol); data != nil {
			r.statics[variable.Static] = unsafe.Add(data, variable.Static.Offset)
		}
	})
}

func visitBounds(axes []fsource.Axis, visit func(variable *fsource.Expr)) {
	for _, axis := range axes {
		axis.Lower.Visit(visit)
		axis.Upper.Visit(visit)
	}
}

// acceptShape lets an array be longer than the routine declares, but only along its last axis.
func (p *param) acceptShape(v *Value, c passed) error {
	axes := p.dummy.Axes
	last, sameRank := len(axes)-1, len(axes) == len(p.Dims)
	// Old code writes 1 for *, as in X(1) and A(1,1).
	if !slices.ContainsFunc(axes, func(x fsource.Axis) bool { return !x.Lower.Is(1) || !x.Upper.Is(1) }) {
		return nil
	}
	stored, empty := 1, false
	for k, n := range v.Extents[:len(p.Dims)] {
		// An empty part has a leading dimension of 1, and its last extent may be MAX(n,1).
		empty = empty || n == 0
		if n == 0 && sameRank && c.inMemory(p.Arg, k) == last && c.countsElements(axes[last]) {
			stored = 0
		}
		stored *= max(n, 1)
	}
	needed, known := c.declaredSize(axes)
	if known && needed == 0 {
		return nil
	}
	for j := 0; j < last && sameRank && !empty && p.Role != hpf.Scratch; j++ {
		k := c.inMemory(p.Arg, j)
		if extent, known := fsource.Extent(axes[j], c); known && extent != v.Extents[k] && p.stepsOver(v, c, j) {
			outcome := fmt.Sprintf("read the wrong elements; pass an array whose axis %d has extent %d", k+1, extent)
			if p.Role == hpf.Given && !c.decl.Serial {
				outcome += " (a staggered one must be * there, with no shadow for its extra face)"
			}
			return p.wrongShape(v, c, outcome)
		}
	}
	// Constant bounds are the most that a routine takes, and say nothing of a rank that has no part.
	if !known || needed <= stored || last > 0 && axes[last].Upper.Is(1) && axes[last].Lower.Is(1) || empty && (!sameRank || !slices.ContainsFunc(axes, varies)) {
		return nil
	}
	return p.wrongShape(v, c, fmt.Sprintf("go past its end; pass at least %d elements", needed))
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
func (p *param) stepsOver(v *Value, c passed, j int) bool {
	for j++; j < len(p.Dims); j++ {
		if v.Extents[c.inMemory(p.Arg, j)] > 1 {
			return true
		}
	}
	return false
}

// countsElements reports whether an axis is x(n), where n is not a leading dimension.
func (c passed) countsElements(axis fsource.Axis) bool {
	position, ok := axis.Upper.Argument()
	return ok && axis.Lower.Is(1) && c.At(position) != nil && !suppliedBy(c.At(position), "STORED_SIZE")
}

func (p *param) wrongShape(v *Value, c passed, outcome string) error {
	var stored []string
	for _, extent := range v.Extents[:len(p.Dims)] {
		stored = append(stored, strconv.Itoa(extent))
	}
	if values := c.boundValues(p.Arg); values != "" {
		outcome += ", or correct " + values
	}
	if p.Role == hpf.Given && !c.decl.Serial {
		outcome += ". A rank stores its own part with its shadows, so arrays that share bounds need ALIGN, and SHADOW for the rest"
	}
	return fmt.Errorf("it is stored with shape (%s), but the routine declares %s and would %s", strings.Join(stored, ","), c.Declaration(p.Arg), outcome)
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
