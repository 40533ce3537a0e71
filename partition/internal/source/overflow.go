package source

import (
	"fmt"
	"go/ast"
	"maps"
	"math/bits"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// The analysis rewrites bounds and subscripts as if integers had no end: i <= n becomes i < n+1. That is
// right while the values in them leave room, which is checked when the program runs.

// roomBits is the size that a bound or a subscript may reach.
const roomBits = 60

// weight returns how many times larger than its symbols an expression can be.
func weight(e affine.Expr) (sum float64) {
	for _, term := range e.Terms {
		inner := 1.0
		for _, arg := range term.Factors[0].Args {
			if term.Factors[0].Op != affine.Rem {
				inner = max(inner, weight(arg))
			}
		}
		sum += inner * float64(max(term.Coefficient, -term.Coefficient))
	}
	return sum
}

// sizes collects the values that a nest's integers depend on, with the bits that each may have.
type sizes struct{ limits map[string]ir.Limit }

func (s sizes) cond(c affine.Cond) {
	s.expr(c.Left.Minus(c.Right), 1)
	for _, part := range c.Parts {
		s.cond(part)
	}
}

func (s sizes) expr(e affine.Expr, scale float64) {
	scale *= max(1, weight(e))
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
			key, room := term.Key(), roomBits-bits.Len64(uint64(min(scale, maxCoefficient)))
			if known, ok := s.limits[key]; !ok || room < known.Bits {
				s.limits[key] = ir.Limit{Value: affine.Term{Coefficient: 1, Factors: term.Factors}.Expr(), Bits: room}
			}
		}
	}
}

// extremes takes the minima and maxima in a value, since sums are moved into them.
func (s sizes) extremes(e affine.Expr) {
	for _, term := range e.Terms {
		for _, a := range term.Factors {
			for _, arg := range a.Args {
				if a.Op == affine.Min || a.Op == affine.Max {
					s.expr(arg, weight(e))
				} else {
					s.extremes(arg)
				}
			}
		}
	}
}

// checkSizes has the values that a nest's loops, guards and subscripts depend on checked: on entry if possible, where
// the original can be called instead.
func (r *region) checkSizes(at ast.Node) {
	s := sizes{map[string]ir.Limit{}}
	for _, statement := range r.statements {
		if len(statement.Loops) == 0 {
			continue
		}
		for _, l := range statement.Loops {
			s.expr(l.First, 1)
			s.cond(l.While)
		}
		s.cond(affine.And(statement.Guards...))
		for p := range statement.Code.Pieces() {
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
	for _, key := range slices.Sorted(maps.Keys(s.limits)) {
		switch l := s.limits[key]; {
		case !slices.ContainsFunc(l.Value.Symbols(), func(s *affine.Symbol) bool { return r.program.Meanings[s].Array == nil }): // lengths are far smaller
		case r.atEntry(l.Value.Symbols()):
			r.program.Limits = withLimit(r.program.Limits, l)
		default:
			r.ahead = append(slices.Clip(r.ahead), check{code: l.Code(),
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
