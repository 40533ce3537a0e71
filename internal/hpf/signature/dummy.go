package signature

import (
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// TakesStrides reports whether the source shows that arg's dummy is not CONTIGUOUS.
func (s Source) TakesStrides(arg *hpf.Arg) bool {
	d := s.dummy(arg)
	return d != nil && !d.Contiguous
}

// TakesElement reports whether arg is a PRIVATE array that holds a scalar dummy.
func (s Source) TakesElement(arg *hpf.Arg) bool {
	d := s.dummy(arg)
	return d != nil && d.Rank == 0 && !s.routine.Elemental && mayHoldScalar(arg)
}

// mayHoldScalar is true of "PRIVATE x" with x(1), which is how a rank keeps its own scalar.
func mayHoldScalar(arg *hpf.Arg) bool {
	return arg.Role == hpf.Private && len(arg.Dims) == 1 && arg.Dims[0].Lower == nil && arg.Dims[0].Upper != nil && arg.Dims[0].Upper.String() == "1"
}

// checkIntents compares what only a source shows: intents, OPTIONAL, CONTIGUOUS and the calls of
// callbacks. It refuses only differences that do harm.
func (s Source) checkIntents(r *hpf.Routine) error {
	if s.routine == nil || s.positions == nil && len(r.Args) != len(s.routine.Dummies) {
		return nil
	}
	for i, arg := range r.Args {
		d := s.dummy(arg)
		if d == nil {
			continue
		}
		if arg.Type == hpf.Procedure {
			if err := s.checkCallback(arg); err != nil {
				return err
			}
		}
		if here, there, remedy := s.difference(r, arg, d); remedy != "" {
			return mistake(arg.Pos, "argument %d of %s, %s, is %s here but %s %s; %s", i+1, r.Name, arg.Name, here, there, s.where(), remedy)
		}
	}
	return nil
}

func (s Source) difference(r *hpf.Routine, arg *hpf.Arg, d *fsource.Dummy) (here, there, remedy string) {
	// Other arguments are always present and dense, and have no values to move between ranks.
	given := arg.Role == hpf.Given
	there = "INTENT(" + d.Intent + ")"
	switch {
	// Debug information lacks these where a lower bound is not a constant.
	case !s.routine.Typed && d.AssumedShape && (!fitsType(arg, d) || d.Rank != len(arg.Dims)):
		return types[arg.Type].spelling + colons(len(arg.Dims)), spell(d.Type) + colons(d.Rank), "declare it so"
	case arg.Optional && !d.Optional && arg.Visible() && d.Type.Base != "": // C may test any pointer
		return "OPTIONAL", "not OPTIONAL", "remove OPTIONAL"
	case given && d.Contiguous && arg.Descriptor && !arg.Contiguous && r.Module == "" && !r.BindC:
		return "not CONTIGUOUS", "CONTIGUOUS", "add CONTIGUOUS"
	case arg.Type == hpf.Character && arg.Intent == hpf.In, arg.Type == hpf.Procedure, arg.ByValue: // such a string is copied
	case arg.Type == hpf.Object && arg.Intent == hpf.In && d.Intent == "IN": // what it points to may be written

	case arg.Intent == hpf.In && d.Intent != "" && d.Intent != "IN" && (given || arg.Particles != nil):
		return "INTENT(IN)", there, "declare it " + there
	case arg.Intent == hpf.In && d.WrittenBy != "" && arg.Visible():
		remedy = "declare it INTENT(INOUT)"
		if arg.Dims != nil {
			remedy += ", and pass a copy if you need its old values"
		}
		return "INTENT(IN)", s.written(d), remedy
	case arg.Intent != hpf.Out, arg.Accumulate && d.Intent != "IN": // which starts from zeros
	case d.Intent == "INOUT" && (given || arg.Particles != nil), d.Intent == "IN" && (given || arg.Particles != nil || arg.Role == hpf.Status):
		return "INTENT(OUT)", there, "declare it " + there
	case d.Intent == "" && d.ReadsFirst && given && arg.Reduce == "": // a REDUCE scalar starts from zero too
		return "INTENT(OUT)", "is read before it is set", "declare it INTENT(INOUT)"
	}
	return "", "", ""
}

func (s Source) written(d *fsource.Dummy) string {
	if d.WrittenBy == s.routine.Name {
		return "is written"
	}
	return "is written, by way of " + d.WrittenBy + ","
}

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
		case arg.Type == hpf.Character && (d.Rank == 0 || arg.Dims != nil):
			if dummies[i].Length, _ = strconv.Atoi(d.Type.Length); arg.Dims != nil && !arg.IsDynamic() {
				dummies[i].Axes = d.Axes
			}
		case arg.IsDynamic():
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
		case arg.Dims == nil || p.form == inDescriptor || arg.IsList():
		case p.size != types[arg.NativeType()].size: // such as C's double[2] for a complex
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
