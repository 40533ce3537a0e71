package interpret

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
)

type perAxis = [layout.MaxAxes]int

// An allocation is what one rank holds of an array in native code.
type allocation struct {
	exists, dense  bool
	lower, extents perAxis // with any shadows
	first, last    perAxis // from a BOUNDS line
}

// An arrangement puts the ranks' allocations together as one array. It is worked out alike on all ranks.
type arrangement struct {
	*hpf.Datum
	declared *layout.Layout // for its mapping and its grid, but not its shape
	ranks    []allocation
}

// A tiling is the result of an arrangement.
type tiling struct {
	*layout.Layout
	// repeats is set if some elements are on several ranks, though the array is not replicated. The
	// lowest part has each, and skip is how many a rank leaves to those below it on each axis.
	repeats bool
	skip    map[int]perAxis
}

func (a *arrangement) axes() int { return len(a.Dims) }

// inner returns a rank's extents without its shadows.
func (a *arrangement) inner(rank int) []int {
	extents := make([]int, a.axes())
	for k := 0; k < len(extents) && a.ranks[rank].exists; k++ {
		extents[k] = max(a.ranks[rank].extents[k]-a.declared.Shadow(k).Low-a.declared.Shadow(k).High, 0)
	}
	return extents
}

// own is inner, but nil if the rank has no elements.
func (a *arrangement) own(rank int) []int {
	if extents := a.inner(rank); slices.Min(extents) > 0 {
		return extents
	}
	return nil
}

// holding describes a rank's allocation.
func (a *arrangement) holding(rank int) string {
	r := a.ranks[rank]
	if !r.exists {
		return fmt.Sprintf("rank %d has not allocated it", rank)
	}
	bounds := make([]string, a.axes())
	for k := range bounds {
		bounds[k] = fmt.Sprintf("%d:%d", r.lower[k], r.lower[k]+r.extents[k]-1)
	}
	return fmt.Sprintf("rank %d has the bounds (%s)", rank, strings.Join(bounds, ","))
}

// distributeLine returns a directive that a message can suggest.
func distributeLine(d *hpf.Datum) string {
	return fmt.Sprintf("!HPF$ DISTRIBUTE %s(%sBLOCK)", d.Subject(), strings.Repeat("*,", len(d.Dims)-1))
}

// blockOf returns where a directive for d goes.
func blockOf(d *hpf.Datum) string {
	if d.Owner != nil {
		return "a MODULE " + d.Owner.Scope + " block of " + d.Pos.File
	}
	return "its block in " + d.Pos.File
}

// adviseOnCopies is the remedy for a datum that differs between ranks.
func adviseOnCopies(d *hpf.Datum) string {
	switch {
	case d.Owner != nil && d.Owner.InC():
		return "call a routine that returns it as a PRIVATE or reduced argument"
	case d.Dims != nil && !d.IsList():
		return fmt.Sprintf("if each rank holds a part, add a line such as %s to %s; if each has its own, add !TRINE$ PRIVATE %s", distributeLine(d), blockOf(d), d.Subject())
	case d.Dims != nil || d.Derived != nil || d.Type == hpf.Character:
		return fmt.Sprintf("to get each rank's own, add !TRINE$ PRIVATE %s to %s", d.Subject(), blockOf(d))
	}
	op := "SUM"
	if d.Type == hpf.Logical || d.Type == hpf.CBool {
		op = "OR"
	}
	return fmt.Sprintf("to combine them, add a line such as !TRINE$ REDUCE(%s) %s to %s; to get each rank's own, add !TRINE$ PRIVATE %[2]s", op, d.Subject(), blockOf(d))
}

// withStorage gives a mapping the declared shadows and order.
func (a *arrangement) withStorage(m layout.Mapping, shape []int) (*layout.Layout, error) {
	return layout.New(dist.Stored(m, a.declared), len(a.ranks), shape...)
}

// whole lays out an array of which each rank has a copy, or with serial only rank 0.
func (a *arrangement) whole(serial bool) (tiling, error) {
	m := layout.Serial
	for rank, r := range a.ranks {
		if !serial && (r.exists != a.ranks[0].exists || r.extents != a.ranks[0].extents) {
			return tiling{}, fmt.Errorf("%s, but %s; %s", a.holding(0), a.holding(rank), adviseOnCopies(a.Datum))
		} else if !serial {
			m = layout.Replicated
		}
	}
	l, err := a.withStorage(m, a.inner(0))
	return tiling{Layout: l}, err
}

