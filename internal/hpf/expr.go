package hpf

import (
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
)

// The kinds of Expr, besides Inquiry.
type (
	literal struct {
		at    Pos
		text  string
		value Value
	}
	reference struct {
		at  Pos
		arg *Arg
	}
	// A dummy is an index that ALIGN names.
	dummy struct {
		at   Pos
		name string
		axis int
	}
	negation struct {
		at Pos
		x  Expr
	}
	binary struct {
		at, operator Pos
		op           byte
		x, y         Expr
	}
	// An intrinsic is MAX, MIN, MOD, ABS or a power.
	intrinsic struct {
		at   Pos
		name string
		args []Expr
	}
)

func (e *literal) Pos() Pos   { return e.at }
func (e *reference) Pos() Pos { return e.at }
func (e *dummy) Pos() Pos     { return e.at }
func (e *negation) Pos() Pos  { return e.at }
func (e *binary) Pos() Pos    { return e.at }
func (e *intrinsic) Pos() Pos { return e.at }

// Pos returns where the inquiry starts.
func (q *Inquiry) Pos() Pos { return q.At }

func (e *literal) String() string   { return e.text }
func (e *reference) String() string { return e.arg.Name }
func (e *dummy) String() string     { return e.name }
func (e *negation) String() string  { return "-" + operand(e.x, product) }

func (e *binary) String() string {
	level := precedence(e)
	return operand(e.x, level) + string(e.op) + operand(e.y, level+1)
}

func (e *intrinsic) String() string {
	if e.name == "**" {
		return operand(e.args[0], primary) + e.name + operand(e.args[1], power)
	}
	return e.name + "(" + human.Join(e.args, Expr.String, ",") + ")"
}

// String returns the inquiry as it is written, with its axis from 1.
func (q *Inquiry) String() string {
	switch {
	case q.Array == nil:
		return q.Name + "()"
	case q.Axis < 0:
		return q.Name + "(" + q.Array.Name + ")"
	}
	return q.Name + "(" + q.Array.Name + "," + strconv.Itoa(q.Axis+1) + ")"
}

// How tightly an expression binds.
const (
	sum = iota
	product
	power
	primary
)

func precedence(e Expr) int {
	switch e := e.(type) {
	case *negation:
		return sum
	case *binary:
		if e.op == '+' || e.op == '-' {
			return sum
		}
		return product
	case *intrinsic:
		if e.name == "**" {
			return power
		}
	}
	return primary
}

func operand(e Expr, level int) string {
	if precedence(e) < level {
		return "(" + e.String() + ")"
	}
	return e.String()
}

// brief returns an expression for a message.
func brief(e Expr) string { return human.Abridge(e.String()) }

const expressionForm = "literals, scalar arguments, inquiries, MAX, MIN, MOD and ABS, joined by + - * / **"

func (p *parser) expression() Expr {
	p.depth, p.terms = 0, 0
	return p.sum()
}

func (p *parser) sum() Expr {
	var x Expr
	if at := p.peek().at; p.accept("-") {
		x = &negation{at, p.product()}
	} else {
		x = p.product()
	}
	for p.sees("+") || p.sees("-") {
		op := p.take()
		x = &binary{x.Pos(), op.at, op.key[0], x, p.product()}
	}
	return x
}

func (p *parser) product() Expr {
	x := p.power()
	for p.sees("*") || p.sees("/") && !p.sees("/", ")") { // "/)" ends an array constructor
		op := p.take()
		x = &binary{x.Pos(), op.at, op.key[0], x, p.power()}
	}
	return x
}

func (p *parser) power() Expr {
	x := p.primary()
	if !p.accept("**") {
		return x
	}
	return &intrinsic{x.Pos(), "**", []Expr{x, p.power()}}
}

func (p *parser) primary() Expr {
	t := p.peek()
	if p.depth++; p.depth > maxDepth {
		fail(t.at, "the expression is nested more than %d deep; simplify it", maxDepth)
	}
	if p.terms++; p.terms > maxTerms {
		fail(t.at, "the expression has more than %d terms; simplify it", maxTerms)
	}
	defer func() { p.depth-- }()
	switch {
	case p.accept("+"):
		return p.power()
	case p.accept("-"):
		return &negation{t.at, p.power()}
	case p.accept("("):
		x := p.sum()
		if p.accept(",") {
			y := p.sum()
			x = &literal{t.at, "(" + x.String() + "," + y.String() + ")", Value{Type: Complex128, Complex: complex(complexPart(x), complexPart(y))}}
		}
		p.expect(")", expressionForm)
		return x
	case t.kind == nameToken:
		return p.named(p.take())
	case t.kind == endToken || t.kind == markToken:
		p.unexpected("a value", expressionForm)
	}
	return newLiteral(p.take())
}

func complexPart(e Expr) float64 {
	if n, ok := e.(*negation); ok {
		return -complexPart(n.x)
	}
	l, ok := e.(*literal)
	if !ok || !l.value.Type.isInteger() && !l.value.Type.isReal() {
		fail(e.Pos(), "the parts of a complex literal are numbers; write one such as (1.0, -2.0)")
	}
	return real(l.value.number())
}

