package vector

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math/bits"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/lanes"
)

func (r *reader) value(e ast.Expr) value {
	r.spend(e)
	t := r.typeOf(e)
	if c := r.Info.Types[e].Value; c != nil && c.Kind() == constant.Unknown {
		r.refuse(e, "the value of %s is not known; import what its declaration needs in this file too, if only as _", r.Quote(e))
	} else if c != nil {
		return r.constant(t, c)
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return r.value(e.X)
	case *ast.Ident, *ast.IndexExpr, *ast.SelectorExpr, *ast.StarExpr:
		if r.Info.Types[e].IsNil() {
			return value{typ: t, text: r.universal("nil")}
		}
		return r.read(r.place(e), e)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			p := r.place(e.X)
			return value{typ: t, target: &p}
		}
		return r.unary(e.Op, r.value(e.X), e)
	case *ast.BinaryExpr:
		return r.binary(e.Op, r.value(e.X), r.value(e.Y), e)
	case *ast.CallExpr:
		if results := r.call(e); len(results) == 1 {
			return results[0]
		}
	case *ast.CompositeLit:
		return r.literal(e, t)
	case *ast.SliceExpr:
		if _, ok := r.typeOf(e.X).Underlying().(*types.Slice); ok && !e.Slice3 {
			return r.subslice(e, t)
		}
	}
	r.refuse(e, "it has %s", r.Quote(e))
	return value{}
}

// subslice returns one that no iteration changes, such as a row of a flat array.
func (r *reader) subslice(e *ast.SliceExpr, t types.Type) value {
	whole := r.value(e.X).text
	bound := func(given ast.Expr, otherwise value) affine.Expr {
		if given != nil {
			otherwise = r.convert(r.value(given), intType, given)
		}
		if sum := otherwise.sum; whole == "" || len(whole) > maxText || sum == nil || sum.Has(r.iterator) {
			r.refuse(e, "%s varies", r.Quote(e))
		}
		return *otherwise.sum
	}
	lo, hi := bound(e.Low, r.zero(intType)), bound(e.High, r.invariant(intType, r.universal("len")+"("+whole+")"))
	for _, n := range []affine.Expr{lo, hi, hi.Minus(lo)} {
		if n.IsConstant() && n.Constant < 0 {
			r.refuse(e, "%s would panic", r.Quote(e))
		}
	}
	r.require(fmt.Sprintf("%s(%v) <= %[1]s(%[3]v) && %[1]s(%[3]v) <= %[1]s(%[4]s(%[5]s))", r.universal("uint"), lo, hi, r.universal("cap"), whole))
	return value{typ: t, text: fmt.Sprintf("%s[%v:%v]", whole, lo, hi)}
}

func (r *reader) literal(e *ast.CompositeLit, t types.Type) value {
	v, members := r.zero(t), r.members(t)
	for i, item := range e.Elts {
		if keyed, ok := item.(*ast.KeyValueExpr); ok {
			item, i = keyed.Value, slices.IndexFunc(members, func(m member) bool { return m.suffix == "."+types.ExprString(keyed.Key) })
		}
		if i < 0 || i >= len(members) {
			r.refuse(e, "it has %s", r.Quote(e))
		}
		v.parts[i] = r.value(item)
	}
	return v
}

func (r *reader) unary(op token.Token, x value, at ast.Node) value {
	switch text := r.texts(x); {
	case op == token.ADD:
		return x
	case op == token.SUB && x.sum != nil:
		return integer(x.typ, x.sum.Scale(-1))
	case op == token.SUB && x.parts != nil:
		return value{typ: x.typ, parts: []value{r.unary(op, x.parts[0], at), r.unary(op, x.parts[1], at)}}
	case op == token.ARROW:
		r.refuse(at, "it has %s", r.Quote(at))
	case text != nil:
		return r.invariant(x.typ, fmt.Sprintf("(%v%s)", op, text[0]))
	}
	n := r.vector(x, at)
	switch op {
	case token.NOT:
		n = r.Not(n)
	case token.SUB:
		n = r.Negate(n)
	default:
		n = r.Apply(lanes.Xor, n, r.Int(n.Type, -1))
	}
	return value{typ: x.typ, node: r.wrap(n, x.typ)}
}

var operations = map[token.Token]lanes.Op{token.ADD: lanes.Add, token.SUB: lanes.Sub, token.MUL: lanes.Mul, token.QUO: lanes.Div,
	token.AND: lanes.And, token.OR: lanes.Or, token.XOR: lanes.Xor, token.AND_NOT: lanes.AndNot}