// parts lays out a distributed array.
func (a *arrangement) parts() (t tiling, err error) {
	for rank, r := range a.ranks {
		for k, n := range r.extents[:a.axes()] {
			if shadow := a.declared.Shadow(k); n > 0 && n < shadow.Low+shadow.High {
				return t, fmt.Errorf("%s, which is less than its shadows; correct the SHADOW line", a.holding(rank))
			}
		}
	}
	if a.Window() != nil {
		return a.byWindows()
	}
	cyclic := slices.ContainsFunc(a.formats(), func(f layout.Format) bool { return f.Name() == "CYCLIC" })
	if !a.HasGrid() && !cyclic {
		if t, ok := a.byOwnBounds(); ok {
			return t, nil
		}
	}
	if err := a.checkGrid(); err != nil {
		return t, err
	}
	return a.byGrid()
}

func (a *arrangement) formats() []layout.Format {
	formats := make([]layout.Format, a.axes())
	for k := range formats {
		formats[k] = a.declared.Format(k)
	}
	return formats
}

// checkGrid refuses to guess how the native code has arranged its ranks. A wrong guess would often fit.
func (a *arrangement) checkGrid() error {
	spread := len(slices.DeleteFunc(a.formats(), func(f layout.Format) bool { return f.Name() == "COLLAPSED" }))
	if spread < 2 || a.HasGrid() || len(a.ranks) == 1 {
		return nil
	}
	return fmt.Errorf("it is distributed on %d axes, and nothing says where each rank's part lies; give the global indices of a part, as in "+
		"!TRINE$ BOUNDS %s(%s), or add ONTO with PROCESSORS, in which the last axis runs fastest", spread, a.Subject(), strings.Repeat(",first:last", a.axes())[1:])
}

// byGrid lays the parts side by side, where the declared mapping puts each rank.
func (a *arrangement) byGrid() (t tiling, err error) {
	inner, formats, shape := hidden.Of(a.declared), a.formats(), make([]int, a.axes())
	extentsOf := a.inner // so that an array with no elements keeps its other extents
	for rank := range a.ranks {
		if a.own(rank) != nil {
			extentsOf = a.own
		}
	}
	var grid []int
	for k, divisions := range inner.Divisions() {
		sizes := make([]int, divisions)
		for rank := range a.ranks {
			if own, i := extentsOf(rank), inner.Division(a.declared.Part(rank), k); own != nil && i >= 0 && sizes[i] == 0 {
				sizes[i], shape[k] = own[k], shape[k]+own[k]
			}
		}
		if formats[k].Name() != "COLLAPSED" {
			grid = append(grid, divisions)
		}
		if formats[k].Name() == "BLOCK" {
			formats[k] = layout.GenBlock(sizes...)
		}
	}
	m := layout.Dist(formats...).Onto(grid...)
	if ranks := a.declared.Mapping().Ranks(); ranks != nil {
		m = m.On(ranks...)
	}
	if t.Layout, err = a.simplest(m, shape); err != nil {
		return t, err
	}
	for rank := range a.ranks {
		if part, own := t.Part(rank), a.own(rank); (own != nil || part.Size() > 0) && !slices.Equal(own, part.Shape()) {
			return t, fmt.Errorf("%s, but beside the other ranks' parts it would hold %s elements of %v; correct the DISTRIBUTE, PROCESSORS or SHADOW line, "+
				"or give each part's global indices with !TRINE$ BOUNDS", a.holding(rank), human.Shape(part.Shape()), t.Layout)
		}
	}
	return t, nil
}

// simplest prefers the mapping as it is declared, if that has the same owners.
func (a *arrangement) simplest(m layout.Mapping, shape []int) (*layout.Layout, error) {
	l, err := a.withStorage(m, shape)
	if err != nil {
		return nil, err
	}
	if declared, err := a.withStorage(a.declared.Mapping(), shape); err == nil && declared.SameStorage(l) {
		return declared, nil
	}
	return l, nil
}

// An indexBox is the first and last global index of a rank's elements on each axis.
type indexBox struct{ first, last perAxis }

