// Package picture shows which rank owns what under a layout.
//
// A picture never samples, which would hide a cyclic pattern. It draws runs of
// indices that have one owner and, if there are too many, only the first ones.
package picture

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/layout"
)

const maxPlanes = 6

// cuts divide the start of an axis into cells: cell k is [cuts[k], cuts[k+1]).
type cuts []int

func (c cuts) cells() int { return len(c) - 1 }
func (c cuts) end() int   { return c[len(c)-1] }

// runs returns the first runs of an axis, at most limit of them, in a layout
// that is not empty. The axis -1 stands for one that the array lacks.
func runs(l *layout.Layout, axis, limit int) cuts {
	if axis < 0 {
		return cuts{0, 1}
	}
	c, index := cuts{0}, make([]int, l.Axes())
	for c.end() < l.Extent(axis) && c.cells() < limit {
		lo := c.end()
		index[axis] = lo
		held := l.Part(l.Owner(index...)).Indices(axis)
		first, _ := held.Local(lo)
		c = append(c, lo+sort.Search(held.Len()-first, func(k int) bool { return held.Global(first+k) != lo+k }))
	}
	return c
}

// each returns one cell for every index.
func each(extent int) cuts {
	c := make(cuts, extent+1)
	for i := range c {
		c[i] = i
	}
	return c
}

// drawnAxes returns the axes that run down and across.
func drawnAxes(l *layout.Layout) (down, across int) {
	if l.Axes() < 2 {
		return -1, l.Axes() - 1
	}
	return 0, 1
}

func extent(l *layout.Layout, axis int) int {
	if axis < 0 {
		return 1
	}
	return l.Extent(axis)
}

// A plane fixes all axes but the first two, each within a run.
type plane struct {
	layout *layout.Layout
	index  []int
	title  string
}

// planes returns the first planes, and whether there are more.
func planes(l *layout.Layout) (all []plane, more bool) {
	if l.Size() == 0 {
		return nil, false
	}
	all = []plane{{layout: l, index: make([]int, l.Axes())}}
	for axis := 2; axis < l.Axes(); axis++ {
		c := runs(l, axis, maxPlanes+1)
		var next []plane
		for _, p := range all {
			for k := range c.cells() {
				index := slices.Clone(p.index)
				index[axis] = c[k]
				next = append(next, plane{l, index, p.title + ", " + span(c[k], c[k+1])})
			}
		}
		more = more || len(next) > maxPlanes
		all = next[:min(len(next), maxPlanes)]
	}
	for i, p := range all {
		if p.title != "" {
			all[i].title = "[:, :" + p.title + "]"
		}
	}
	return all, more
}

func (p plane) owner(row, column int) int {
	down, across := drawnAxes(p.layout)
	if down >= 0 {
		p.index[down] = row
	}
	if across >= 0 {
		p.index[across] = column
	}
	return p.layout.Owner(p.index...)
}

// mark is what a cell shows of its owner.
func mark(l *layout.Layout, rank int) string {
	if l.Replicas() > 1 {
		return strconv.Itoa(rank) + "+"
	}
	return strconv.Itoa(rank)
}

func span(lo, hi int) string {
	if hi == lo+1 {
		return strconv.Itoa(lo)
	}
	return fmt.Sprintf("%d:%d", lo, hi)
}

func title(l *layout.Layout) string {
	text := fmt.Sprintf("%v on %s", l, human.Count(l.Ranks(), "rank", "ranks"))
	if grid := hidden.Of(l).Divisions(); len(grid) > 1 && slices.Max(grid) > 1 {
		text += ", grid " + human.Shape(grid)
	}
	return text
}

// notes say what a picture with those cells leaves out.
func notes(l *layout.Layout, rows, columns cuts, morePlanes bool) (lines []string) {
	down, across := drawnAxes(l)
	var shown []string
	for i, axis := range []int{down, across} {
		if end := []cuts{rows, columns}[i].end(); end < extent(l, axis) {
			shown = append(shown, fmt.Sprintf("0:%d of axis %d", end, axis))
		}
	}
	if morePlanes {
		shown = append(shown, fmt.Sprintf("the first %d planes", maxPlanes))
	}
	if len(shown) > 0 {
		lines = append(lines, "Only part is drawn: "+strings.Join(shown, ", ")+".")
	}
	if l.Replicas() > 1 {
		lines = append(lines, fmt.Sprintf("+ means that %d ranks each hold a copy.", l.Replicas()))
	}
	return lines
}

const empty = "The array has no elements."
