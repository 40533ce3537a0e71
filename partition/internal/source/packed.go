package source

import (
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// packing returns how a type holds arrays, if it does so in a way that can be unpacked.
func (p *Package) packing(t types.Type) ir.Packing { return p.packingBeyond(t, map[types.Type]bool{}) }

func (p *Package) packingBeyond(t types.Type, seen map[types.Type]bool) ir.Packing {
	if isDense(t) {
		return ir.Dense
	}
	if _, ok := t.Underlying().(*types.Slice); ok {
		record, indirect := recordType(t)
		switch element := record.Underlying().(type) {
		case *types.Array:
			if !indirect && isStorable(element.Elem()) {
				return ir.Rows
			}
		case *types.Struct:
			if p.numbersIn(member{typ: element}) != nil {
				return ir.Records
			}
		}
		return ir.Plain
	}
	if seen[t] {
		return ir.Plain
	}
	seen[t] = true
	holdsArrays := func(f *types.Var) bool {
		return p.canName(f) && (isArray(f.Type()) || p.packingBeyond(f.Type(), seen) != ir.Plain)
	}
	if slices.ContainsFunc(fieldsOf(t), holdsArrays) {
		return ir.Fields
	}
	return ir.Plain
}

func (p *Package) canName(field *types.Var) bool {
	return field.Name() != "_" && (field.Exported() || field.Pkg() == p.types)
}

func isDense(t types.Type) bool {
	return types.TypeString(types.Unalias(t), nil) == "*gonum.org/v1/gonum/mat.Dense"
}

func isStorable(t types.Type) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && storedAs[b.Kind()] != ""
}

// fieldsOf returns those of a struct, or of what a pointer leads to.
func fieldsOf(t types.Type) []*types.Var {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = p.Elem()
	}
	if s, ok := t.Underlying().(*types.Struct); ok {
		return slices.Collect(s.Fields())
	}
	return nil
}

func elementOf(t types.Type) types.Type {
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

// An operand is a variable that is unpacked, or a field of one.
type operand struct {
	stem     string // of its parts' names
	typ      types.Type
	packing  ir.Packing
	stateful bool // its fields are assigned
}

func (u *unpacker) field(o operand, f *types.Var) operand {
	u.used[f] = true
	return operand{u.derived(o.stem, "."+f.Name()), f.Type(), u.packing(f.Type()), false}
}

// parts returns the plain parameters that stand for an operand, which some Go gives in the original's terms.
// Outer are the fields that lead to it.
func (u *unpacker) parts(o operand, source string, outer ...*types.Var) (list []ir.Part) {
	part := ir.Part{Name: o.stem, Type: u.typeText(o.typ), Source: source, Packing: o.packing}
	switch o.packing {
	case ir.Fields:
		if _, pointer := o.typ.Underlying().(*types.Pointer); pointer {
			u.structs[elementOf(o.typ)] = true
		}
		for _, f := range lists.Filter(fieldsOf(o.typ), func(f *types.Var) bool { return u.used[f] }) {
			if slices.Contains(outer, f) {
				u.fail(u.chain[0], "it follows the field %s to another %s", f.Name(), u.typeText(f.Type()))
			}
			list = append(list, u.parts(u.field(o, f), source+"."+f.Name(), append(slices.Clip(outer), f)...)...)
		}
		return list
	case ir.Records:
		if _, part.Indirect = recordType(o.typ); source != "" {
			u.records[elementOf(o.typ)] = true
		}
		for _, m := range u.numbersUsed(o) {
			part.Name, part.Type, part.Field, part.Record = u.derived(o.stem, m.path), "[]"+u.typeText(m.typ), m.path[1:], u.recordOf(o)
			list = append(list, part)
		}
		return list
	case ir.Rows:
		part.Type = "[][]" + u.typeText(elementOf(elementOf(o.typ)))
	case ir.Dense:
		if part.Type = "[][]float64"; u.measures {
			return []ir.Part{part, {Name: u.derived(o.stem, " columns"), Type: "int", Source: source + ".RawMatrix().Cols"}}
		}
	}
	return []ir.Part{part}
}