func (r *reader) binary(op token.Token, x, y value, at ast.Node) value {
	t, compares := x.typ, op.Precedence() == token.EQL.Precedence()
	if compares {
		t = boolType
	}
	if v, ok := r.onSums(op, x, y); ok {
		return v
	}
	shifts, divides := op == token.SHL || op == token.SHR, (op == token.QUO || op == token.REM) && is(t, types.IsInteger)
	text := r.texts(x, y)
	switch {
	case is(x.typ, types.IsComplex):
		return r.onComplex(op, x, y, at)
	case !isScalar(x.typ) && text != nil && (text[0] == "nil") != (text[1] == "nil"):
	case !isScalar(x.typ) || !isScalar(y.typ):
		r.refuse(at, "it has %s", r.Quote(at))
	case y.isConstant() && (divides && r.vector(y, at).Bits == 0 || shifts && r.vector(y, at).Bits > 64):
		r.refuse(at, "%s would panic, or is always the same", r.Quote(at))
	case text != nil && divides && !y.isConstant():
		r.require(text[1] + " != 0")
	case text != nil && shifts && !y.isConstant() && !is(y.typ, types.IsUnsigned):
		r.require(text[1] + " >= 0")
	}
	switch {
	case text != nil:
		return r.invariant(t, fmt.Sprintf("(%s %v %s)", text[0], op, text[1]))
	case shifts:
		return value{typ: t, node: r.shift(op, x, y, at)}
	case divides:
		return value{typ: t, node: r.divide(op, x, y, at)}
	case compares:
		return value{typ: t, node: r.compare(op, x, y, at)}
	case op == token.LAND:
		return value{typ: t, node: r.Both(r.vector(x, at), r.vector(y, at))}
	case op == token.LOR:
		return value{typ: t, node: r.Either(r.vector(x, at), r.vector(y, at))}
	}
	return value{typ: t, node: r.wrap(r.Apply(operations[op], r.vector(x, at), r.vector(y, at)), t)}
}

// onSums does the arithmetic that subscripts need.
func (r *reader) onSums(op token.Token, x, y value) (v value, ok bool) {
	if x.sum == nil || y.sum == nil {
		return v, false
	}
	a, b := *x.sum, *y.sum
	var e affine.Expr
	switch {
	case op == token.ADD:
		e = a.Plus(b)
	case op == token.SUB:
		e = a.Minus(b)
	case op == token.MUL && (!a.Has(r.iterator) || !b.Has(r.iterator)):
		e = a.Times(b)
	case op == token.REM && a.Coefficient(r.iterator).Scale(r.step).Equal(affine.Int(1)) && !b.Has(r.iterator) && (!b.IsConstant() || b.Constant >= leastPeriod):
		e = r.periodic(a, b)
	case !a.IsConstant() || !b.IsConstant():
		return v, false
	case op.Precedence() == token.EQL.Precedence():
		return r.constant(boolType, constant.MakeBool(constant.Compare(constant.MakeInt64(int64(a.Constant)), op, constant.MakeInt64(int64(b.Constant))))), true
	case op == token.QUO && b.Constant > 0:
		e = a.Divide(affine.Quo, b.Constant)
	case op == token.REM && b.Constant > 0:
		e = a.Divide(affine.Rem, b.Constant)
	default:
		return v, false
	}
	return integer(x.typ, e), isModest(e)
}

// A wrap is a remainder that rises by one in each iteration, until it reaches its modulus. The kernel runs only so far.
type wrap struct {
	name          string // of its first value
	first, period affine.Expr
}

// leastPeriod is the shortest that repays the calls.
const leastPeriod = 16

func (r *reader) periodic(x, period affine.Expr) affine.Expr {
	first := r.atStart(x)
	i := slices.IndexFunc(r.wraps, func(w wrap) bool { return w.first.Equal(first) && w.period.Equal(period) })
	if i < 0 {
		i, r.wraps = len(r.wraps), append(r.wraps, wrap{r.names.free(fmt.Sprint("wrapped", len(r.wraps))), first, period})
	}
	if !period.IsConstant() {
		r.require(fmt.Sprintf("%v >= %d", period, leastPeriod))
	}
	return x.Minus(first).Plus(affine.Of(r.symbol(r.wraps[i].name)))
}

func (r *reader) compare(op token.Token, x, y value, at ast.Node) *lanes.Node {
	a, b := r.vector(x, at), r.vector(y, at)
	switch {
	case op == token.NEQ:
		return r.Not(r.compare(token.EQL, x, y, at))
	case is(x.typ, types.IsBoolean):
		return r.SelectMask(a, b, r.Not(b))
	case op == token.EQL:
		return r.Compare(lanes.Equal, a, b)
	case is(x.typ, types.IsUnsigned) && sizeOf(x.typ) >= 4:
		a, b = r.Unsigned(a), r.Unsigned(b)
	}
	if op == token.GTR || op == token.GEQ {
		a, b = b, a
	}
	if op == token.GTR || op == token.LSS {
		return r.Compare(lanes.Less, a, b)
	}
	return r.Compare(lanes.LessOrEqual, a, b)
}

