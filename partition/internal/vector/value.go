package vector

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/lanes"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A value is what an expression comes to. With no field set but its type, nothing is known of it.
type value struct {
	typ    types.Type
	text   string       // Go that gives it before the loop, if no iteration changes it. A number has its underlying type
	sum    *affine.Expr // of an int, instead of the text; it may have the iterator
	node   *lanes.Node  // of a constant, or of what varies
	parts  []value      // of a complex number, a struct or an array
	target *place       // of a pointer
}

var (
	sizes       = types.SizesFor("gc", "amd64")
	intType     = types.Typ[types.Int]
	boolType    = types.Typ[types.Bool]
	float64Type = types.Typ[types.Float64]
)

// basic returns a type's underlying one, which is invalid unless it is a number or a boolean.
func basic(t types.Type) *types.Basic {
	if t != nil {
		if b, ok := types.Default(t).Underlying().(*types.Basic); ok && b.Info()&(types.IsNumeric|types.IsBoolean) != 0 {
			return types.Typ[b.Kind()]
		}
	}
	return types.Typ[types.Invalid]
}

func is(t types.Type, kinds types.BasicInfo) bool { return basic(t).Info()&kinds != 0 }
func sizeOf(t types.Type) int                     { return int(sizes.Sizeof(types.Default(t))) }

// isScalar reports whether a lane can hold a type.
func isScalar(t types.Type) bool { return is(t, types.IsInteger|types.IsFloat|types.IsBoolean) }

func laneType(t types.Type) lanes.Type {
	lane := lanes.Int64
	if is(t, types.IsFloat) {
		lane = lanes.Float64
	}
	if sizeOf(t) < 8 {
		lane++
	}
	return lane
}

// partType returns that of a complex type's parts.
func partType(t types.Type) types.Type {
	if sizeOf(t) == 8 {
		return types.Typ[types.Float32]
	}
	return float64Type
}

func (v value) isConstant() bool {
	return v.node != nil && v.node.Op == lanes.Constant || v.sum != nil && v.sum.IsConstant()
}

func (v value) equal(other value) bool {
	if v.sum != nil && other.sum != nil {
		return v.sum.Equal(*other.sum)
	}
	return v.text == other.text && v.sum == other.sum && v.node == other.node && v.target == other.target
}

func (r *reader) constant(t types.Type, c constant.Value) value {
	v := value{typ: t}
	var digits string
	switch {
	case is(t, types.IsComplex):
		v.parts = []value{r.constant(partType(t), constant.Real(c)), r.constant(partType(t), constant.Imag(c))}
		return v
	case is(t, types.IsBoolean):
		v.node = r.Bool(constant.BoolVal(c))
		return v
	case is(t, types.IsFloat):
		x, _ := constant.Float64Val(constant.ToFloat(c))
		if single, _ := constant.Float32Val(constant.ToFloat(c)); sizeOf(t) == 4 {
			x = float64(single)
		}
		if x == 0 {
			x = 0 // no constant is a negative zero
		}
		v.node, digits = r.Float(laneType(t), x), strconv.FormatFloat(x, 'g', -1, 8*sizeOf(t))
	case is(t, types.IsInteger):
		c = constant.ToInt(c)
		n, signed := constant.Int64Val(c)
		if large, _ := constant.Uint64Val(c); !signed {
			n = int64(large)
		} else if basic(t) == intType && isModest(affine.Int(int(n))) {
			return integer(t, affine.Int(int(n)))
		}
		v.node, digits = r.Int(laneType(t), n), c.ExactString()
	default:
		return v
	}
	v.text = r.as(basic(t), digits)
	return v
}

// pin requires the constants that some code names to keep their values, since an edit or a build tag would not reach the kernel.
func (r *reader) pin(code ast.Node) {
	for n := range ast.Preorder(code) {
		id, _ := n.(*ast.Ident)
		first := id
		if s, ok := n.(*ast.SelectorExpr); ok {
			id = s.Sel
			first, _ = s.X.(*ast.Ident)
		}
		c, ok := r.Info.Uses[id].(*types.Const)
		if !ok || c.Pkg() == nil || c.Pkg().Path() == "math" || first == nil || !r.isNamedHere(first) {
			continue
		}
		r.names.use(first)
		name := types.ExprString(n.(ast.Expr))
		switch c.Val().Kind() {
		case constant.Bool, constant.Int:
			// The value must compile where a word has 32 bits too.
			if t := c.Type().Underlying(); t == intType {
				name = r.as(types.Typ[types.Int64], name)
			} else if is(t, types.IsUnsigned) {
				name = r.as(types.Typ[types.Uint64], name)
			}
			r.require(name + " == " + c.Val().ExactString())
		case constant.Float:
			if x, _ := constant.Float64Val(c.Val()); !math.IsInf(x, 0) {
				r.require(fmt.Sprint(r.as(float64Type, name), " == ", x))
			}
		case constant.Complex:
			t := types.Typ[types.Complex128]
			r.require(r.as(t, name) + " == " + r.text(r.constant(t, c.Val())))
		}
	}
}

func (r *reader) zero(t types.Type) value {
	switch {
	case is(t, types.IsBoolean):
		return r.constant(t, constant.MakeBool(false))
	case is(t, types.IsNumeric):
		return r.constant(t, constant.MakeInt64(0))
	}
	v := value{typ: t}
	for _, m := range r.members(t) {
		v.parts = append(v.parts, r.zero(m.typ))
	}
	return v
}

func integer(t types.Type, e affine.Expr) value { return value{typ: t, sum: &e} }

