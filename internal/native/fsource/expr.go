package fsource

import (
	"fmt"
	"math"
	"regexp"
	"strings"
)

// An Expr is a bound of an array: an integer expression of a routine's arguments and of static data.
type Expr struct {
	Op       Op
	N        int     `json:",omitempty"` // a constant, or the position of an argument
	Axis     int     `json:",omitempty"`
	Name     string  `json:",omitempty"` // of the argument
	Static   *Static `json:",omitempty"`
	Operands []*Expr `json:",omitempty"`
}

// A Static is an integer variable of a module or a COMMON block. If it has a Path, it is a component of an argument instead.
type Static struct {
	Symbol       string // as the linker knows it
	Offset, Size int    // in bytes
	Argument     int    `json:",omitempty"` // its position
	Path         []Step `json:",omitempty"`
}

// An Op is what an Expr does.
type Op int

// The operations.
const (
	constantOp Op = iota
	scalarOp      // an argument's value
	extentOp      // an assumed-shape argument's extent
	addOp
	subtractOp
	multiplyOp
	divideOp
	powerOp
	modOp
	maxOp
	minOp
	absOp
	staticOp
)

var operations = map[string]Op{
	"+": addOp, "-": subtractOp, "*": multiplyOp, "/": divideOp, "**": powerOp, "mod": modOp, "max": maxOp, "min": minOp, "abs": absOp,
}

// Constant returns an Expr that is always n.
func Constant(n int) *Expr { return &Expr{N: n} }

func combine(op Op, operands ...*Expr) *Expr {
	for _, operand := range operands {
		if operand == nil {
			return nil
		}
	}
	return &Expr{Op: op, Operands: operands}
}

// Is reports whether e is the constant n.
func (e *Expr) Is(n int) bool { return e != nil && e.Op == constantOp && e.N == n }

// Argument returns the position of the argument that is all of e.
func (e *Expr) Argument() (position int, ok bool) {
	if e == nil || e.Op != scalarOp {
		return 0, false
	}
	return e.N, true
}

// Visit calls f for each variable in e: a scalar argument, or static data.
func (e *Expr) Visit(f func(variable *Expr)) {
	if e == nil {
		return
	}
	if e.Op == scalarOp || e.Op == staticOp {
		f(e)
	}
	for _, operand := range e.Operands {
		operand.Visit(f)
	}
}

// Arguments gives the values in one call, by the arguments' positions in the source.
type Arguments interface {
	Integer(position int) (n int, ok bool)
	Extent(position, axis int) (n int, ok bool)
	Static(*Static) (n int, ok bool)
}

// Eval returns the value of e, unless e is nil or an argument has none. It allocates nothing.
func Eval[A Arguments](e *Expr, args A) (n int, ok bool) {
	switch {
	case e == nil:
		return 0, false
	case e.Op == constantOp:
		return e.N, true
	case e.Op == scalarOp:
		return args.Integer(e.N)
	case e.Op == extentOp:
		return args.Extent(e.N, e.Axis)
	case e.Op == staticOp:
		return args.Static(e.Static)
	}
	n, ok = Eval(e.Operands[0], args)
	if e.Op == absOp {
		return max(n, -n), ok
	}
	for _, operand := range e.Operands[1:] {
		m, known := Eval(operand, args)
		if !ok || !known || m == 0 && (e.Op == divideOp || e.Op == modOp) {
			return 0, false
		}
		n = e.Op.apply(n, m)
	}
	return n, ok
}

// Extent is [Eval] for the number of indices along an axis.
func Extent[A Arguments](axis Axis, args A) (n int, ok bool) {
	lower, hasLower := Eval(axis.Lower, args)
	upper, hasUpper := Eval(axis.Upper, args)
	return max(upper-lower+1, 0), hasLower && hasUpper
}

func (op Op) apply(x, y int) int {
	switch op {
	case addOp:
		return x + y
	case subtractOp:
		return x - y
	case multiplyOp:
		return Product(x, y)
	case divideOp:
		return x / y
	case modOp:
		return x % y
	case maxOp:
		return max(x, y)
	case minOp:
		return min(x, y)
	}
	if y < 0 && x != 1 && x != -1 {
		return 0
	}
	power := 1
	for range min(max(y, -y), 64+y&1) { // beyond that, only the sign can change
		power = Product(power, x)
	}
	return power
}