func (r *reader) shift(op token.Token, x, y value, at ast.Node) *lanes.Node {
	n := r.vector(x, at)
	var by *lanes.Node
	switch text := r.text(y); {
	case y.isConstant():
		by = r.Bits(n.Type, r.vector(y, at).Bits)
	case text == "":
		r.refuse(at, "%s shifts by a count that varies", r.Quote(at))
	default:
		r.require(r.as(types.Typ[types.Uint64], text) + " <= 64")
		by = r.vector(r.convert(y, types.Typ[map[int]types.BasicKind{4: types.Int32, 8: types.Int64}[n.Type.Size()]], at), at)
	}
	switch {
	case op == token.SHL:
		return r.wrap(r.Apply(lanes.ShiftLeft, n, by), x.typ)
	case is(x.typ, types.IsUnsigned):
		return r.Apply(lanes.ShiftRight, n, by)
	}
	return r.Apply(lanes.ShiftRightSigned, n, by)
}

func (r *reader) divide(op token.Token, x, y value, at ast.Node) *lanes.Node {
	n, d := r.vector(x, at), r.vector(y, at)
	if d.Op != lanes.Constant || bits.OnesCount64(d.Bits) != 1 || d.Bits>>(8*d.Type.Size()-1) != 0 {
		r.refuse(at, "%s divides integers, which vectors do only by a constant power of 2", r.Quote(at))
	}
	by, low := r.Int(n.Type, int64(bits.TrailingZeros64(d.Bits))), r.Bits(n.Type, d.Bits-1)
	shift, biased := lanes.ShiftRight, n
	if !is(x.typ, types.IsUnsigned) { // the quotient rounds towards zero
		shift, biased = lanes.ShiftRightSigned, r.Apply(lanes.Add, n, r.Apply(lanes.And, r.Compare(lanes.Less, n, r.Int(n.Type, 0)), low))
	}
	if op == token.QUO {
		return r.Apply(shift, biased, by)
	}
	return r.Apply(lanes.Sub, n, r.Apply(lanes.AndNot, biased, low))
}

// onComplex multiplies and divides in float64 whatever the type, as Go does.
func (r *reader) onComplex(op token.Token, x, y value, at ast.Node) value {
	if x.parts == nil || y.parts == nil {
		r.refuse(at, "it has %s", r.Quote(at))
	}
	do := func(p value, op token.Token, q value) value { return r.binary(op, p, q, at) }
	a, b, c, d := x.parts[0], x.parts[1], y.parts[0], y.parts[1]
	switch op {
	case token.ADD, token.SUB:
		return value{typ: x.typ, parts: []value{do(a, op, c), do(b, op, d)}}
	case token.EQL:
		return do(do(a, op, c), token.LAND, do(b, op, d))
	case token.NEQ:
		return do(do(a, op, c), token.LOR, do(b, op, d))
	}
	a, b, c, d = r.convert(a, float64Type, at), r.convert(b, float64Type, at), r.convert(c, float64Type, at), r.convert(d, float64Type, at)
	wide := value{typ: types.Typ[types.Complex128]}
	if op == token.MUL {
		wide.parts = []value{do(do(a, op, c), token.SUB, do(b, op, d)), do(do(a, op, d), token.ADD, do(b, op, c))}
	} else {
		re, im := r.ComplexQuotient(r.vector(a, at), r.vector(b, at), r.vector(c, at), r.vector(d, at))
		wide.parts = []value{{typ: float64Type, node: re}, {typ: float64Type, node: im}}
	}
	return r.convert(wide, x.typ, at)
}

func (r *reader) convert(x value, t types.Type, at ast.Node) value {
	from, to := basic(x.typ), basic(t)
	switch text := r.texts(x); {
	case from == to && (to.Kind() != types.Invalid || types.Identical(x.typ.Underlying(), t.Underlying())):
		x.typ = t
		return x
	case is(from, types.IsComplex) && is(to, types.IsComplex) && x.parts != nil:
		return value{typ: t, parts: []value{r.convert(x.parts[0], partType(t), at), r.convert(x.parts[1], partType(t), at)}}
	case !isScalar(from) || !isScalar(to):
		r.refuse(at, "it has %s", r.Quote(at))
	case text != nil:
		return r.invariant(t, r.as(to, text[0]))
	case x.sum != nil && x.isConstant() && is(to, types.IsFloat):
		return r.constant(t, constant.MakeInt64(int64(x.sum.Constant)))
	}
	n := r.vector(x, at)
	huge := func(t types.Type) bool { return is(t, types.IsUnsigned) && sizeOf(t) == 8 }
	switch {
	case huge(from) && is(to, types.IsFloat) || is(from, types.IsFloat) && huge(to):
		r.refuse(at, "%s converts between a float and an unsigned integer of 64 bits", r.Quote(at))
	case from.Kind() == types.Uint32 && laneType(to) != lanes.Int32:
		n = r.ZeroExtend(n)
	case is(from, types.IsFloat) && to.Kind() == types.Uint32:
		n = r.Convert(n, lanes.Int64)
	}
	return value{typ: t, node: r.wrap(r.Convert(n, laneType(to)), to)}
}