// isModest reports whether an expression is small enough to print, and to turn into offsets.
func isModest(e affine.Expr) bool {
	large := func(n int) bool { return n < -1<<30 || n > 1<<30 }
	return len(e.Terms) <= 16 && !large(e.Constant) &&
		!slices.ContainsFunc(e.Terms, func(t affine.Term) bool { return large(t.Coefficient) || len(t.Factors) > 4 })
}

// invariant returns the value of some Go, which is no constant, and whose type is t's underlying one if that is a number.
func (r *reader) invariant(t types.Type, text string) value {
	switch {
	case is(t, types.IsComplex):
		part := func(name string) value { return value{typ: partType(t), text: r.universal(name) + "(" + text + ")"} }
		return value{typ: t, parts: []value{part("real"), part("imag")}}
	case basic(t) == intType:
		return integer(t, affine.Of(r.symbol(text)))
	}
	return value{typ: t, text: text}
}

func (r *reader) symbol(text string) *affine.Symbol {
	if r.symbols[text] == nil {
		r.symbols[text] = &affine.Symbol{ID: len(r.symbols) + 1, Name: text}
	}
	return r.symbols[text]
}

// universal returns a predeclared name, and gives up if the code round the loop hides it.
func (r *reader) universal(name string) string {
	if r.visible(name) != types.Universe.Lookup(name) {
		r.refuse(r.loop, "a declaration hides Go's %s", name)
	}
	return name
}

func (r *reader) visible(name string) types.Object {
	_, found := r.Types.Scope().Innermost(r.loop.Pos()).LookupParent(name, r.loop.Pos())
	return found
}

func (r *reader) as(t *types.Basic, text string) string {
	return r.universal(t.Name()) + "(" + text + ")"
}

// maxText keeps a chain of invariants from doubling its text at each step.
const maxText = 1000

// text returns a value as an operand, or "" if it varies.
func (r *reader) text(v value) string {
	switch {
	case v.sum != nil && v.sum.IsConstant():
		return r.as(intType, v.sum.String())
	case v.sum != nil && !v.sum.Has(r.iterator):
		return affine.Plain.Operand(*v.sum)
	case is(v.typ, types.IsComplex) && v.parts != nil && v.parts[0].text != "" && v.parts[1].text != "":
		return fmt.Sprintf("%s(%s, %s)", r.universal("complex"), v.parts[0].text, v.parts[1].text)
	}
	return v.text
}

// texts returns the values as operands if Go can combine them before the loop, and otherwise nil. Constants alone it would combine by other rules.
func (r *reader) texts(values ...value) (list []string) {
	if lists.All(values, func(v value) bool { return v.isConstant() || v.parts != nil && lists.All(v.parts, value.isConstant) }) {
		return nil
	}
	return r.arguments(values)
}

func (r *reader) arguments(values []value) (list []string) {
	for _, v := range values {
		text := r.text(v)
		if list = append(list, text); text == "" || len(text) > maxText {
			return nil
		}
	}
	return list
}

// atStart returns an expression in the kernel's first iteration.
func (r *reader) atStart(e affine.Expr) affine.Expr {
	return e.Substitute(affine.Binding{r.iterator: affine.Of(r.symbol(r.next))})
}

// vector returns a value as a node. What does not vary becomes a parameter.
func (r *reader) vector(v value, at ast.Node) *lanes.Node {
	switch {
	case v.node != nil:
		return v.node
	case !isScalar(v.typ) || v.sum == nil && v.text == "":
		r.refuse(at, "%s has a type or a value that vectors cannot hold", r.Quote(at))
	case v.isConstant():
		return r.Int(lanes.Int64, int64(v.sum.Constant))
	case v.sum != nil && v.sum.Has(r.iterator):
		n, step := r.Count(), v.sum.Coefficient(r.iterator).Scale(r.step)
		if !step.Equal(affine.Int(1)) {
			n = r.Apply(lanes.Mul, n, r.vector(integer(intType, step), at))
		}
		return r.Apply(lanes.Add, n, r.vector(integer(intType, r.atStart(*v.sum)), at))
	}
	t, text := laneType(v.typ), r.text(v)
	if is(v.typ, types.IsInteger) {
		text = r.as(types.Typ[map[lanes.Type]types.BasicKind{lanes.Int64: types.Int64, lanes.Int32: types.Int32}[t]], text)
	}
	if !slices.Contains(r.parameters, text) {
		r.parameters, r.Parameters, r.Masks = append(r.parameters, text), append(r.Parameters, t), append(r.Masks, is(v.typ, types.IsBoolean))
	}
	return r.Leaf(lanes.Parameter, t, slices.Index(r.parameters, text))
}

// wrap reduces an integer to the range of a type that is narrower than its lane.
func (r *reader) wrap(n *lanes.Node, t types.Type) *lanes.Node {
	switch spare := 32 - 8*sizeOf(t); {
	case spare <= 0 || !is(t, types.IsInteger):
		return n
	case is(t, types.IsUnsigned):
		return r.Apply(lanes.And, n, r.Int(lanes.Int32, 1<<(32-spare)-1))
	default:
		by := r.Int(lanes.Int32, int64(spare))
		return r.Apply(lanes.ShiftRightSigned, r.Apply(lanes.ShiftLeft, n, by), by)
	}
}

// choose returns yes in the lanes of a mask, and no in the others. Neither has parts.
func (r *reader) choose(mask *lanes.Node, yes, no value, at ast.Node) value {
	switch {
	case yes.equal(no) || mask.Is(true):
		return yes
	case mask.Is(false):
		return no
	case !isScalar(yes.typ):
		return value{typ: yes.typ}
	case is(yes.typ, types.IsBoolean):
		return value{typ: yes.typ, node: r.SelectMask(mask, r.vector(yes, at), r.vector(no, at))}
	}
	return value{typ: yes.typ, node: r.Select(mask, r.vector(yes, at), r.vector(no, at))}
}
