package bindgen

import (
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

// A scope is the names that are taken.
type scope map[string]bool

func newScope(taken ...string) scope {
	s := scope{"_": true}
	for _, name := range taken {
		s[name] = true
	}
	return s
}

func (s scope) free(name string) bool {
	return !s[name] && !token.IsKeyword(name) && types.Universe.Lookup(name) == nil
}

// numbered takes name or, failing that, the first of name2, name3 and so on.
func (s scope) numbered(name string) string {
	chosen := name
	for n := 2; !s.free(chosen); n++ {
		chosen = name + strconv.Itoa(n)
	}
	s[chosen] = true
	return chosen
}

// underscored takes name, with as many underscores as make it free. A number would
// mislead among arguments, where t and t2 are often both present.
func (s scope) underscored(name string) string {
	for !s.free(name) {
		name += "_"
	}
	s[name] = true
	return name
}

// words splits a name at all that is not an ASCII letter or digit.
func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}

// exported turns heat_step, HEAT_STEP and heatStep into HeatStep.
func exported(name string) string {
	var b strings.Builder
	for _, word := range words(name) {
		if word == strings.ToUpper(word) {
			word = strings.ToLower(word)
		}
		b.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	if !token.IsIdentifier(b.String()) {
		return "X" + b.String()
	}
	return b.String()
}

// unexported turns the same into heatStep.
func unexported(name string) string {
	name = exported(name)
	return strings.ToLower(name[:1]) + name[1:]
}
