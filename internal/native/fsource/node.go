package fsource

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

// A Node is part of a line of the dump. Its grammar is loose on purpose, since the
// format is the compiler's to change.
type Node struct {
	kind        nodeKind
	Text, owner string // a variable's owner is the unit that declares it
	Children    []*Node
	parts       []*Node // the components and substring that follow a variable's subscripts
	component   *Symbol // the static data that it stands for, once its leading components are taken into its name
	isBinding   bool    // it calls a function by the name of a binding
}

// A span is a token of a line. That of a variable, "owner:name", has the place of its colon.
type span struct{ start, end, colon int }

func spans(line string) (tokens []span) {
	const separators = " \t()[],:="
	for i := 0; i < len(line); {
		t := span{start: i, end: i + 1}
		if strings.IndexByte(separators, line[i]) < 0 {
			for t.end < len(line) && strings.IndexByte(separators, line[t.end]) < 0 {
				t.end++
			}
			if name := t.end + 1; isLetter(line[i]) && name < len(line) && line[t.end] == ':' && (line[name] == '_' || 'a' <= line[name] && line[name] <= 'z') {
				t.colon, t.end = t.end, wordEnd(line, name)
			}
		}
		if line[i] != ' ' && line[i] != '\t' {
			tokens = append(tokens, t)
		}
		i = t.end
	}
	return tokens
}

type nodeParser struct {
	line   string
	tokens []span
}

func (p *nodeParser) text(i int) string { return p.line[p.tokens[i].start:p.tokens[i].end] }

func parseNodes(line string) []*Node {
	p := nodeParser{line, spans(line)}
	var nodes []*Node
	for len(p.tokens) > 0 {
		nodes = append(nodes, p.list()...)
	}
	return nodes
}

