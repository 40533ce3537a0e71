package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

// A table is the nested slices through which a phase accesses an array.
type table struct {
	*plan.Use
	name   string
	origin *affine.Symbol // of a skewed one, if that is not 0

	columns    string // the name for copies of its columns, if it may have them
	hasColumns bool
	isColumn   bool // it is one of those
}

func (e *emitter) printer() affine.Printer {
	return affine.Printer{Symbol: e.symbol, Function: func(op affine.Op) string {
		name := map[affine.Op]string{affine.Min: "Min", affine.Max: "Max", affine.Floor: "FloorDiv", affine.Select: "If"}[op]
		if builtin := strings.ToLower(name); (op == affine.Min || op == affine.Max) && !e.Declared(builtin) {
			return builtin
		}
		return e.spmd + "." + name
	}}
}

func (e *emitter) symbol(s *affine.Symbol) string {
	switch m := e.Definitions[s]; {
	case e.symbols[s] != "":
		return e.symbols[s]
	case m.Array != nil:
		return fmt.Sprintf("%s.Len(%d)", e.handles[m.Array], m.Axis)
	default:
		return e.code(m.Code)
	}
}

func (e *emitter) expr(x affine.Expr) string { return e.printer().Expr(x) }
func (e *emitter) cond(c affine.Cond) string { return e.printer().Cond(c) }

// index is expr for a subscript, which must not be a negative constant.
func (e *emitter) index(x affine.Expr) string {
	if x.IsConstant() && x.Constant < 0 {
		return fmt.Sprintf("%s.Int(%d)", e.spmd, x.Constant)
	}
	return e.expr(x)
}

func (e *emitter) code(code ir.Code) string {
	var b strings.Builder
	for i := range code {
		switch p := &code[i]; {
		case e.hoistedFactors[p] != "":
			b.WriteString(e.hoistedFactors[p])
		case p.SpmdFunc != "":
			b.WriteString(e.spmd + "." + p.SpmdFunc)
		case p.Factor != nil:
			b.WriteString(e.code(p.Factor))
		case p.Int != nil:
			b.WriteString(e.integer(code, i))
		case p.Access != nil && e.unread(p.Access):
			b.WriteString("_")
		case p.Access != nil:
			b.WriteString(e.access(p.Access))
		case i > 0 && code[i-1].Access != nil && e.unread(code[i-1].Access) && strings.HasPrefix(p.Text, " :=") &&
			(i < 2 || !strings.HasSuffix(code[i-2].Text, ", ")):
			b.WriteString(" =" + p.Text[len(" :="):])
		default:
			b.WriteString(p.Text)
		}
	}
	return b.String()
}

// integer returns a piece that is an integer expression, in parentheses unless it stands alone.
func (e *emitter) integer(code ir.Code, i int) string {
	x := code[i].Int.Substitute(e.values)
	before, after := "(", ")"
	if i > 0 {
		before = strings.TrimSpace(code[i-1].Text)
	}
	if i+1 < len(code) {
		after = strings.TrimSpace(code[i+1].Text)
	}
	switch {
	case i > 0 && strings.HasSuffix(code[i-1].Text, "range "):
		return e.expr(x)
	case x.IsConstant():
		return fmt.Sprintf("%s.Int(%d)", e.spmd, x.Constant)
	case strings.Contains(before, "//"): // what ends it may be a comment's
	case before != "" && after != "" && strings.Contains("([,", before[len(before)-1:]) && strings.Contains(")],", after[:1]):
		return e.expr(x)
	}
	return e.printer().Operand(x)
}

// unread reports whether an access writes a statement's local variable that the output never reads.
func (e *emitter) unread(a *ir.Access) bool {
	return a.Var.Kind == ir.Local && !a.Read && !e.wasRead[a.Var]
}

func (e *emitter) access(a *ir.Access) string {
	if a.Var.Kind != ir.Array {
		e.read[a.Var] = e.read[a.Var] || a.Read && !a.KeepsOld
		return e.name(a.Var)
	}
	if name := e.slices[a.Var]; name != "" {
		return name
	}
	if text := e.hoistedAccesses[a]; text != "" {
		return text
	}
	return e.tables[a].name + e.subscripts(e.stored(a))
}

// stored returns an access's subscripts in the order of its table, in terms of the output's iterators.
func (e *emitter) stored(a *ir.Access) []ir.Subscript {
	t, subscripts := e.tables[a], slices.Clone(a.Subscripts)
	if f := t.Layout; f.Template != nil {
		slab, _ := f.Slab(a.Exprs())
		if t.origin != nil {
			slab = slab.Minus(affine.Of(t.origin))
		}
		subscripts = []ir.Subscript{{Expr: &slab}}
		if !f.Skewed {
			subscripts[0] = a.Subscripts[f.Axis()]
		}
		for _, axis := range f.Kept(a.Var.Axes) {
			subscripts = append(subscripts, a.Subscripts[axis])
		}
	}
	if t.isColumn {
		subscripts = subscripts[:1]
	}
	for i, s := range subscripts {
		if s.Expr != nil {
			subscripts[i].Expr = s.Expr.Substitute(e.values).Pointer()
		}
	}
	return subscripts
}

func (e *emitter) subscripts(subscripts []ir.Subscript) (text string) {
	for _, s := range subscripts {
		if s.Expr != nil {
			text += "[" + e.index(*s.Expr) + "]"
		} else {
			text += "[" + e.code(s.Code) + "]"
		}
	}
	return text
}
