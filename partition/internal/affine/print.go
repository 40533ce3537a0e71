package affine

import (
	"cmp"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A Printer writes expressions as Go.
type Printer struct {
	Symbol   func(*Symbol) string
	Function func(Op) string // the name of Min, Max, Floor or Select
}

// Plain prints for people.
var Plain = Printer{
	Symbol:   func(s *Symbol) string { return s.Name },
	Function: func(op Op) string { return map[Op]string{Min: "min", Max: "max", Floor: "floor", Select: "if"}[op] },
}

func (e Expr) String() string { return Plain.Expr(e) }
func (c Cond) String() string { return Plain.Cond(c) }

// Expr returns an expression's text.
func (p Printer) Expr(e Expr) string {
	e = e.Simplify()
	var b strings.Builder
	write := func(n int, text string) {
		if n < 0 {
			b.WriteString("-")
		} else if b.Len() > 0 {
			b.WriteString("+")
		}
		b.WriteString(text)
	}
	terms := slices.Clone(e.Terms)
	slices.SortStableFunc(terms, func(x, y Term) int { return cmp.Compare(0, x.Coefficient) - cmp.Compare(0, y.Coefficient) })
	if e.Constant > 0 && len(terms) > 0 && terms[0].Coefficient < 0 {
		write(1, strconv.Itoa(e.Constant))
		e.Constant = 0
	}
	for _, t := range terms {
		var factors []string
		if n := max(t.Coefficient, -t.Coefficient); n != 1 {
			factors = append(factors, strconv.Itoa(n))
		}
		for _, f := range t.Factors {
			text := p.atom(f)
			if (f.Op == Quo || f.Op == Rem) && len(factors) > 0 {
				text = "(" + text + ")"
			}
			factors = append(factors, text)
		}
		write(t.Coefficient, strings.Join(factors, "*"))
	}
	if e.Constant != 0 || b.Len() == 0 {
		write(e.Constant, strconv.Itoa(max(e.Constant, -e.Constant)))
	}
	return b.String()
}

// Operand is Expr with parentheses round all that an operator could split.
func (p Printer) Operand(e Expr) string {
	e = e.Simplify()
	if a := e.Atom(); a != nil && a.Op != Quo && a.Op != Rem || e.IsConstant() && e.Constant >= 0 {
		return p.Expr(e)
	}
	return "(" + p.Expr(e) + ")"
}

func (p Printer) atom(a *Atom) string {
	switch a.Op {
	case Name:
		return p.Symbol(a.Symbol)
	case Quo:
		return p.Operand(a.Args[0]) + "/" + strconv.Itoa(a.Divisor)
	case Rem:
		return p.Operand(a.Args[0]) + "%" + strconv.Itoa(a.Divisor)
	}
	args := lists.Map(a.Args, func(arg Expr) string { return p.Expr(arg) })
	if a.Cond != nil {
		args = slices.Insert(args, 0, p.Cond(*a.Cond))
	}
	if a.Op == Floor {
		args = append(args, strconv.Itoa(a.Divisor))
	}
	return p.Function(a.Op) + "(" + strings.Join(args, ", ") + ")"
}

// Cond returns a condition's text.
func (p Printer) Cond(c Cond) string {
	if !c.IsJoin() {
		return p.Expr(c.Left) + " " + c.Op.String() + " " + p.Expr(c.Right)
	}
	if len(c.Parts) == 0 {
		return strconv.FormatBool(c.IsTrue())
	}
	parts := make([]string, len(c.Parts))
	for i, part := range c.Parts {
		parts[i] = p.Cond(part)
		if part.Op == token.LOR {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	return strings.Join(parts, " "+c.Op.String()+" ")
}
