package hpf

import (
	"cmp"
	"math"
	"math/cmplx"
)

// Eval returns the value of e. It computes in 64 bits whatever the kinds of the
// operands, and allocates nothing unless it fails. Overflow and division by zero
// give an [*Error]; the errors of env are returned as they are.
func Eval(e Expr, env Env) (Value, error) {
	switch e := e.(type) {
	case *literal:
		return e.value, nil
	case *reference:
		v, err := env.Scalar(e.arg)
		// A REAL that is supplied with an integer must still divide as a real.
		if t := e.arg.Type; t.isReal() || t.isComplex() {
			v = Value{Type: t, Complex: v.number()}
		}
		return v, err
	case *Inquiry:
		if inquiries[e.Name].alone {
			break
		}
		n, err := env.Inquire(e)
		if err == nil && (e.Name == "LOCAL_LBOUND" || e.Name == "LOCAL_UBOUND") {
			var first int
			first, err = e.Array.FirstIndex(e.Axis, env)
			n += first - 1
		}
		return Value{Type: Int64, Int: n}, err
	case *negation:
		v, err := Eval(e.x, env)
		if err == nil && v.Int == math.MinInt {
			return Value{}, overflow(e.at, e)
		}
		if v.Int, v.Complex = -v.Int, -v.Complex; !v.Type.isComplex() {
			v.Complex = complex(real(v.Complex), 0)
		}
		return v, err
	case *binary:
		return e.eval(env)
	case *intrinsic:
		return e.eval(env)
	}
	return Value{}, errorAt(e.Pos(), "%s has no value to compute with; use it alone, as a whole SUPPLY", brief(e))
}

func overflow(at Pos, e Expr) error {
	return errorAt(at, "%s overflows 64 bits; use smaller values", brief(e))
}

func (v Value) number() complex128 {
	if v.Type.isInteger() {
		return complex(float64(v.Int), 0)
	}
	return v.Complex
}

// widest returns the type of arithmetic on two numbers.
func widest(x, y Type) Type {
	switch {
	case x.isComplex() || y.isComplex():
		return Complex128
	case x.isReal() || y.isReal():
		return Real64
	}
	return Int64
}

func (e *binary) eval(env Env) (Value, error) {
	x, err := Eval(e.x, env)
	if err != nil {
		return Value{}, err
	}
	y, err := Eval(e.y, env)
	if err != nil {
		return Value{}, err
	}
	if e.op == '/' && y.number() == 0 {
		return Value{}, errorAt(e.operator, "%s divides by zero; keep the divisor from 0, as MAX(1, n) does", brief(e))
	}
	v := Value{Type: widest(x.Type, y.Type)}
	var c checkedMath
	switch v.Type {
	case Int64:
		v.Int = c.do(x.Int, e.op, y.Int)
	case Real64:
		v.Complex = complex(arithmetic(real(x.number()), e.op, real(y.number())), 0)
	default:
		v.Complex = arithmetic(x.number(), e.op, y.number())
	}
	if c.overflowed || !finite(v.Complex) && finite(x.Complex) && finite(y.Complex) {
		return Value{}, overflow(e.operator, e)
	}
	return v, nil
}

func finite(z complex128) bool { return !cmplx.IsInf(z) && !cmplx.IsNaN(z) }

func arithmetic[T int | float64 | complex128](x T, op byte, y T) T {
	switch op {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	}
	return x / y
}

// A checkedMath does integer arithmetic, and remembers any overflow.
type checkedMath struct{ overflowed bool }

func (c *checkedMath) do(x int, op byte, y int) int {
	n := arithmetic(x, op, y)
	var bad bool
	switch op {
	case '+':
		bad = n > x != (y > 0)
	case '-':
		bad = n < x != (y > 0)
	case '*':
		bad = x != 0 && (n/x != y || x == -1 && y == math.MinInt)
	default:
		bad = x == math.MinInt && y == -1
	}
	c.overflowed = c.overflowed || bad
	return n
}

// picks reports whether e is MAX or MIN.
func (e *intrinsic) picks() bool { return e.name == "MAX" || e.name == "MIN" }

// evalInteger is eval for MOD, ABS and powers.
func (e *intrinsic) evalInteger(env Env) (Value, error) {
	var n [2]int
	for i, arg := range e.args {
		var err error
		if n[i], err = integer(arg, 0, env); err != nil {
			return Value{}, err
		}
	}
	var c checkedMath
	x, y, v := n[0], n[1], Value{Type: Int64}
	switch {
	case e.name == "ABS":
		v.Int = max(x, c.do(0, '-', x))
	case e.name == "MOD" && y == 0 || e.name == "**" && x == 0 && y < 0:
		return Value{}, errorAt(e.at, "%s divides by zero; keep the divisor from 0, as MAX(1, n) does", brief(e))
	case e.name == "MOD":
		v.Int = x % y
	case y >= 0 || x == 1 || x == -1:
		if v.Int = 1; y < 0 || y > 64 { // beyond that, only the sign can change
			y = 64 + y&1
		}
		for range y {
			v.Int = c.do(v.Int, '*', x)
		}
	}
	if c.overflowed {
		return Value{}, overflow(e.at, e)
	}
	return v, nil
}

func (e *intrinsic) eval(env Env) (best Value, err error) {
	if !e.picks() {
		return e.evalInteger(env)
	}
	for i, arg := range e.args {
		v, err := Eval(arg, env)
		switch {
		case err != nil:
			return Value{}, err
		case i == 0:
			best = v
		case widest(best.Type, v.Type) == Int64:
			best = Value{Type: Int64, Int: pick(e.name, best.Int, v.Int)}
		default:
			best = Value{Type: Real64, Complex: complex(pick(e.name, real(best.number()), real(v.number())), 0)}
		}
	}
	return best, nil
}

func pick[T cmp.Ordered](name string, x, y T) T {
	if name == "MAX" {
		return max(x, y)
	}
	return min(x, y)
}

// integer returns the value of an integer expression, or absent if it is nil.
func integer(e Expr, absent int, env Env) (int, error) {
	if e == nil {
		return absent, nil
	}
	v, err := Eval(e, env)
	return v.Int, err
}

// Extent returns the number of indices between the bounds. It is not known for
// ":" and "*".
func (d Dim) Extent(env Env) (n int, known bool, err error) {
	if d.Upper == nil {
		return 0, false, nil
	}
	lower, err := integer(d.Lower, 1, env)
	if err != nil {
		return 0, false, err
	}
	upper, err := integer(d.Upper, 0, env)
	if err != nil || upper < lower {
		return 0, err == nil, err
	}
	var c checkedMath
	if n = c.do(c.do(upper, '-', lower), '+', 1); c.overflowed {
		return 0, false, errorAt(d.Upper.Pos(), "the extent %d:%d overflows 64 bits; use closer bounds", lower, upper)
	}
	return n, true, nil
}
