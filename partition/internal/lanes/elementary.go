package lanes

import "math"

// These take the same approximations as package math does on amd64, and round at the same
// points, so they give its bits. The coefficients are those of SLEEF, fdlibm and Cephes.

func (g *Graph) number(x float64) *Node         { return g.Float(Float64, x) }
func (g *Graph) plus(x *Node, c float64) *Node  { return g.op(Add, x, g.number(c)) }
func (g *Graph) times(x *Node, c float64) *Node { return g.op(Mul, x, g.number(c)) }

// horner evaluates a polynomial, whose leading coefficient comes first.
func (g *Graph) horner(x *Node, fused bool, coefficients ...float64) *Node {
	sum := g.number(coefficients[0])
	for _, c := range coefficients[1:] {
		if fused {
			sum = g.FMA(sum, x, g.number(c))
		} else {
			sum = g.plus(g.op(Mul, sum, x), c)
		}
	}
	return sum
}

// shifted returns the bits of a small whole number, moved left.
func (g *Graph) shifted(whole *Node, by int64) *Node {
	return g.as(Int64, ShiftLeft, g.plus(whole, 0x1p52), g.Int(Int64, by))
}

// Exp is math.Exp.
func (g *Graph) Exp(x *Node) *Node {
	const ln2High, ln2Low = 0.69314718055966295651160180568695068359375, 0.28235290563031577122588448175013436025525412068e-12
	k := g.Round(g.times(x, math.Log2E), ToEven)
	r := g.times(g.FMA(k, g.number(-ln2Low), g.FMA(k, g.number(-ln2High), x)), 1.0/16)
	// This is exp(r)-1, and each step doubles r.
	less1 := g.op(Mul, r, g.horner(r, true, 1.0/40320, 1.0/5040, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2, 1))
	for range 3 {
		less1 = g.op(Mul, less1, g.plus(less1, 2))
	}
	y := g.FMA(less1, g.plus(less1, 2), g.number(1))

	// A subnormal result is scaled in two steps.
	tiny := g.Compare(Less, k, g.number(-1022))
	y = g.op(Mul, y, g.shifted(g.op(Add, k, g.Select(tiny, g.number(2045), g.number(1023))), 52))
	y = g.op(Mul, y, g.Select(tiny, g.number(0x1p-1022), g.number(1)))
	y = g.op(AndNot, y, g.Compare(Less, k, g.number(-1075)))
	return g.Select(g.Compare(Less, g.number(1023), k), g.number(math.Inf(1)), y)
}

// Log is math.Log.
func (g *Graph) Log(x *Node) *Node {
	const ln2High, ln2Low = 6.93147180369123816490e-01, 1.90821492927058770002e-10
	fraction := g.op(Or, g.op(And, x, g.Int(Int64, 1<<52-1)), g.number(0.5))
	k := g.plus(g.as(Float64, Or, g.as(Int64, ShiftRight, x, g.Int(Int64, 52)), g.number(0x1p52)), -0x1p52-1022)
	doubled := g.op(And, g.Compare(LessOrEqual, fraction, g.number(math.Sqrt2/2)), g.number(1))
	k = g.op(Sub, k, doubled)
	f := g.plus(g.op(Mul, fraction, g.plus(doubled, 1)), -1)

	s := g.op(Div, f, g.plus(f, 2))
	s2 := g.op(Mul, s, s)
	s4 := g.op(Mul, s2, s2)
	odd := g.horner(s4, false, 1.479819860511658591e-01, 1.818357216161805012e-01, 2.857142874366239149e-01, 6.666666666666735130e-01)
	even := g.horner(s4, false, 1.531383769920937332e-01, 2.222219843214978396e-01, 3.999999999940941908e-01)
	series, halfSquare := g.op(Add, g.op(Mul, s2, odd), g.op(Mul, s4, even)), g.op(Mul, g.times(f, 0.5), f)
	small := g.op(Add, g.op(Mul, s, g.op(Add, halfSquare, series)), g.times(k, ln2Low))
	y := g.op(Sub, g.times(k, ln2High), g.op(Sub, g.op(Sub, halfSquare, small), f))

	y = g.Select(g.Compare(Less, x, g.number(math.Inf(1))), y, x)
	y = g.Select(g.Compare(Less, x, g.number(0)), g.number(math.NaN()), y)
	return g.Select(g.Compare(Equal, x, g.number(0)), g.number(math.Inf(-1)), y)
}

// Sin is math.Sin.
func (g *Graph) Sin(x *Node) *Node {
	sin, cos, swapped, opposite := g.quadrant(x)
	return g.op(Xor, g.Select(swapped, cos, sin), g.op(And, g.op(Xor, x, opposite), g.sign(Float64)))
}

// Cos is math.Cos.
func (g *Graph) Cos(x *Node) *Node {
	sin, cos, swapped, opposite := g.quadrant(x)
	return g.op(Xor, g.Select(swapped, sin, cos), g.as(Float64, And, g.op(Xor, swapped, opposite), g.sign(Float64)))
}

// quadrant takes the nearest multiple of π/2 from |x|. It returns the sine and cosine of the rest, the mask of the odd multiples,
// and in the sign bit whether there is an odd number of π. It leaves the huge arguments, for which three parts of π are too few.
func (g *Graph) quadrant(x *Node) (sin, cos, swapped, opposite *Node) {
	z := g.Abs(x)
	g.LeaveIf(g.Compare(LessOrEqual, g.number(1<<29), z))
	octant := g.times(g.Round(g.times(g.Round(g.times(z, 4/math.Pi), ToZero), 0.5), Up), 2)
	for _, part := range []float64{7.85398125648498535156e-1, 3.77489470793079817668e-8, 2.69515142907905952645e-15} {
		z = g.op(Sub, z, g.times(octant, part))
	}
	zz := g.op(Mul, z, z)
	sin = g.op(Add, z, g.op(Mul, g.op(Mul, z, zz), g.horner(zz, false, 1.58962301576546568060e-10, -2.50507477628578072866e-8,
		2.75573136213857245213e-6, -1.98412698295895385996e-4, 8.33333333332211858878e-3, -1.66666666666666307295e-1)))
	cos = g.op(Add, g.op(Sub, g.number(1), g.times(zz, 0.5)), g.op(Mul, g.op(Mul, zz, zz), g.horner(zz, false, -1.13585365213876817300e-11,
		2.08757008419747316778e-9, -2.75573141792967388112e-7, 2.48015872888517045348e-5, -1.38888888888730564116e-3, 4.16666666666665929218e-2)))
	return sin, cos, g.Compare(Less, g.shifted(octant, 62), g.Int(Int64, 0)), g.shifted(octant, 61)
}
