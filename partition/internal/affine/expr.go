// Package affine is integer expressions in a normal form: sums of products of symbols,
// quotients, minima and the like. Equal forms have equal text.
package affine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A Symbol is a loop's iterator, or a value that does not change within a loop nest.
type Symbol struct {
	ID       int // unique, and larger for inner loops
	Name     string
	Iterator bool
}

// An Op is a kind of [Atom].
type Op int

// The kinds of atom. Divisors are positive constants.
const (
	Name   Op = iota
	Min       // of all arguments
	Max       // likewise
	Quo       // Go's /
	Rem       // Go's %
	Floor     // a quotient rounded down
	Select    // the first argument if the condition holds, or else the second
)

// An Atom is a factor that cannot be multiplied out.
type Atom struct {
	Op      Op
	Symbol  *Symbol
	Args    []Expr
	Divisor int
	Cond    *Cond
	key     string
}

// A Term is a coefficient times one or more atoms.
type Term struct {
	Coefficient int
	Factors     []*Atom
}

// An Expr is a sum of terms and a constant. The zero Expr is 0, and none is ever changed.
type Expr struct {
	Terms    []Term
	Constant int
}

// Int returns a constant.
func Int(n int) Expr { return Expr{Constant: n} }

// Of returns a symbol.
func Of(s *Symbol) Expr { return of(&Atom{Op: Name, Symbol: s}) }

func of(a *Atom) Expr {
	if a.Op == Name {
		// Inner iterators come first, then outer ones and parameters, as people write them.
		a.key = "p" + strconv.Itoa(1e8+a.Symbol.ID)
		if a.Symbol.Iterator {
			a.key = "i" + strconv.Itoa(1e8+a.Symbol.ID)
		}
	} else {
		a.key = "q" + strconv.Itoa(int(a.Op)) + "(" + strconv.Itoa(a.Divisor)
		for _, arg := range a.Args {
			a.key += "," + arg.Key()
		}
		if a.Cond != nil {
			a.key += a.Cond.key()
		}
		a.key += ")"
	}
	return Expr{Terms: []Term{{1, []*Atom{a}}}}
}

// Key identifies the term without its coefficient.
func (t Term) Key() string {
	return human.Join(t.Factors, func(f *Atom) string { return f.key }, "*")
}

// Expr returns the term as an expression.
func (t Term) Expr() Expr { return Expr{Terms: []Term{t}} }

// Key identifies the expression.
func (e Expr) Key() string {
	var b strings.Builder
	for _, t := range e.Terms {
		b.WriteString(strconv.Itoa(t.Coefficient) + t.Key() + "+")
	}
	return b.String() + strconv.Itoa(e.Constant)
}

// Pointer returns a pointer to a copy of e, for where nil stands for no expression.
func (e Expr) Pointer() *Expr { return &e }

// Equal reports whether two expressions have the same form.
func (e Expr) Equal(other Expr) bool { return e.Key() == other.Key() }

// IsConstant reports whether e has no terms.
func (e Expr) IsConstant() bool { return len(e.Terms) == 0 }

// Atom returns the atom that e is, or nil.
func (e Expr) Atom() *Atom {
	if len(e.Terms) == 1 && e.Constant == 0 && e.Terms[0].Coefficient == 1 && len(e.Terms[0].Factors) == 1 {
		return e.Terms[0].Factors[0]
	}
	return nil
}

// Symbol returns the symbol that e is, or nil.
func (e Expr) Symbol() *Symbol {
	if a := e.Atom(); a != nil {
		return a.Symbol
	}
	return nil
}

// Plus returns e+other.
func (e Expr) Plus(other Expr) Expr {
	terms := slices.Concat(e.Terms, other.Terms)
	slices.SortStableFunc(terms, func(a, b Term) int { return cmp.Compare(a.Key(), b.Key()) })
	sum := Expr{Constant: e.Constant + other.Constant}
	for _, t := range terms {
		if last := len(sum.Terms) - 1; last >= 0 && sum.Terms[last].Key() == t.Key() {
			sum.Terms[last].Coefficient += t.Coefficient
		} else {
			sum.Terms = append(sum.Terms, t)
		}
	}
	sum.Terms = slices.DeleteFunc(sum.Terms, func(t Term) bool { return t.Coefficient == 0 })
	return sum
}

