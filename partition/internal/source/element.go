package source

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A slice of structs becomes a vector for each number in them, and a slice of short arrays becomes a matrix.
// A pointer to an element becomes its index.

// An element is one of records or rows, or a field within a record.
type element struct {
	of    operand
	index string
	member
	calls bool // the index does, so it cannot be repeated
}

// A member is a value within another.
type member struct {
	path string // such as .Position.X
	typ  types.Type
}

// numbersIn returns those that the package can name in a value, apart from any in arrays.
func (p *Package) numbersIn(m member) (list []member) {
	if isStorable(m.typ) {
		return []member{m}
	}
	if _, ok := m.typ.Underlying().(*types.Struct); ok {
		for _, f := range lists.Filter(fieldsOf(m.typ), p.canName) {
			list = append(list, p.numbersIn(member{m.path + "." + f.Name(), f.Type()})...)
		}
	}
	return list
}

// vector returns the name of the part that has one number of each record.
func (u *unpacker) vector(o operand, path string) string {
	u.usedNumbers[u.recordOf(o)+path] = true
	return u.derived(o.stem, path)
}

// recordType returns that of a slice's elements, or of what they point to.
func recordType(slice types.Type) (t types.Type, indirect bool) {
	t = elementOf(slice)
	if p, ok := t.Underlying().(*types.Pointer); ok {
		return p.Elem(), true
	}
	return t, false
}

func (u *unpacker) recordOf(o operand) string {
	t, _ := recordType(o.typ)
	return u.typeText(types.Unalias(t))
}

// at returns an operand's element, and whether the operand has only a pointer to it.
func (o operand) at(index string) (el element, indirect bool) {
	t, indirect := recordType(o.typ)
	return element{of: o, index: index, member: member{typ: t}}, indirect
}

// indexed is [operand.at] for an expression such as ps[i].
func (u *unpacker) indexed(e ast.Expr) (el element, indirect, ok bool) {
	if x, isIndex := ast.Unparen(e).(*ast.IndexExpr); isIndex {
		if o, _ := u.operand(x.X); o.packing == ir.Records || o.packing == ir.Rows {
			el, indirect = o.at(u.rewrite(x.Index))
			el.calls = contains(x.Index, func(c *ast.CallExpr) bool { return !u.isOperator(c) })
			return el, indirect, true
		}
	}
	return el, false, false
}

// numbersUsed returns those that the code names in some records. There is one at least, for their length.
func (u *unpacker) numbersUsed(o operand) []member {
	t, _ := recordType(o.typ)
	all := u.numbersIn(member{typ: t})
	if used := lists.Filter(all, func(m member) bool { return u.usedNumbers[u.recordOf(o)+m.path] }); len(used) > 0 {
		return used
	}
	return all[:1]
}

// element returns the one that an expression names.
func (u *unpacker) element(e ast.Expr) (element, bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		return u.pointee(e.X)
	case *ast.IndexExpr:
		el, indirect, ok := u.indexed(e)
		return el, ok && !indirect
	case *ast.SelectorExpr:
		if el, ok := u.base(e.X); ok && u.info.Selections[e].Kind() == types.FieldVal {
			for _, k := range u.info.Selections[e].Index() {
				s, ok := el.typ.Underlying().(*types.Struct)
				if !ok {
					return el, false
				}
				el.member = member{el.path + "." + s.Field(k).Name(), s.Field(k).Type()}
			}
			return el, true
		}
	}
	return element{}, false
}

// base is element for what a selector or a subscript applies to, which may be a pointer.
func (u *unpacker) base(e ast.Expr) (element, bool) {
	if el, ok := u.pointee(e); ok {
		return el, true
	}
	return u.element(e)
}

// pointee returns the struct or the array to which an expression points, if that is an element.
func (u *unpacker) pointee(e ast.Expr) (el element, ok bool) {
	if address, isUnary := ast.Unparen(e).(*ast.UnaryExpr); isUnary && address.Op == token.AND {
		el, ok = u.element(address.X)
		return el, ok && u.isComposite(el)
	}
	if _, pointer := underlying(u.info, e).(*types.Pointer); !pointer {
		return el, false
	}
	if el, _, ok = u.indexed(e); !ok {
		el, ok = u.indices[u.object(e)]
	}
	return el, ok
}

