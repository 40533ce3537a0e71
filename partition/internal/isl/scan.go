package isl

import (
	"fmt"
	"go/token"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A Node is a piece of code that scans points: a [*For], an [*If] or a [*Call].
type Node interface{ node() }

// A For runs its body from First to just before End.
type For struct {
	Iterator   *affine.Symbol
	First, End affine.Expr
	Step       int
	Body       []Node
}

// An If chooses between two bodies.
type If struct {
	Cond       affine.Cond
	Then, Else []Node
}

// A Call visits a point.
type Call struct {
	Name string
	Args []affine.Expr
}

func (*For) node()  {}
func (*If) node()   {}
func (*Call) node() {}

// A Scanner turns isl's code into expressions, for some values of the parameters.
type Scanner struct {
	Given     Set
	Parameter func(name string) affine.Expr
	Iterator  func() *affine.Symbol
	bound     map[string]affine.Expr
}

func (s *Scanner) build() object {
	s.bound = map[string]affine.Expr{}
	return s.Given.c.make("ast_build", "ast_build_from_context", s.Given.copy())
}

// Scan returns code that visits points in the order of their images.
func (s *Scanner) Scan(schedule Relation) []Node {
	return s.nodes(s.build().get("ast_node", "node_from_schedule_map", schedule.copy()))
}

// Cond returns a set of parameters as a condition.
func (s *Scanner) Cond(parameters Set) affine.Cond {
	return s.cond(s.aligned(parameters).get("ast_expr", "expr_from_set", parameters.copy()))
}

// Expr returns a function of the parameters as an expression.
func (s *Scanner) Expr(f Function) affine.Expr {
	return s.expr(s.aligned(Set{f.apply("set", "domain")}).get("ast_expr", "expr_from_pw_aff", f.copy()))
}

// aligned returns a build that knows of a set's parameters.
func (s *Scanner) aligned(other Set) object {
	space := other.get("space", "get_space")
	with := *s
	with.Given = Set{s.Given.apply("set", "align_params", space)}
	return with.build()
}

func (s *Scanner) nodes(n object) []Node {
	const forNode, ifNode, blockNode = 1, 2, 3
	switch n.ask("get_type") {
	case forNode:
		return s.loop(n)
	case ifNode:
		result := &If{Cond: s.cond(n.get("ast_expr", "if_get_cond")), Then: s.nodes(n.get("ast_node", "if_get_then_node"))}
		if n.ask("if_has_else_node") == 1 {
			result.Else = s.nodes(n.get("ast_node", "if_get_else_node"))
		}
		return []Node{result}
	case blockNode:
		var nodes []Node
		for _, child := range n.get("ast_node_list", "block_get_children").items("ast_node") {
			nodes = append(nodes, s.nodes(child)...)
		}
		return nodes
	}
	args := arguments(n.get("ast_expr", "user_get_expr"))
	return []Node{&Call{Name: name(args[0]), Args: lists.Map(args[1:], s.expr)}}
}

func (s *Scanner) loop(n object) []Node {
	id, first := name(n.get("ast_expr", "for_get_iterator")), s.expr(n.get("ast_expr", "for_get_init"))
	if n.ask("for_is_degenerate") == 1 {
		s.bound[id] = first
		return s.nodes(n.get("ast_node", "for_get_body"))
	}
	loop := &For{Iterator: s.Iterator(), First: first, Step: s.expr(n.get("ast_expr", "for_get_inc")).Constant}
	s.bound[id] = affine.Of(loop.Iterator)
	// By default isl writes the test as the iterator against one bound.
	test := s.cond(n.get("ast_expr", "for_get_cond"))
	if test.Left.Symbol() != loop.Iterator {
		panic(Failure{fmt.Errorf("isl gave a loop with no upper bound: %v", test)})
	}
	if loop.End = test.Right; test.Op == token.LEQ {
		loop.End = loop.End.Shift(1)
	}
	loop.Body = s.nodes(n.get("ast_node", "for_get_body"))
	return []Node{loop}
}

func name(e object) string { return text(e.c.call("id_get_name", e.get("id", "id_get_id").handle)) }

func arguments(e object) []object {
	args := make([]object, e.ask("op_get_n_arg"))
	for i := range args {
		args[i] = e.get("ast_expr", "op_get_arg", uintptr(i))
	}
	return args
}

// The kinds of expression, and the operations.
const exprOp, exprID = 0, 1

const (
	opAnd = iota
	opAndThen
	opOr
	opOrElse
	opMax
	opMin
	opMinus
	opAdd
	opSub
	opMul
	opDiv
	opFloor
	opQuo
	opRem
	opRemIsZero
	opCond
	opSelect
	opEq
)

func (s *Scanner) expr(e object) affine.Expr {
	switch kind := e.ask("get_type"); {
	case kind == exprID:
		if value, ok := s.bound[name(e)]; ok {
			return value
		}
		return s.Parameter(name(e))
	case kind != exprOp:
		n, _ := e.get("val", "int_get_val").integer()
		return affine.Int(n)
	}
	op, args := e.ask("op_get_type"), arguments(e)
	if op == opCond || op == opSelect {
		return affine.Choose(s.cond(args[0]), s.expr(args[1]), s.expr(args[2]))
	}
	x := lists.Map(args, s.expr)
	switch op {
	case opMax:
		return affine.Extreme(affine.Max, x...)
	case opMin:
		return affine.Extreme(affine.Min, x...)
	case opMinus:
		return x[0].Scale(-1)
	case opAdd:
		return x[0].Plus(x[1])
	case opSub:
		return x[0].Minus(x[1])
	case opMul:
		return x[0].Times(x[1])
	case opDiv, opQuo:
		return x[0].Divide(affine.Quo, x[1].Constant)
	case opFloor:
		return x[0].Divide(affine.Floor, x[1].Constant)
	case opRem, opRemIsZero:
		return x[0].Divide(affine.Rem, x[1].Constant)
	}
	panic(Failure{fmt.Errorf("isl gave operation %d for a number", op)})
}

func (s *Scanner) cond(e object) affine.Cond {
	if e.ask("get_type") != exprOp {
		if s.expr(e).Constant == 0 {
			return affine.Or()
		}
		return affine.And()
	}
	switch op, args := e.ask("op_get_type"), arguments(e); op {
	case opAnd, opAndThen:
		return affine.And(s.cond(args[0]), s.cond(args[1]))
	case opOr, opOrElse:
		return affine.Or(s.cond(args[0]), s.cond(args[1]))
	default:
		comparisons := []token.Token{token.EQL, token.LEQ, token.LSS, token.GEQ, token.GTR}
		return affine.Compare(s.expr(args[0]), comparisons[op-opEq], s.expr(args[1]))
	}
}
