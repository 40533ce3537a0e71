package source

import (
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// packing returns how a type holds arrays, if it does so in a way that can be unpacked.
func packing(t types.Type) ir.Packing {
	if isDense(t) {
		return ir.Dense
	}
	if s, ok := t.Underlying().(*types.Slice); ok {
		switch element := s.Elem().Underlying().(type) {
		case *types.Array:
			if isStorable(element.Elem()) {
				return ir.Rows
			}
		case *types.Struct:
			if slices.ContainsFunc(fieldsOf(s.Elem()), func(f *types.Var) bool { return isStorable(f.Type()) }) {
				return ir.Records
			}
		}
		return ir.Plain
	}
	holdsArrays := func(f *types.Var) bool {
		return isArray(f.Type()) || (fieldsOf(f.Type()) == nil || isDense(f.Type())) && packing(f.Type()) != ir.Plain
	}
	if slices.ContainsFunc(fieldsOf(t), holdsArrays) {
		return ir.Fields
	}
	return ir.Plain
}

func isDense(t types.Type) bool {
	return types.TypeString(t, nil) == "*gonum.org/v1/gonum/mat.Dense"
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
	return operand{u.name(o.stem + "_" + f.Name()), f.Type(), packing(f.Type()), false}
}

// usedFields returns the fields that the code names. A slice of structs has one at least, for its length.
func (u *unpacker) usedFields(o operand) []*types.Var {
	if o.packing == ir.Fields {
		return lists.Filter(fieldsOf(o.typ), func(f *types.Var) bool { return u.used[f] })
	}
	all := lists.Filter(fieldsOf(elementOf(o.typ)), func(f *types.Var) bool { return isStorable(f.Type()) })
	if used := lists.Filter(all, func(f *types.Var) bool { return u.used[f] }); len(used) > 0 {
		return used
	}
	return all[:1]
}

// parts returns the plain parameters that stand for an operand, which some Go gives in the original's terms.
func (u *unpacker) parts(o operand, source string) (list []ir.Part) {
	part := ir.Part{Name: o.stem, Type: u.typeText(o.typ), Source: source, Packing: o.packing}
	switch o.packing {
	case ir.Fields:
		for _, f := range u.usedFields(o) {
			list = append(list, u.parts(u.field(o, f), source+"."+f.Name())...)
		}
		return list
	case ir.Records:
		for _, f := range u.usedFields(o) {
			part.Name, part.Type, part.Field, part.Record = u.field(o, f).stem, "[]"+u.typeText(f.Type()), f.Name(), u.typeText(elementOf(o.typ))
			list = append(list, part)
		}
		return list
	case ir.Rows:
		part.Type = "[][]" + u.typeText(elementOf(elementOf(o.typ)))
	case ir.Dense:
		if part.Type = "[][]float64"; u.measures {
			return []ir.Part{part, {Name: u.name(o.stem + "_columns"), Type: "int", Source: source + ".RawMatrix().Cols"}}
		}
	}
	return []ir.Part{part}
}
