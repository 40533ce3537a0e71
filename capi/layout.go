package main

// #include "private.h"
import "C"

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
)

// A teamLayout is a layout on a team.
type teamLayout struct {
	*hostTeam
	layout  *layout.Layout
	leading int // a descriptor's leading dimension, or 0
}

func (p *teamLayout) part() layout.Part { return p.layout.Part(p.rank()) }

// stored returns the local extents with their shadows.
func (p *teamLayout) stored() []int {
	extents := p.part().Shape()
	for k := range extents {
		extents[k] += p.layout.Shadow(k).Low + p.layout.Shadow(k).High
	}
	return extents
}

func (c *call) layout(handle C.trine_layout) *teamLayout {
	p := layouts.find(handle, "the layout")
	if p.hostTeam != c.hostTeam {
		refuse(badHandle, "the layout belongs to another team")
	}
	c.agreeOnLayout(p.layout)
	return p
}

// agreeOnLayout adds a hash because a long mapping's text is abridged.
func (c *call) agreeOnLayout(l *layout.Layout) {
	c.With("%v", l).WithHash(agree.Hash(0).Layout(l))
}

var periodicClause = regexp.MustCompile(`(?i)PERIODIC\s*\(([^)]*)\)`)

// parse reads a mapping whose periodic axes count from the team's origin.
func (m *hostTeam) parse(text string, axes int) layout.Mapping {
	mapping := collective.Must(layout.Parse(text))
	if clause := periodicClause.FindStringSubmatch(mapping.String()); clause != nil {
		var periodic []int
		for number := range strings.SplitSeq(clause[1], ",") {
			periodic = append(periodic, m.axis(collective.Must(strconv.Atoi(number)), axes))
		}
		mapping = mapping.Periodic(periodic...)
	}
	return mapping
}

//export trine_layout_create
func trine_layout_create(team C.trine_team, mapping *C.const_char, axes C.int, shape *C.const_int64, out *C.trine_layout) C.int {
	return collectively("trine_layout_create", team, func(c *call) func() {
		needPointer(out, "the result")
		extents := perAxis(shape, int(axes), "the shape")
		l := collective.Must(layout.New(c.parse(textAt(mapping, "the mapping"), len(extents)), c.size(), extents...))
		if c.origin == 1 && l.Order() != layout.ColumnMajor {
			refuse(badArgument, "Fortran's arrays are column-major; drop ROW_MAJOR")
		}
		c.agreeOnLayout(l)
		return func() { *out = layouts.add(&teamLayout{hostTeam: c.hostTeam, layout: l}) }
	})
}

//export trine_layout_free
func trine_layout_free(handle *C.trine_layout) C.int {
	return runExported("trine_layout_free", func() { layouts.remove(handle) })
}

//export trine_layout_extents
func trine_layout_extents(handle C.trine_layout, axes C.int, extents *C.int64_t) C.int {
	return runExported("trine_layout_extents", func() {
		p := layouts.find(handle, "the layout")
		if int(axes) != p.layout.Axes() {
			refuse(badArgument, "the layout has %s, not %d", human.Count(p.layout.Axes(), "axis", "axes"), axes)
		}
		out := sliceAt(extents, int(axes), "the result")
		for k, n := range p.part().Shape() {
			out[k] = C.int64_t(n)
		}
	})
}

//export trine_layout_count
func trine_layout_count(handle C.trine_layout, count *C.int64_t) C.int {
	return runExported("trine_layout_count", func() {
		p := layouts.find(handle, "the layout")
		needPointer(count, "the result")
		*count = C.int64_t(p.length(p.dimensions(nil)))
	})
}

//export trine_layout_indices
func trine_layout_indices(handle C.trine_layout, axis C.int, first, count C.int64_t, indices *C.int64_t) C.int {
	return runExported("trine_layout_indices", func() {
		p := layouts.find(handle, "the layout")
		held := p.part().Indices(p.axis(int(axis), p.layout.Axes()))
		start := int(first) - p.origin
		if int(first) < p.origin || count < 0 || int(count) > held.Len()-start {
			refuse(badArgument, "%d indices from %d on are asked for, but along axis %d this rank has %d, counted from %d",
				count, first, axis, held.Len(), p.origin)
		}
		out := sliceAt(indices, int(count), "the result")
		for i := range out {
			out[i] = C.int64_t(held.Global(start+i) + p.origin)
		}
	})
}

//export trine_layout_plan
func trine_layout_plan(from, to C.trine_layout, ranks C.int, sends, receives *C.int64_t) C.int {
	return runExported("trine_layout_plan", func() {
		target, source := layouts.find(to, "the target"), layouts.find(from, "the source")
		if target.hostTeam != source.hostTeam {
			refuse(badHandle, "the layouts belong to different teams")
		}
		if int(ranks) != source.size() {
			refuse(badArgument, "the team has %s, not %d", human.Count(source.size(), "rank", "ranks"), ranks)
		}
		out, in := sliceAt(sends, int(ranks), "sends"), sliceAt(receives, int(ranks), "receives")
		plan := collective.Must(redistribute.NewPlan(source.layout, target.layout, source.rank()))
		clear(out)
		clear(in)
		for peer, n := range plan.Sends() {
			out[peer] = C.int64_t(n)
		}
		for peer, n := range plan.Receives() {
			in[peer] = C.int64_t(n)
		}
		out[source.rank()], in[source.rank()] = C.int64_t(plan.Kept()), C.int64_t(plan.Kept())
	})
}
