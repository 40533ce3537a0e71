package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type nodeKind int

const (
	atomNode     nodeKind = iota // a keyword, an operator or a constant
	variableNode                 // its children are its subscripts
	callNode                     // its children are its arguments, each a group
	groupNode                    // such as (+ a b)
)

// A node is part of a line of the dump. Its grammar is loose on purpose, since the
// format is the compiler's to change.
type node struct {
	kind        nodeKind
	text, owner string // a variable's owner is the unit that declares it
	children    []*node
}

var nodeToken = regexp.MustCompile(`([A-Za-z_][\w.@$]*):([a-z_][\w$]*)|[^\s()\[\],:=]+|\S`)

type nodeParser struct {
	line   string
	tokens [][]int
}

func parseNodes(line string) []*node {
	p := nodeParser{line, nodeToken.FindAllStringSubmatchIndex(line, -1)}
	var nodes []*node
	for len(p.tokens) > 0 {
		nodes = append(nodes, p.list()...)
	}
	return nodes
}

// list reads up to and including a closing bracket.
func (p *nodeParser) list() (nodes []*node) {
	for len(p.tokens) > 0 {
		t := p.tokens[0]
		p.tokens = p.tokens[1:]
		n := &node{text: p.line[t[0]:t[1]]}
		switch {
		case n.text == ")" || n.text == "]":
			return nodes
		case n.text == "(" || n.text == "[":
			n = &node{kind: groupNode, children: p.list()}
		case t[2] >= 0:
			n = &node{kind: variableNode, owner: p.line[t[2]:t[3]], text: p.line[t[4]:t[5]]}
			if p.opens(t[1], '(') {
				n.children = p.list()
			}
		case p.opens(t[1], '['):
			n.kind, n.children = callNode, p.list()
			if p.line[t[1]+1:] != "" && p.line[t[1]+1] == '[' {
				n.children = n.children[0].children
			}
			if len(n.children) > 0 {
				n.children = n.children[0].children
			}
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func (p *nodeParser) opens(at int, bracket byte) bool {
	if at == len(p.line) || p.line[at] != bracket {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (n *node) orNil() *node {
	if n.kind == groupNode && len(n.children) == 0 {
		return nil
	}
	return n
}

// actual returns the expression in an argument, without any keyword.
func (n *node) actual() *node {
	items := n.children
	if len(items) > 2 && items[1].text == "=" {
		items = items[2:]
	}
	if len(items) == 1 {
		return items[0]
	}
	return &node{kind: groupNode, children: items}
}

// isWhole reports whether n is a variable without subscripts.
func (n *node) isWhole() bool {
	return n.kind == variableNode && (len(n.children) == 0 || n.children[0].text == "FULL")
}

// operation returns the operator and operands of a group, or "".
func (n *node) operation() (string, []*node) {
	if n == nil || n.kind != groupNode || len(n.children) < 2 || n.children[0].kind != atomNode {
		return "", nil
	}
	return n.children[0].text, n.children[1:]
}

// bare strips parentheses and conversions between kinds of integer.
func (n *node) bare() *node {
	if op, operands := n.operation(); op == "parens" {
		return operands[0].bare()
	}
	if n != nil && n.kind == callNode && strings.HasPrefix(n.text, "__convert_i") && len(n.children) > 0 {
		return n.children[0].actual().bare()
	}
	return n
}

func (n *node) integer() (int, bool) {
	if n == nil || n.kind != atomNode {
		return 0, false
	}
	digits, _, _ := strings.Cut(n.text, "_")
	i, err := strconv.Atoi(digits)
	return i, err == nil
}

// linear reads n as a variable plus a constant. The variable is nil for a constant.
func (n *node) linear() (variable *node, offset int, ok bool) {
	n = n.bare()
	if i, ok := n.integer(); ok {
		return nil, i, true
	}
	if n != nil && n.isWhole() {
		return n, 0, true
	}
	op, operands := n.operation()
	if op != "+" && op != "-" || len(operands) != 2 {
		return nil, 0, false
	}
	x, i, okX := operands[0].linear()
	y, j, okY := operands[1].linear()
	switch {
	case !okX || !okY || y != nil && (x != nil || op == "-"):
		return nil, 0, false
	case y != nil:
		return y, i + j, true
	case op == "-":
		return x, i - j, true
	default:
		return x, i + j, true
	}
}

func (n *node) equal(m *node) bool {
	if n == nil || m == nil {
		return false
	}
	n, m = n.bare(), m.bare()
	return n.kind == m.kind && n.text == m.text && n.owner == m.owner && slices.EqualFunc(n.children, m.children, (*node).equal)
}

// walk visits the variables in n.
func (n *node) walk(visit func(*node)) {
	if n == nil {
		return
	}
	if n.kind == variableNode {
		visit(n)
	}
	for _, child := range n.children {
		child.walk(visit)
	}
}

var extreme = regexp.MustCompile(`^(?:__)?(max|min)(?:0|_i\d|0_i\d)?$`)

// format writes an integer expression as an interface file does. It returns "" if
// that cannot be done, or if name returns "" for one of its variables.
func (n *node) format(name func(*node) string) string {
	if n == nil {
		return ""
	}
	if i, ok := n.integer(); ok && i < 0 {
		return fmt.Sprintf("(%d)", i)
	} else if ok {
		return strconv.Itoa(i)
	}
	op, operands := n.operation()
	switch {
	case n.isWhole():
		return name(n)
	case n.kind == callNode && n.bare() != n:
		return n.bare().format(name)
	case n.kind == callNode:
		op = extreme.ReplaceAllString(n.text, "$1")
		for _, argument := range n.children {
			operands = append(operands, argument.actual())
		}
	}
	parts := make([]string, len(operands))
	for i, operand := range operands {
		if parts[i] = operand.format(name); parts[i] == "" {
			return ""
		}
	}
	// The dump keeps the source's parentheses, so precedence needs no more.
	switch op {
	case "+", "-", "*", "/":
		return strings.Join(parts, op)
	case "parens":
		return "(" + parts[0] + ")"
	case "U-":
		return "-" + parts[0]
	case "max", "min":
		return strings.ToUpper(op) + "(" + strings.Join(parts, ",") + ")"
	default:
		return ""
	}
}
