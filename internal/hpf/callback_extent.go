package hpf

import (
	"fmt"
	"strings"
)

// AllAxes is the Axis of SIZE(a).
const AllAxes = -1

// A Speller writes the extents of a callback's arrays in Go or Fortran, with constants as their values.
type Speller struct {
	Scalar   func(*Arg) string
	Imported func(k int) string // of the callback's Imports
	Size     func(array *Arg, axis int) string
	// Call writes MOD, ABS or "**".
	Call func(name string, operands []string) string
}

// Extent returns an operand for the number of indices along an axis that has an upper bound.
func (s Speller) Extent(d Dim) string {
	if n, isConstant := constantExtent(d); isConstant {
		return fmt.Sprint(n)
	} else if d.Lower == nil {
		return fmt.Sprintf("max(%s, 0)", s.Expression(d.Upper))
	}
	return fmt.Sprintf("max(%s - %s + 1, 0)", s.Expression(d.Upper), s.operand(d.Lower))
}

func constantExtent(d Dim) (n int, ok bool) {
	if !isConstant(d.Lower) || !isConstant(d.Upper) {
		return 0, false
	}
	n, _, err := d.Extent(nil)
	return n, err == nil
}

// Expression returns a bound.
func (s Speller) Expression(e Expr) string {
	switch e := e.(type) {
	case *reference:
		if e.arg.Index < 0 {
			return s.Imported(-1 - e.arg.Index)
		}
		return s.Scalar(e.arg)
	case *Inquiry:
		return s.Size(e.Array, e.Axis)
	case *negation:
		return "-" + s.operand(e.x)
	case *binary:
		return s.operand(e.x) + " " + string(e.op) + " " + s.operand(e.y)
	case *intrinsic:
		var args []string
		for _, arg := range e.args {
			args = append(args, s.operand(arg))
		}
		if e.picks() {
			return strings.ToLower(e.name) + "(" + strings.Join(args, ", ") + ")"
		}
		return s.Call(e.name, args)
	}
	return fmt.Sprint(e.(*literal).value.Int)
}

func (s Speller) operand(e Expr) string {
	text := s.Expression(e)
	if precedence(e) < primary || text[0] == '-' {
		return "(" + text + ")"
	}
	return text
}

func isConstant(e Expr) bool {
	constant := true
	operands(e, func(*Arg, Pos) { constant = false })
	return constant
}

// operands calls visit for each argument that e uses.
func operands(e Expr, visit func(a *Arg, at Pos)) {
	switch e := e.(type) {
	case *reference:
		visit(e.arg, e.at)
	case *Inquiry:
		if e.Array != nil {
			visit(e.Array, e.At)
		}
	case *negation:
		operands(e.x, visit)
	case *binary:
		operands(e.x, visit)
		operands(e.y, visit)
	case *intrinsic:
		for _, arg := range e.args {
			operands(arg, visit)
		}
	}
}
