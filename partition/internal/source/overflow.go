package source

import (
	"fmt"
	"go/ast"
	"maps"
	"math/bits"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// The analysis rewrites bounds and subscripts as if integers could not overflow: i <= n becomes i < n+1.
// That holds while the values are small enough, which is checked when the program runs.

// maxValueBits bounds the magnitude of a loop bound or a subscript.
const maxValueBits = 60

// magnification returns how many times larger than its symbols an expression can be.
func magnification(e affine.Expr) (sum float64) {
	for _, term := range e.Terms {
		inner := 1.0
		for _, arg := range term.Factors[0].Args {
			if term.Factors[0].Op != affine.Rem {
				inner = max(inner, magnification(arg))
			}
		}
		sum += inner * float64(max(term.Coefficient, -term.Coefficient))
	}
	return sum
}

// A limitSet has the limit of each value that a nest's integers depend on.
type limitSet map[string]ir.Limit

func (s limitSet) cond(c affine.Cond) {
	s.expr(c.Left.Minus(c.Right), 1)
	for _, part := range c.Parts {
		s.cond(part)
	}
}

func (s limitSet) expr(e affine.Expr, scale float64) {
	scale *= max(1, magnification(e))
	remainders := map[string]bool{} // x&7 is x less a multiple of a quotient, and is small whatever x is
	for _, term := range e.Terms {
		if a := term.Factors[0]; (a.Op == affine.Floor && -term.Coefficient%a.Divisor == 0 || a.Op == affine.Rem) && len(term.Expr().Iterators()) == 0 {
			remainders[term.Key()] = true
			for _, inner := range a.Args[0].Terms {
				remainders[inner.Key()] = remainders[inner.Key()] || a.Op == affine.Floor
			}
		}
	}
	for _, term := range e.Terms {
		switch a := term.Factors[0]; {
		case remainders[term.Key()]:
		case len(term.Factors) == 1 && a.Op != affine.Name:
			for _, arg := range a.Args {
				s.expr(arg, 1)
			}
			if a.Cond != nil {
				s.cond(*a.Cond)
			}
		case len(term.Expr().Iterators()) == 0:
			key, allowed := term.Key(), maxValueBits-bits.Len64(uint64(min(scale, maxCoefficient)))
			if known, ok := s[key]; !ok || allowed < known.Bits {
				s[key] = ir.Limit{Value: affine.Term{Coefficient: 1, Factors: term.Factors}.Expr(), Bits: allowed}
			}
		}
	}
}

// extremes limits the arguments of minima and maxima, since the analysis moves sums into them.
func (s limitSet) extremes(e affine.Expr) {
	for _, term := range e.Terms {
		for _, a := range term.Factors {
			for _, arg := range a.Args {
				if a.Op == affine.Min || a.Op == affine.Max {
					s.expr(arg, magnification(e))
				} else {
					s.extremes(arg)
				}
			}
		}
	}
}

// checkOverflow limits the values that a nest's loops, guards and subscripts depend on. They are checked on entry if
// possible, where the original can be called instead.
func (r *nestBuilder) checkOverflow(at ast.Node) {
	s := limitSet{}
	for _, statement := range r.statements {
		if len(statement.Loops) == 0 {
			continue
		}
		for _, l := range statement.Loops {
			s.expr(l.First, 1)
			s.cond(l.While)
		}
		s.cond(affine.And(statement.Guards...))
		for _, p := range statement.Code.Pieces() {
			if p.Int != nil {
				s.extremes(*p.Int)
			}
			for axis := 0; p.Access != nil && axis < len(p.Access.Subscripts); axis++ {
				if e := p.Access.Subscripts[axis].Expr; e != nil {
					s.expr(*e, 1)
				}
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s)) {
		switch l := s[key]; {
		case lists.All(l.Value.Symbols(), func(s *affine.Symbol) bool { return r.program.Definitions[s].Array != nil }): // lengths are far smaller
		case r.atEntry(l.Value.Symbols()):
			r.program.Limits = withLimit(r.program.Limits, l)
		default:
			r.preconditions = append(slices.Clip(r.preconditions), check{code: l.Code(),
				message: fmt.Sprintf("%v: %v is so large that the bounds of this loop could overflow; keep it within ±2^%d", r.line(at), l.Value, l.Bits)})
		}
	}
}

// withLimit returns limits that have the tighter of two on one value.
func withLimit(limits []ir.Limit, l ir.Limit) []ir.Limit {
	limits = slices.Clone(limits)
	if i := slices.IndexFunc(limits, func(other ir.Limit) bool { return other.Value.Equal(l.Value) }); i >= 0 {
		limits[i].Bits = min(limits[i].Bits, l.Bits)
		return limits
	}
	return append(limits, l)
}