func newLiteral(t token) *literal {
	l := &literal{at: t.at, text: t.text}
	digits, _, _ := strings.Cut(t.key, "_")
	var err error
	switch {
	case t.kind == stringToken:
		l.text, l.value = "'"+strings.ReplaceAll(t.text, "'", "''")+"'", Value{Type: Character, Text: t.text}
	case t.kind == logicalToken:
		l.value = Value{Type: Logical, Bool: digits == ".TRUE."}
	case strings.ContainsAny(digits, ".ED"):
		var x float64
		x, err = strconv.ParseFloat(strings.Replace(digits, "D", "E", 1), 64)
		l.value = Value{Type: Real64, Complex: complex(x, 0)}
	default:
		l.value.Type = Int64
		l.value.Int, err = strconv.Atoi(digits)
	}
	if err != nil {
		fail(t.at, "%v does not fit in 64 bits; use a smaller number", t)
	}
	return l
}

// named reads what starts with a name.
func (p *parser) named(name token) Expr {
	if !p.accept("(") {
		for axis, key := range p.dummies {
			if key == name.key {
				return &dummy{name.at, name.text, axis}
			}
		}
		if _, ok := inquiries[name.key]; ok && p.args[name.key] == nil {
			fail(name.at, "%s is an inquiry; add its parentheses", name.key)
		}
		if p.args[name.key] == nil {
			if v, ok := p.constant(name); ok {
				return &literal{name.at, name.text, v}
			}
		}
		return &reference{name.at, p.arg(name)}
	}
	form, ok := intrinsics[name.key]
	if !ok {
		return p.inquiry(name)
	}
	e := &intrinsic{at: name.at, name: name.key, args: []Expr{p.sum()}}
	for e.name != "ABS" && (e.name != "MOD" || len(e.args) < 2) && p.accept(",") {
		e.args = append(e.args, p.sum())
	}
	if len(e.args) < 2 && e.name != "ABS" {
		p.unexpected("a second value", form)
	}
	p.expect(")", form)
	return e
}

var intrinsics = map[string]string{"MAX": "MAX(x, y)", "MIN": "MIN(x, y)", "MOD": "MOD(i, j)", "ABS": "ABS(i)"}

// An inquirySyntax says how an inquiry is written, and where it can be used.
type inquirySyntax struct {
	array, axis, needsAxis bool
	perRank                bool // its value can differ from rank to rank
	givenOnly              bool // it needs an array that has a mapping
	alone                  bool // it is a whole supply, not a number to compute with
}

var inquiries = map[string]inquirySyntax{
	"SIZE":           {array: true, axis: true},
	"LOCAL_SIZE":     {array: true, axis: true, perRank: true},
	"STORED_SIZE":    {array: true, axis: true, needsAxis: true, perRank: true},
	"LOCAL_LBOUND":   {array: true, axis: true, needsAxis: true, perRank: true, givenOnly: true},
	"LOCAL_UBOUND":   {array: true, axis: true, needsAxis: true, perRank: true, givenOnly: true},
	"GLOBAL_INDICES": {array: true, axis: true, needsAxis: true, perRank: true, givenOnly: true, alone: true},
	"DESCRIPTOR":     {array: true, perRank: true, givenOnly: true, alone: true},
	"HANDLE":         {array: true, perRank: true, givenOnly: true, alone: true},
	"COMM":           {perRank: true, givenOnly: true, alone: true},
	"RANK":           {perRank: true},
	"NRANKS":         {},
}

func (p *parser) inquiry(name token) *Inquiry {
	q := &Inquiry{At: name.at, Name: name.key, Axis: -1}
	if q.Name == "NUMBER_OF_PROCESSORS" {
		q.Name = "NRANKS"
	}
	s, ok := inquiries[q.Name]
	if !ok && p.args[name.key] != nil {
		fail(name.at, "an expression cannot read an element of %v; pass the value as a scalar argument", name)
	} else if !ok {
		fail(name.at, "%v is not a known function; use MAX, MIN, MOD, ABS, SIZE, LOCAL_SIZE, STORED_SIZE, LOCAL_LBOUND, LOCAL_UBOUND, "+
			"GLOBAL_INDICES, DESCRIPTOR, HANDLE, COMM, RANK or NRANKS", name)
	}
	form := name.key + "()"
	if q.Name == "COMM" && !p.sees(")") {
		s.array, s.axis, s.needsAxis = true, true, true
	}
	if s.axis {
		form = q.Name + "(a, 1), with the axis as a literal from 1"
	} else if s.array {
		form = q.Name + "(a)"
	}
	if s.array {
		q.Array = p.inquired(q.Name, p.word(form))
	}
	if s.axis && p.accept(",") {
		p.accept("DIM", "=")
		q.Axis = p.axis(form)
	} else if s.needsAxis {
		p.unexpected("an axis", form)
	}
	p.expect(")", form)
	return q
}

// axis reads the number of an axis, and returns it counted from 0.
func (p *parser) axis(form string) int {
	n, err := strconv.Atoi(p.peek().key)
	if err != nil || n < 1 {
		p.unexpected("an axis", form)
	}
	p.take()
	return n - 1
}
