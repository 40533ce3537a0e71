package lanes

import (
	"math"
	"math/bits"
)

// Go's operations, bit for bit, but for the sign and payload of a NaN.

func (n *Node) float() float64 {
	if n.Type == Float32 {
		return float64(math.Float32frombits(uint32(n.Bits)))
	}
	return math.Float64frombits(n.Bits)
}

func (g *Graph) sign(t Type) *Node { return g.Bits(t, 1<<(8*t.Size()-1)) }

// standsFor notes that a node ends an operation, for the search for reductions.
func standsFor(n *Node, op Op, x, y *Node) *Node {
	n.whole = &Operation{Op: op, Type: n.Type, X: [3]*Node{x, y}}
	return n
}

// Apply returns an operation on two numbers of one type, which are signed if they are integers.
func (g *Graph) Apply(op Op, x, y *Node) *Node {
	switch t := x.Type; {
	case op == Mul && t == Int64:
		return standsFor(g.multiply64(x, y), op, x, y)
	case op == Div && y.Op == Constant && hasReciprocal(y.float()):
		return g.op(Mul, x, g.Float(t, 1/y.float()))
	case op == ShiftRightSigned && t == Int64:
		negative := g.Compare(Less, x, g.Int(t, 0))
		return g.op(Xor, g.op(ShiftRight, g.op(Xor, x, negative), y), negative)
	case op >= Min:
		return standsFor(g.extreme(op, x, y), op, x, y)
	}
	return g.op(op, x, y)
}

// hasReciprocal reports whether multiplying by 1/x is the same as dividing by x.
func hasReciprocal(x float64) bool {
	fraction, exponent := math.Frexp(math.Abs(x))
	return fraction == 0.5 && -100 < exponent && exponent < 100
}

func (g *Graph) multiply64(x, y *Node) *Node {
	if x.Op == Constant {
		x, y = y, x
	}
	if y.Op == Constant && bits.OnesCount64(y.Bits) == 1 {
		return g.op(ShiftLeft, x, g.Int(Int64, int64(bits.TrailingZeros64(y.Bits))))
	}
	half := g.Int(Int64, 32)
	cross := g.op(MulHalves, g.op(ShiftRight, x, half), y)
	if y.Op != Constant || y.Bits>>32 != 0 {
		cross = g.op(Add, cross, g.op(MulHalves, x, g.op(ShiftRight, y, half)))
	}
	return g.op(Add, g.op(MulHalves, x, y), g.op(ShiftLeft, cross, half))
}

func (g *Graph) extreme(op Op, x, y *Node) *Node {
	t, lower := x.Type, op == Min || op == MathMin
	pick, infinity := Greater, math.Inf(1)
	if lower {
		pick, infinity = Lesser, math.Inf(-1)
	}
	switch {
	case t == Int32:
		return g.op(pick, x, y)
	case t == Int64 && lower:
		return g.as(t, Select, g.Compare(Less, x, y), x, y)
	case t == Int64:
		return g.as(t, Select, g.Compare(Less, y, x), x, y)
	}
	// The two picks differ only for a NaN, which either keeps, and for zeros of different signs.
	first, second := g.op(pick, x, y), g.op(pick, y, x)
	result := g.op(Or, first, second)
	if !lower {
		result = g.op(Xor, result, g.op(And, g.op(Xor, first, second), g.sign(t)))
	}
	if op == Min || op == Max {
		return result
	}
	end := g.Float(t, infinity) // package math lets it beat a NaN
	return g.as(t, Select, g.Either(g.Compare(Equal, x, end), g.Compare(Equal, y, end)), end, result)
}

// Negate returns -x.
func (g *Graph) Negate(x *Node) *Node {
	if x.Type.IsFloat() {
		return g.op(Xor, x, g.sign(x.Type))
	}
	return g.op(Sub, g.Int(x.Type, 0), x)
}

// Abs returns the magnitude of a floating-point number.
func (g *Graph) Abs(x *Node) *Node { return g.op(AndNot, x, g.sign(x.Type)) }

// isAbs reports whether x cannot be negative, nor a negative zero.
func (g *Graph) isAbs(x *Node) bool { return x.Op == AndNot && x.X[1] == g.sign(x.Type) }

// Copysign returns x with the sign of y.
func (g *Graph) Copysign(x, y *Node) *Node {
	return g.op(Or, g.Abs(x), g.op(And, y, g.sign(y.Type)))
}

// Sqrt returns the square root.
func (g *Graph) Sqrt(x *Node) *Node { return g.op(Sqrt, x) }

// Round rounds to an integer, in a direction.
func (g *Graph) Round(x *Node, direction uint64) *Node {
	return g.node(Operation{Op: Round, Type: x.Type, X: [3]*Node{x}, Bits: direction})
}

// FMA returns x*y + z, rounded once.
func (g *Graph) FMA(x, y, z *Node) *Node { return g.op(FMA, x, y, z) }

// Unsigned returns a number that orders as x does without a sign. It undoes itself.
func (g *Graph) Unsigned(x *Node) *Node { return g.op(Xor, x, g.sign(x.Type)) }

// Compare returns the mask of [Equal], [Less] or [LessOrEqual].
func (g *Graph) Compare(op Op, x, y *Node) *Node {
	if op == LessOrEqual && !x.Type.IsFloat() {
		return g.Not(g.op(Less, y, x))
	}
	return g.op(op, x, y)
}