func (u *unpacker) isComposite(el element) bool {
	_, isStruct := el.typ.Underlying().(*types.Struct)
	return el.of.packing == ir.Rows || isStruct && u.numbersIn(el.member) != nil
}

const maxShortArray = 32

// copyOf returns an expression with an element's value.
func (u *unpacker) copyOf(el element, at ast.Node) string {
	if isStorable(el.typ) {
		return u.vector(el.of, el.path) + "[" + el.index + "]"
	}
	var values []string
	switch t := el.typ.Underlying().(type) {
	case *types.Array:
		for k := int64(0); k < t.Len() && t.Len() <= maxShortArray && el.of.packing == ir.Rows; k++ {
			values = append(values, fmt.Sprintf("%s[%s][%d]", el.of.stem, el.index, k))
		}
	case *types.Struct:
		for f := range t.Fields() {
			if !u.canName(f) {
				u.fail(at, "it copies a %s", u.typeText(el.typ))
			}
			values = append(values, f.Name()+": "+u.copyOf(element{el.of, el.index, member{el.path + "." + f.Name(), f.Type()}, false}, at))
		}
	}
	if values == nil {
		u.fail(at, "it uses a %s within an element of %s", u.typeText(el.typ), el.of.stem)
	} else if el.calls {
		u.fail(at, "it copies %s, whose subscript has a call", u.quote(at))
	}
	return "(" + u.typeText(el.typ) + "{" + strings.Join(values, ", ") + "})"
}

// assignWhole returns the block that stands for an assignment to all of an element.
func (u *unpacker) assignWhole(el element, s *ast.AssignStmt) string {
	u.copyOf(el, s.Lhs[0]) // what cannot be copied cannot be assigned
	value, index := u.derived(el.of.stem, " value"), u.derived(el.of.stem, " at")
	text := fmt.Sprintf("{ %s := (%s)(%s); %s := %s", value, u.typeText(el.typ), u.rewrite(s.Rhs[0]), index, el.index)
	if el.of.packing == ir.Rows {
		for k := range el.typ.Underlying().(*types.Array).Len() {
			text += fmt.Sprintf("; %s[%s][%d] = %s[%[3]d]", el.of.stem, index, k, value)
		}
	}
	for _, m := range u.numbersIn(member{typ: el.typ}) {
		text += fmt.Sprintf("; %s[%s] = %s%s", u.vector(el.of, el.path+m.path), index, value, m.path)
	}
	return text + " }"
}

// declareIndices returns what stands for p, q := &ps[i], &ps[j].
func (u *unpacker) declareIndices(s *ast.AssignStmt) string {
	var names, indices []string
	for i, target := range s.Lhs {
		el, _ := u.pointee(s.Rhs[i])
		u.requireUnhidden(el.of, u.chain[len(u.chain)-1])
		names, indices = append(names, types.ExprString(target)), append(indices, el.index)
		if pointer := u.object(target); pointer != nil {
			u.indices[pointer] = element{el.of, pointer.Name(), el.member, false}
		}
	}
	return strings.Join(names, ", ") + " := " + strings.Join(indices, ", ")
}

// slicesFor returns the operand into which a copy's parameter points, if its callers pass it an element.
func (u *unpacker) slicesFor(v *types.Var, name string) operand {
	t := types.NewSlice(elementOf(v.Type()))
	return operand{stem: u.derived(name, " all"), typ: t, packing: u.packing(t)}
}

// passElement returns the arguments that stand for a pointer to an element.
func (u *unpacker) passElement(el element, v *types.Var) []string {
	if u.pointers[v] = true; el.of.packing == ir.Rows {
		return []string{el.of.stem, el.index}
	}
	vectors := lists.Map(u.numbersUsed(u.slicesFor(v, v.Name())), func(m member) string { return u.vector(el.of, el.path+m.path) })
	return append(vectors, el.index)
}

// holds reports whether a value may have another within its own memory.
func holds(outer, inner types.Type) bool {
	switch t := outer.Underlying().(type) {
	case *types.Array:
		return holds(t.Elem(), inner)
	case *types.Struct:
		return types.Identical(t, inner.Underlying()) || slices.ContainsFunc(fieldsOf(t), func(f *types.Var) bool { return holds(f.Type(), inner) })
	}
	return false
}