// Product is x*y, but stops at a size that no array has.
func Product(x, y int) int {
	const huge = 1 << 60
	if p := float64(x) * float64(y); math.Abs(p) > huge {
		return int(math.Copysign(huge, p))
	}
	return x * y
}

// String returns e as Fortran.
func (e *Expr) String() string { return e.format(0) }

func (e *Expr) format(outer int) string {
	switch {
	case e.Op == constantOp && (e.N >= 0 || outer == 0):
		return fmt.Sprint(e.N)
	case e.Op == constantOp:
		return fmt.Sprintf("(%d)", e.N)
	case e.Op == scalarOp || e.Op == staticOp:
		return e.Name
	case e.Op == extentOp:
		return fmt.Sprintf("size(%s,%d)", e.Name, e.Axis+1)
	}
	name := ""
	for text, op := range operations {
		if op == e.Op {
			name = text
		}
	}
	precedence := map[Op]int{addOp: 1, subtractOp: 1, multiplyOp: 2, divideOp: 2, powerOp: 3}[e.Op]
	var parts []string
	for i, operand := range e.Operands {
		parts = append(parts, operand.format(precedence+min(i, precedence, 1)))
	}
	if e.Op == subtractOp && e.Operands[0].Is(0) {
		parts[0] = ""
	}
	switch {
	case precedence == 0:
		return name + "(" + strings.Join(parts, ",") + ")"
	case precedence < outer:
		return "(" + strings.Join(parts, name) + ")"
	default:
		return strings.Join(parts, name)
	}
}

var boundFunction = regexp.MustCompile(`^(?:__)?i?(max|min|mod|abs|size|lbound|ubound)0?(?:_i?\d+)?$`)

// bound translates a bound of one of p's arguments. It returns nil for one that uses anything else.
func (p *Procedure) bound(n *Node) *Expr {
	if n = n.unwrapped(); n == nil {
		return nil
	}
	if i, ok := n.Integer(); ok {
		return Constant(i)
	}
	if s, position := p.dummy(n); s != nil && s.IsInteger() {
		return &Expr{Op: scalarOp, N: position, Name: s.Name}
	}
	if s := p.Unit.Variable(n); s != nil && n.IsWhole() && s.IsInteger() {
		if static := s.address(); static != nil {
			return &Expr{Op: staticOp, Name: s.Name, Static: static}
		}
	}
	if part := p.partBound(n); part != nil {
		return part
	}
	name, operands := n.Operation()
	if m := boundFunction.FindStringSubmatch(n.Text); m != nil && n.kind == callNode {
		name, operands = m[1], arguments(n.Children)
	}
	switch name {
	case "U-":
		return combine(subtractOp, Constant(0), p.bound(operands[0]))
	case "U+":
		return p.bound(operands[0])
	case "size", "lbound", "ubound":
		return p.inquire(name, operands)
	}
	op, known := operations[name]
	if !known || len(operands) == 0 {
		return nil
	}
	translated := make([]*Expr, len(operands))
	for i, operand := range operands {
		translated[i] = p.bound(operand)
	}
	return combine(op, translated...)
}

// inquire translates SIZE, LBOUND or UBOUND of another argument.
func (p *Procedure) inquire(name string, operands []*Node) *Expr {
	s, position := p.dummy(operands[0])
	if s == nil || len(s.Dims) == 0 || len(operands) < 2 {
		return nil
	}
	var answers []*Expr
	for k, b := range s.Dims {
		if axis, given := operands[1].unwrapped().Integer(); given && axis != k+1 {
			continue
		} else if !given && operands[1].kind != groupNode {
			return nil
		}
		lower, upper := p.bound(b.Lower), p.bound(b.Upper)
		extent := combine(maxOp, Constant(0), combine(addOp, combine(subtractOp, upper, lower), Constant(1)))
		if s.ArrayKind == "AS_ASSUMED_SHAPE" {
			extent = &Expr{Op: extentOp, N: position, Axis: k, Name: s.Name}
			upper = combine(subtractOp, combine(addOp, lower, extent), Constant(1))
		}
		answers = append(answers, map[string]*Expr{"size": extent, "lbound": lower, "ubound": upper}[name])
	}
	if len(answers) == 1 {
		return answers[0]
	} else if name != "size" || answers == nil {
		return nil
	}
	return combine(multiplyOp, answers...)
}