// Minus returns e-other.
func (e Expr) Minus(other Expr) Expr { return e.Plus(other.Scale(-1)) }

// Shift returns e+n.
func (e Expr) Shift(n int) Expr { return Expr{e.Terms, e.Constant + n} }

// Scale returns n*e.
func (e Expr) Scale(n int) Expr {
	if n == 0 {
		return Expr{}
	}
	scaled := Expr{slices.Clone(e.Terms), n * e.Constant}
	for i := range scaled.Terms {
		scaled.Terms[i].Coefficient *= n
	}
	return scaled
}

// Times returns e*other.
func (e Expr) Times(other Expr) Expr {
	product := e.Scale(other.Constant)
	for _, b := range other.Terms {
		product = product.Plus(b.Expr().Scale(e.Constant))
		for _, a := range e.Terms {
			product = product.Plus(multiply(a, b).Expr())
		}
	}
	return product
}

func multiply(a, b Term) Term {
	factors := slices.Concat(a.Factors, b.Factors)
	slices.SortFunc(factors, func(x, y *Atom) int { return cmp.Compare(x.key, y.key) })
	return Term{a.Coefficient * b.Coefficient, factors}
}

// Divide returns e/d or e%d for a positive d, as op says: [Quo], [Rem] or [Floor].
func (e Expr) Divide(op Op, d int) Expr {
	switch {
	case d == 1 && op == Rem:
		return Expr{}
	case d == 1:
		return e
	case !e.IsConstant():
		return of(&Atom{Op: op, Args: []Expr{e}, Divisor: d})
	case op == Rem:
		return Int(e.Constant % d)
	case op == Floor && e.Constant < 0:
		return Int((e.Constant - d + 1) / d)
	}
	return Int(e.Constant / d)
}

// Extreme returns the [Min] or [Max] of some expressions.
func Extreme(op Op, args ...Expr) Expr {
	var kept []Expr
	for len(args) > 0 {
		arg := args[0].Simplify()
		args = args[1:]
		if a := arg.Atom(); a != nil && a.Op == op {
			args = slices.Concat(a.Args, args)
			continue
		}
		i := slices.IndexFunc(kept, func(k Expr) bool { return k.Minus(arg).IsConstant() })
		if i < 0 {
			kept = append(kept, arg)
		} else if (arg.Constant < kept[i].Constant) == (op == Min) {
			kept[i] = arg
		}
	}
	if len(kept) == 1 {
		return kept[0]
	}
	return of(&Atom{Op: op, Args: kept})
}

// Choose returns yes where a condition holds, and no elsewhere.
func Choose(c Cond, yes, no Expr) Expr {
	switch {
	case len(c.Symbols()) > 0:
		return of(&Atom{Op: Select, Cond: &c, Args: []Expr{yes, no}})
	case c.holds():
		return yes
	}
	return no
}

// Simplify moves a sign and a constant into a lone minimum or maximum.
func (e Expr) Simplify() Expr {
	if len(e.Terms) != 1 || len(e.Terms[0].Factors) != 1 || e.Atom() != nil {
		return e
	}
	a, n := e.Terms[0].Factors[0], e.Terms[0].Coefficient
	if a.Op != Min && a.Op != Max {
		return e
	}
	op, args := a.Op, slices.Clone(a.Args)
	if n < 0 {
		op = Min + Max - op
	}
	for i := range args {
		args[i] = args[i].Scale(n).Shift(e.Constant)
	}
	return Extreme(op, args...)
}

// A Binding gives values to some symbols.
type Binding map[*Symbol]Expr

// Substitute returns e with the symbols that b has replaced.
func (e Expr) Substitute(b Binding) Expr {
	sum := Int(e.Constant)
	for _, t := range e.Terms {
		product := Int(t.Coefficient)
		for _, f := range t.Factors {
			product = product.Times(f.substitute(b))
		}
		sum = sum.Plus(product)
	}
	return sum
}

