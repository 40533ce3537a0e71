package signature

import (
	"slices"

	"github.com/trine-hpc/trine/internal/hpf"
)

// A Dummy is what the debug information demands of an argument's value. The zero
// Dummy demands nothing.
type Dummy struct {
	// Extents are those of an explicit-shape or assumed-size array, with the axis that
	// is fastest in memory first. One that is not a constant is 0.
	Extents []int
	Length  int  // of a scalar string, if that is fixed
	C       bool // the routine is written in C
}

// dummies returns what the compiled routine demands of each declared argument.
func (c comparison) dummies() []Dummy {
	dummies := make([]Dummy, len(c.declared.Args))
	for i, arg := range c.declared.Args[:min(len(dummies), len(c.compiled.params))] {
		p, d := c.compiled.params[i], &dummies[i]
		d.C = !c.compiled.fortran
		switch {
		case arg.Type == hpf.Character && !d.C && p.class == character && p.form == scalar:
			d.Length = p.size
		case arg.Dims != nil && p.form != described && p.size == types[arg.Type].size: // not C's double[2] for a complex
			d.Extents = p.extents
		}
	}
	return dummies
}

// sameRanks reports whether a generic name could resolve to the compiled routine.
func (c comparison) sameRanks() bool {
	return slices.EqualFunc(c.declared.Args, c.compiled.params, func(arg *hpf.Arg, p param) bool { return len(arg.Dims) == p.rank })
}
