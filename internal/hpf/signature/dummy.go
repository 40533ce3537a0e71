package signature

import (
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A Dummy is what the routine demands of an argument's value. The zero Dummy demands nothing.
type Dummy struct {
	// Axes are an array's bounds, with the axis that is fastest in memory first. Debug
	// information gives only constant extents.
	Axes   []fsource.Axis
	Length int  // of a scalar string, if that is fixed
	C      bool // the routine is written in C
}

// dummies returns what the source alone shows.
func (s Source) dummies(r *hpf.Routine) []Dummy {
	dummies := make([]Dummy, len(r.Args))
	for i, arg := range r.Args {
		switch d := s.dummy(arg); {
		case d == nil:
		case arg.Type == hpf.Character && d.Rank == 0:
			dummies[i].Length, _ = strconv.Atoi(d.Type.Length)
		case arg.Dims != nil:
			dummies[i].Axes, dummies[i].C = d.Axes, d.Type.Base == ""
		}
	}
	return dummies
}

// refine adds what the debug information shows.
func (c comparison) refine(dummies []Dummy) {
	for i, arg := range c.declared.Args {
		p, ok := c.param(arg)
		if !ok {
			continue
		}
		d := &dummies[i]
		d.C = !c.compiled.fortran
		switch {
		case arg.Type == hpf.Character && !d.C && p.class == character && p.form == scalar:
			d.Length = p.size
		case arg.Dims == nil || p.form == inDescriptor:
		case p.size != types[arg.Type].size: // such as C's double[2] for a complex
			d.Axes = nil
		case d.Axes == nil:
			for _, extent := range p.extents {
				axis := fsource.Axis{Lower: fsource.Constant(1)}
				if extent > 0 {
					axis.Upper = fsource.Constant(extent)
				}
				d.Axes = append(d.Axes, axis)
			}
		}
	}
}

// sameRanks reports whether a generic name could resolve to the compiled routine.
func (c comparison) sameRanks() bool {
	return !slices.ContainsFunc(c.declared.Args, func(arg *hpf.Arg) bool {
		p, _ := c.param(arg)
		return len(arg.Dims) != p.rank
	})
}