func (a *Atom) substitute(b Binding) Expr {
	args := lists.Map(a.Args, func(arg Expr) Expr { return arg.Substitute(b) })
	switch a.Op {
	case Name:
		if value, ok := b[a.Symbol]; ok {
			return value
		}
		return of(&Atom{Op: Name, Symbol: a.Symbol})
	case Min, Max:
		return Extreme(a.Op, args...)
	case Select:
		return Choose(a.Cond.Substitute(b), args[0], args[1])
	}
	return args[0].Divide(a.Op, a.Divisor)
}

// Value returns what e is when a function gives its symbols their values.
func (e Expr) Value(value func(*Symbol) int) int {
	b := Binding{}
	for _, s := range e.Symbols() {
		b[s] = Int(value(s))
	}
	return e.Substitute(b).Constant
}

// Symbols returns the symbols in e, each once.
func (e Expr) Symbols() (symbols []*Symbol) {
	for _, t := range e.Terms {
		for _, f := range t.Factors {
			if f.Symbol != nil {
				symbols = append(symbols, f.Symbol)
			}
			if f.Cond != nil {
				symbols = append(symbols, f.Cond.Symbols()...)
			}
			for _, arg := range f.Args {
				symbols = append(symbols, arg.Symbols()...)
			}
		}
	}
	slices.SortFunc(symbols, func(a, b *Symbol) int { return a.ID - b.ID })
	return slices.Compact(symbols)
}

// Has reports whether e involves a symbol.
func (e Expr) Has(s *Symbol) bool { return slices.Contains(e.Symbols(), s) }

// Iterators returns the iterators in e.
func (e Expr) Iterators() []*Symbol {
	return lists.Filter(e.Symbols(), func(s *Symbol) bool { return s.Iterator })
}

// IsAffine reports whether no iterator is multiplied by anything but a constant.
func (e Expr) IsAffine() bool {
	for _, t := range e.Terms {
		if len(t.Factors) > 1 && len(t.Expr().Iterators()) > 0 {
			return false
		}
		if !lists.All(t.Factors[0].Args, Expr.IsAffine) {
			return false
		}
	}
	return true
}

// DivMod returns q and r such that e is q*d + r, with as much as it can in q.
func (e Expr) DivMod(d Expr) (q, r Expr) {
	if d.IsConstant() {
		for _, t := range e.Terms {
			if t.Coefficient%d.Constant == 0 {
				q = q.Plus(Term{t.Coefficient / d.Constant, t.Factors}.Expr())
			}
		}
		q = q.Shift(e.Constant / d.Constant)
		return q, e.Minus(q.Times(d))
	}
	lead := slices.MaxFunc(d.Terms, func(a, b Term) int { return len(a.Factors) - len(b.Factors) })
	r = e
	for range 32 { // far above the terms of any real subscript
		var part Expr
		if !slices.ContainsFunc(r.Terms, func(t Term) (ok bool) { part, ok = t.divide(lead); return ok }) {
			break
		}
		q, r = q.Plus(part), r.Minus(part.Times(d))
	}
	return q, r
}

func (t Term) divide(d Term) (quotient Expr, ok bool) {
	factors := slices.Clone(t.Factors)
	for _, f := range d.Factors {
		i := slices.IndexFunc(factors, func(g *Atom) bool { return g.key == f.key })
		if i < 0 {
			return Expr{}, false
		}
		factors = slices.Delete(factors, i, i+1)
	}
	if len(factors) == 0 {
		return Int(t.Coefficient / d.Coefficient), t.Coefficient%d.Coefficient == 0
	}
	return Term{t.Coefficient / d.Coefficient, factors}.Expr(), t.Coefficient%d.Coefficient == 0
}

// Coefficient returns what multiplies a symbol that stands as a factor in e.
func (e Expr) Coefficient(s *Symbol) Expr {
	q, _ := e.DivMod(Of(s))
	return q
}