// Resize returns a mask for lanes of a type.
func (g *Graph) Resize(mask *Node, t Type) *Node {
	switch {
	case mask.Type.Size() == t.Size():
		return mask
	case mask.Op == Constant:
		return g.Int(t.Integer(), int64(int32(mask.Bits)))
	}
	return g.as(t.Integer(), From+Op(mask.Type.Integer()), mask)
}

// negated returns the mask of which this is the opposite, or nil.
func (n *Node) negated() *Node {
	if n.Op == Xor && n.X[1].Op == Constant && int32(n.X[1].Bits) == -1 {
		return n.X[0]
	}
	return nil
}

// Not returns the opposite of a mask.
func (g *Graph) Not(x *Node) *Node {
	switch {
	case x.Op == Constant:
		return g.Bool(x.Is(false))
	case x.negated() != nil:
		return x.negated()
	}
	return g.op(Xor, x, g.Int(x.Type.Integer(), -1))
}

// Both returns x && y.
func (g *Graph) Both(x, y *Node) *Node { return g.join(And, false, x, y) }

// Either returns x || y.
func (g *Graph) Either(x, y *Node) *Node { return g.join(Or, true, x, y) }

func (g *Graph) join(op Op, decisive bool, x, y *Node) *Node {
	switch {
	case x.Is(decisive) || y.Is(!decisive) || x == y:
		return x
	case y.Is(decisive) || x.Is(!decisive):
		return y
	case x.Op != Carried && (y.Op == Carried || x.Op == Parameter):
		x, y = y, x
	}
	return g.op(op, x, g.Resize(y, x.Type))
}

// SelectMask is [Graph.Select] among masks.
func (g *Graph) SelectMask(mask, yes, no *Node) *Node {
	switch {
	case yes.Is(true):
		return g.Either(no, mask)
	case yes.Is(false):
		return g.Both(no, g.Not(mask))
	case no.Op == Constant:
		return g.SelectMask(g.Not(mask), no, yes)
	}
	return g.Select(mask, yes, g.Resize(no, yes.Type))
}

// Select returns yes in the lanes of a mask, and no in the others.
func (g *Graph) Select(mask, yes, no *Node) *Node {
	switch {
	case mask.Is(true) || yes == no:
		return yes
	case mask.Is(false):
		return no
	case mask.negated() != nil:
		return g.Select(mask.negated(), no, yes)
	case mask.Op == Less && mask.X == [3]*Node{yes, no}:
		return g.pick(Lesser, Min, yes, no)
	case mask.Op == Less && mask.X == [3]*Node{no, yes}:
		return g.pick(Greater, Max, yes, no)
	}
	return g.as(yes.Type, Select, g.Resize(mask, yes.Type), yes, no)
}

func (g *Graph) pick(ofFloats, ofIntegers Op, x, y *Node) *Node {
	if x.Type.IsFloat() {
		return g.op(ofFloats, x, y)
	}
	return g.Apply(ofIntegers, x, y)
}

// Convert returns a number in another type. An integer is signed.
func (g *Graph) Convert(x *Node, t Type) *Node {
	widened := func(n *Node) bool { return n.Op == From+Op(Float32) && n.Type == Float64 }
	switch from := x.Type; {
	case from == t:
		return x
	case from == Int64 && t == Float64:
		return g.float64Of(x)
	case from == Float32 && t == Int64:
		return g.Convert(g.Convert(x, Float64), t)
	// Package math has no float32 functions, but these give the same bits in it.
	case t == Float32 && widened(x):
		return x.X[0]
	case t == Float32 && x.Op == Sqrt && widened(x.X[0]):
		return g.Sqrt(x.X[0].X[0])
	case t == Float32 && g.isAbs(x) && widened(x.X[0]):
		return g.Abs(x.X[0].X[0])
	}
	return g.as(t, From+Op(x.Type), x)
}

// ZeroExtend returns an unsigned Int32 as an Int64.
func (g *Graph) ZeroExtend(x *Node) *Node { return g.as(Int64, ZeroExtend, x) }

// float64Of puts each half of an integer into the low bits of a float, so that only their sum rounds.
func (g *Graph) float64Of(x *Node) *Node {
	low := g.as(Float64, Or, g.op(And, x, g.Int(Int64, math.MaxUint32)), g.Float(Float64, 0x1p52))
	high := g.as(Float64, Xor, g.op(ShiftRight, x, g.Int(Int64, 32)), g.Float(Float64, 0x1p84+0x1p63))
	return g.op(Add, g.op(Sub, high, g.Float(Float64, 0x1p84+0x1p63+0x1p52)), low)
}

// ComplexQuotient returns (a+bi)/(c+di) by Smith's method. It leaves the results that are all NaN, which Go corrects.
func (g *Graph) ComplexQuotient(a, b, c, d *Node) (re, im *Node) {
	byReal := g.Compare(LessOrEqual, g.Abs(d), g.Abs(c))
	large, small := g.Select(byReal, c, d), g.Select(byReal, d, c)
	ratio := g.op(Div, small, large)
	scale, ar, br := g.op(Add, large, g.op(Mul, ratio, small)), g.op(Mul, a, ratio), g.op(Mul, b, ratio)
	re = g.op(Div, g.Select(byReal, g.op(Add, a, br), g.op(Add, ar, b)), scale)
	im = g.op(Div, g.Select(byReal, g.op(Sub, b, ar), g.op(Sub, br, a)), scale)
	g.LeaveIf(g.Not(g.Either(g.Compare(Equal, re, re), g.Compare(Equal, im, im))))
	return re, im
}