// byOwnBounds lays out parts that have been allocated with their global indices.
func (a *arrangement) byOwnBounds() (tiling, bool) {
	windows := map[int]indexBox{}
	for rank, r := range a.ranks {
		var w indexBox
		for k, n := range a.own(rank) {
			w.first[k], w.last[k] = r.lower[k], r.lower[k]+n-1
			windows[rank] = w
		}
	}
	t, err := a.tile(windows)
	if err != nil || t.repeats || len(windows) == 0 {
		return t, false
	}
	for k, divisions := range hidden.Of(t.Layout).Divisions() {
		if divisions > 1 && a.declared.Format(k).Name() == "COLLAPSED" {
			return t, false
		}
	}
	return t, true
}

// byWindows lays out the parts as a BOUNDS line says. Its ranges may take in the shadows.
func (a *arrangement) byWindows() (tiling, error) {
	windows := map[int]indexBox{}
	for rank, r := range a.ranks {
		w, own, empty := indexBox{r.first, r.last}, a.own(rank), false
		for k, dim := range a.Window() {
			switch shadow := a.declared.Shadow(k); {
			case own == nil:
			case dim.Upper == nil:
				w.last[k] = own[k] - 1
			case w.last[k]-w.first[k]+1 == r.extents[k]:
				w.first[k], w.last[k] = w.first[k]+shadow.Low, w.last[k]-shadow.High
			}
			empty = empty || w.last[k] < w.first[k]
		}
		if own == nil && (empty || !r.exists) {
			continue
		}
		for k := range a.axes() {
			if own == nil || w.last[k]-w.first[k]+1 != own[k] {
				return tiling{}, fmt.Errorf("%s, but BOUNDS gives it the indices %d:%d on axis %d; correct that line, and declare any other cells with !HPF$ SHADOW",
					a.holding(rank), r.first[k], r.last[k], k+1)
			}
		}
		windows[rank] = w
	}
	return a.tile(windows)
}

var errNoGrid = errors.New("the parts that BOUNDS gives do not fill one array in rows and columns")

// tile lays out the windows of the ranks that have elements.
func (a *arrangement) tile(windows map[int]indexBox) (t tiling, err error) {
	type span struct{ first, last int }
	spans, formats, shape, cells := make([][]span, a.axes()), make([]layout.Format, a.axes()), make([]int, a.axes()), 1
	byFirst := func(x, y span) int { return cmp.Or(x.first-y.first, x.last-y.last) }
	var grid []int
	for k := range spans {
		for _, w := range windows {
			spans[k] = append(spans[k], span{w.first[k], w.last[k]})
		}
		slices.SortFunc(spans[k], byFirst)
		spans[k] = slices.Compact(spans[k])
		sizes := make([]int, max(len(spans[k]), 1))
		for i, s := range spans[k] {
			if sizes[i] = s.last - s.first + 1; i > 0 {
				before := spans[k][i-1]
				if s.first > before.last+1 || s.first == before.first || s.last < before.last {
					return t, fmt.Errorf("%w: on axis %d, %d:%d comes after %d:%d; correct that line", errNoGrid, k+1, s.first, s.last, before.first, before.last)
				}
				sizes[i], t.repeats = s.last-before.last, t.repeats || s.first <= before.last
			}
			shape[k] += sizes[i]
		}
		if cells *= len(sizes); cells > max(len(windows), 1) {
			return t, fmt.Errorf("%w: some elements are on no rank; correct that line", errNoGrid)
		}
		if len(sizes) > 1 || k == a.axes()-1 && grid == nil { // with no axis distributed, it would be replicated
			formats[k], grid = layout.GenBlock(sizes...), append(grid, len(sizes))
		}
	}
	owners := slices.Repeat([]int{-1}, cells)
	t.skip = map[int]perAxis{}
	for _, rank := range slices.Sorted(maps.Keys(windows)) {
		w, cell, skip := windows[rank], 0, perAxis{}
		for k := range spans {
			i, _ := slices.BinarySearchFunc(spans[k], span{w.first[k], w.last[k]}, byFirst)
			if cell = cell*len(spans[k]) + i; i > 0 {
				skip[k] = spans[k][i-1].last + 1 - w.first[k]
			}
		}
		if t.skip[rank] = skip; owners[cell] < 0 {
			owners[cell] = rank
		} else {
			t.repeats = true
		}
	}
	if len(windows) == 0 {
		owners[0] = 0
	} else if slices.Contains(owners, -1) {
		return t, fmt.Errorf("%w: some elements are on no rank; correct that line", errNoGrid)
	}
	t.Layout, err = a.simplest(layout.Dist(formats...).Onto(grid...).On(owners...), shape)
	return t, err
}
