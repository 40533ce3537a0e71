package fsource

import (
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/human"
)

// A Step is a component, or one element of it.
type Step struct {
	Name       string
	Subscripts []int `json:",omitempty"`
}

func (s Step) String() string {
	if s.Subscripts == nil {
		return s.Name
	}
	return s.Name + "(" + human.Join(s.Subscripts, strconv.Itoa, ",") + ")"
}

// partBound translates a bound that is part of a variable: a component of a scalar argument,
// or an element of a static vector. Subscripts must be constants. It returns nil for any other.
func (p *Procedure) partBound(n *Node) *Expr {
	s := p.Unit.Variable(n)
	if s == nil || n.component != nil {
		return nil
	}
	position := slices.Index(p.dummies(), s)
	if position < 0 && n.parts == nil {
		return s.element(constants(n))
	} else if position < 0 || n.parts == nil || len(n.Children) > 0 {
		return nil
	}
	var path []Step
	for _, part := range n.parts {
		if part.kind != groupNode && part.Text != "_data" { // by which the compiler reaches into a CLASS
			path = append(path, Step{Name: part.Text})
		} else if part.kind == groupNode {
			subscripts := constants(part)
			if subscripts == nil || path == nil {
				return nil
			}
			path[len(path)-1].Subscripts = subscripts
		}
	}
	return &Expr{Op: staticOp, Name: s.Name + "%" + human.Join(path, Step.String, "%"), Static: &Static{Argument: position, Path: path}}
}

// constants returns the subscripts of n, unless any is not a constant.
func constants(n *Node) (values []int) {
	for _, subscript := range n.subscripts() {
		i, ok := subscript.Integer()
		if !ok {
			return nil
		}
		values = append(values, i)
	}
	return values
}

// element returns one element of a module's vector of integers, or nil.
func (s *Symbol) element(subscripts []int) *Expr {
	if len(subscripts) != 1 || len(s.Dims) != 1 || s.Type.Base != "INTEGER" || s.Is("IN-COMMON") {
		return nil
	}
	scalar := *s
	scalar.Dims = nil
	static := scalar.address()
	lower, _ := s.Dims[0].Lower.Integer()
	if static == nil || subscripts[0] < lower || (subscripts[0]-lower)*static.Size >= s.bytes() {
		return nil
	}
	static.Offset += (subscripts[0] - lower) * static.Size
	return &Expr{Op: staticOp, Name: Step{s.Name, subscripts}.String(), Static: static}
}
