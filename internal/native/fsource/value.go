package fsource

import (
	"regexp"
	"slices"
)

var (
	constant = regexp.MustCompile(`^-?\d+(\.\d*(?:e-?\d+)?)?(?:_(\d+))?$`)
	// The name of an intrinsic's implementation ends with the type of its result.
	typedIntrinsic = regexp.MustCompile(`^__(?:convert|max|min|sqrt|exp|log|sin|cos|mod)\w*_([ir])(\d+)$`)
)

// TypeOf returns the zero type unless n is a variable or plainly a scalar number.
func (u *Unit) TypeOf(n *Node) (t Type) {
	if s := u.Variable(n); s != nil && n.parts == nil {
		return s.Type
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
