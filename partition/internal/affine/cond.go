package affine

import (
	"go/constant"
	"go/token"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A Cond compares two expressions, or joins other conditions by && or ||.
type Cond struct {
	Op          token.Token
	Left, Right Expr
	Parts       []Cond
}

// Compare returns a comparison.
func Compare(left Expr, op token.Token, right Expr) Cond {
	return Cond{Op: op, Left: left, Right: right}
}

// Between returns the condition lo <= e && e < hi.
func Between(e, lo, hi Expr) Cond { return And(Compare(lo, token.LEQ, e), Compare(e, token.LSS, hi)) }

// And returns the condition that all parts hold. With none it is true.
func And(parts ...Cond) Cond { return join(token.LAND, parts) }

// Or returns the condition that some part holds. With none it is false.
func Or(parts ...Cond) Cond { return join(token.LOR, parts) }

func join(op token.Token, parts []Cond) Cond {
	c := Cond{Op: op}
	for _, p := range parts {
		if p.Op == op {
			c.Parts = append(c.Parts, p.Parts...)
		} else {
			c.Parts = append(c.Parts, p)
		}
	}
	if len(c.Parts) == 1 {
		return c.Parts[0]
	}
	return c
}

// IsJoin reports whether c is made of parts.
func (c Cond) IsJoin() bool { return c.Op == token.LAND || c.Op == token.LOR }

// IsTrue reports whether c is the empty [And].
func (c Cond) IsTrue() bool { return c.Op == token.LAND && len(c.Parts) == 0 }

var opposite = map[token.Token]token.Token{
	token.LAND: token.LOR, token.LOR: token.LAND, token.EQL: token.NEQ, token.NEQ: token.EQL,
	token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR,
}

// Not returns the opposite.
func (c Cond) Not() Cond {
	return Cond{Op: opposite[c.Op], Left: c.Left, Right: c.Right, Parts: lists.Map(c.Parts, Cond.Not)}
}

// Substitute returns c with the symbols that b has replaced.
func (c Cond) Substitute(b Binding) Cond {
	parts := lists.Map(c.Parts, func(p Cond) Cond { return p.Substitute(b) })
	return Cond{Op: c.Op, Left: c.Left.Substitute(b), Right: c.Right.Substitute(b), Parts: parts}
}

// Symbols returns the symbols in c, perhaps several times.
func (c Cond) Symbols() []*Symbol {
	symbols := slices.Concat(c.Left.Symbols(), c.Right.Symbols())
	for _, p := range c.Parts {
		symbols = append(symbols, p.Symbols()...)
	}
	return symbols
}

// holds evaluates a condition without symbols.
func (c Cond) holds() bool {
	if !c.IsJoin() {
		return constant.Compare(constant.MakeInt64(int64(c.Left.Constant)), c.Op, constant.MakeInt64(int64(c.Right.Constant)))
	}
	if c.Op == token.LOR {
		return slices.ContainsFunc(c.Parts, Cond.holds)
	}
	return lists.All(c.Parts, Cond.holds)
}

func (c Cond) key() string {
	return "[" + c.Left.Key() + c.Op.String() + c.Right.Key() + human.Join(c.Parts, Cond.key, "") + "]"
}