// list reads up to and including a closing bracket.
func (p *nodeParser) list() (nodes []*Node) {
	for len(p.tokens) > 0 {
		t := p.tokens[0]
		p.tokens = p.tokens[1:]
		n := &Node{Text: p.line[t.start:t.end]}
		switch {
		case n.Text == ")" || n.Text == "]":
			return nodes
		case n.Text == "(" || n.Text == "[":
			n = &Node{kind: groupNode, Children: p.list()}
		case t.colon > 0:
			n = &Node{kind: variableNode, owner: p.line[t.start:t.colon], Text: p.line[t.colon+1 : t.end]}
			if p.opens(t.end, '(') {
				n.Children = p.list()
			}
			n.parts = p.parts()
		case p.opens(t.end, '['):
			n.kind, n.Children = callNode, p.list()
			n.isBinding = len(nodes) > 1 && nodes[len(nodes)-2].Text == "_vptr"
			if p.line[t.end+1:] != "" && p.line[t.end+1] == '[' {
				n.Children = n.Children[0].Children
			}
			if len(n.Children) > 0 {
				n.Children = n.Children[0].Children
			}
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// parts reads what may follow a variable, such as " % a(i)".
func (p *nodeParser) parts() (parts []*Node) {
	for len(p.tokens) > 0 {
		at := p.tokens[0].start
		switch {
		case p.text(0) == "%" && len(p.tokens) > 1:
			parts, p.tokens = append(parts, &Node{Text: p.text(1)}), p.tokens[2:]
		case p.line[at-1] != ' ' && p.opens(at, '('):
			parts = append(parts, &Node{kind: groupNode, Children: p.list()})
		default:
			return parts
		}
	}
	return parts
}

func (p *nodeParser) opens(at int, bracket byte) bool {
	if at == len(p.line) || p.line[at] != bracket {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (n *Node) orNil() *Node {
	if n.kind == groupNode && len(n.Children) == 0 {
		return nil
	}
	return n
}

// actual returns the expression in an argument, without any keyword.
func (n *Node) actual() *Node {
	items := n.Children
	if len(items) > 2 && items[1].Text == "=" {
		items = items[2:]
	}
	if len(items) == 1 {
		return items[0]
	}
	return &Node{kind: groupNode, Children: items}
}

// IsWhole reports whether n is a variable without subscripts.
func (n *Node) IsWhole() bool {
	return n.kind == variableNode && n.parts == nil && (len(n.Children) == 0 || n.Children[0].Text == "FULL")
}

// IsSection reports whether a subscript of n is a range.
func (n *Node) IsSection() bool {
	return slices.ContainsFunc(n.Children, func(subscript *Node) bool { return subscript.Text == ":" })
}

// subscripts returns those of an element, or the pieces of a section's.
func (n *Node) subscripts() []*Node {
	return slices.DeleteFunc(slices.Clone(n.Children), func(n *Node) bool { return n.Text == "," })
}

// arguments returns the expressions that a call passes.
func arguments(groups []*Node) (actuals []*Node) {
	for _, group := range groups {
		actuals = append(actuals, group.actual())
	}
	return actuals
}

// Operation returns the operator and operands of a group, or "".
func (n *Node) Operation() (string, []*Node) {
	if n == nil || n.kind != groupNode || len(n.Children) < 2 || n.Children[0].kind != atomNode {
		return "", nil
	}
	return n.Children[0].Text, n.Children[1:]
}

// unwrapped strips parentheses and conversions between kinds of integer.
func (n *Node) unwrapped() *Node {
	if op, operands := n.Operation(); op == "parens" {
		return operands[0].unwrapped()
	}
	if n != nil && n.kind == callNode && strings.HasPrefix(n.Text, "__convert_i") && len(n.Children) > 0 {
		return n.Children[0].actual().unwrapped()
	}
	return n
}

// Integer returns the value of an integer constant.
func (n *Node) Integer() (int, bool) {
	if n == nil || n.kind != atomNode {
		return 0, false
	}
	digits, _, _ := strings.Cut(n.Text, "_")
	i, err := strconv.Atoi(digits)
	return i, err == nil
}

// Linear reads n as a variable plus a constant. The variable is nil for a constant.
func (n *Node) Linear() (variable *Node, offset int, ok bool) {
	n = n.unwrapped()
	if i, ok := n.Integer(); ok {
		return nil, i, true
	}
	if n != nil && n.IsWhole() {
		return n, 0, true
	}
	op, operands := n.Operation()
	if op != "+" && op != "-" || len(operands) != 2 {
		return nil, 0, false
	}
	x, i, okX := operands[0].Linear()
	y, j, okY := operands[1].Linear()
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

// Equal reports whether n and m are one expression. Nil equals nothing.
func (n *Node) Equal(m *Node) bool {
	if n == nil || m == nil {
		return false
	}
	n, m = n.unwrapped(), m.unwrapped()
	return n.kind == m.kind && n.Text == m.Text && n.owner == m.owner && n.component == m.component && slices.EqualFunc(n.Children, m.Children, (*Node).Equal) &&
		slices.EqualFunc(n.parts, m.parts, (*Node).Equal)
}

// Walk visits the variables in n.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	if n.kind == variableNode {
		visit(n)
	}
	for _, child := range slices.Concat(n.Children, n.parts) {
		child.Walk(visit)
	}
}

var (
	extreme      = regexp.MustCompile(`^(?:__)?(max|min)(?:0|_i\d|0_i\d)?$`)
	sizeFunction = regexp.MustCompile(`^(?:__)?size$`)
)

// isAbsent reports whether n stands for an optional argument that is left out.
func (n *Node) isAbsent() bool { return len(n.Children) == 2 && n.Children[1].Text == "not-present" }

// Format writes an integer expression as an interface file does. It returns "" if
// that cannot be done, or if name returns "" for one of its variables.
func (n *Node) Format(name func(*Node) string) string {
	if n == nil {
		return ""
	}
	if i, ok := n.Integer(); ok && i < 0 {
		return fmt.Sprintf("(%d)", i)
	} else if ok {
		return strconv.Itoa(i)
	}
	op, operands := n.Operation()
	switch {
	case n.IsWhole():
		return name(n)
	case n.kind == callNode && n.unwrapped() != n:
		return n.unwrapped().Format(name)
	case n.kind == callNode && sizeFunction.MatchString(n.Text):
		op, operands = "size", slices.DeleteFunc(arguments(n.Children[:min(len(n.Children), 2)]), (*Node).isAbsent)
	case n.kind == callNode:
		op, operands = extreme.ReplaceAllString(n.Text, "$1"), arguments(n.Children)
	}
	parts := make([]string, len(operands))
	for i, operand := range operands {
		if parts[i] = operand.Format(name); parts[i] == "" {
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
	case "max", "min", "size":
		return strings.ToUpper(op) + "(" + strings.Join(parts, ",") + ")"
	default:
		return ""
	}
}

var (
	constant = regexp.MustCompile(`^-?\d+(\.\d*(?:e-?\d+)?)?(?:_(\d+))?$`)
	// The name of an intrinsic's implementation ends with the type of its result.
	typedIntrinsic = regexp.MustCompile(`^__(?:convert|max|min|sqrt|exp|log|sin|cos|mod)\w*_([ir])(\d+)$`)
)

// TypeOf returns the zero type unless n is a variable, a component or plainly a scalar number.
func (u *Unit) TypeOf(n *Node) (t Type) {
	if path := u.path(n); path != nil && (n.parts == nil || len(path) > 1 && path[len(path)-1].Type.Base != "CHARACTER") {
		return path[len(path)-1].Type
	}
	array := false
	n.Walk(func(v *Node) { array = array || len(v.Children) > 0 && v.IsWhole() || v.IsSection() })
	op, operands := n.Operation()
	if m := constant.FindStringSubmatch(n.Text); m != nil {
		t = Type{Base: "INTEGER", Kind: m[2]}
		if m[1] != "" {
			t.Base = "REAL"
		}
		if t.Kind == "" {
			t.Kind = "4"
		}
	} else if m := typedIntrinsic.FindStringSubmatch(n.Text); m != nil && !array {
		t = Type{Base: map[string]string{"i": "INTEGER", "r": "REAL"}[m[1]], Kind: m[2]}
	} else if !array && slices.Contains([]string{"+", "-", "*", "/", "**", "U-", "parens"}, op) {
		t = u.TypeOf(operands[0]) // the compiler has converted the operands to one type
	}
	return t
}
