package fsource

import (
	"regexp"
	"strings"
)

var kindedDeclaration = regexp.MustCompile(`^(?:pure|impure|elemental|recursive|module)*(?:real|integer|complex|logical)\((?:kind=)?([a-z]\w*)\)`)

// KindName returns the constant of a module by which the source gives the kind of s, such as
// wp in REAL(wp), or nil. The dump has only its value.
func (s *Symbol) KindName(in *Unit) *TypeName {
	for _, line := range in.text {
		m := kindedDeclaration.FindStringSubmatch(line.Text)
		if m == nil {
			continue
		}
		rest := line.Text[len(m[0]):]
		isResult := procedureName(line.Text) != "" && (s.Is("FUNCTION") || s.Is("RESULT"))
		if !isResult && !declares(rest, s.Name) {
			continue
		}
		// The text also has the branches that the preprocessor dropped.
		if kind := in.Lookup(m[1]); kind != nil && kind.Is("PARAMETER") && kind.Value == s.Type.Kind && kind.homeModule() != "" {
			return &TypeName{strings.TrimLeft(kind.homeModule(), "_"), kind.Name}
		}
	}
	return nil
}
