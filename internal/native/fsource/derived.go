package fsource

import (
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

// The dump gives a variable's derived type by the name that its own module knows it by, without that module.
// It gives CLASS(t) as a type that holds the data, whose name ends in p for a pointer and a for an allocatable.

var (
	componentLine   = regexp.MustCompile(`^\(([\w$]+) \((\w+) ([\w$]*)`)
	typeDeclaration = regexp.MustCompile(`^(?:type|class)\(([\w$]+)\)`)
)

// resolveTypes completes the symbols of derived type.
func (u *Unit) resolveTypes() {
	for _, symbols := range []map[string]*Symbol{u.Symbols, u.inBlocks} {
		for _, s := range symbols {
			if s.Type.Base == "CLASS" {
				u.unwrapClass(s)
			}
			if s.Type.Base != "CLASS" && s.Type.Base != "DERIVED" {
				continue
			}
			if s.definition = u.typeOfVariable(s); s.definition != nil && s.definition.homeModule() != "" {
				s.Derived = &TypeName{strings.TrimLeft(s.definition.homeModule(), "_"), s.definition.Name}
			}
		}
	}
}

func (u *Unit) unwrapClass(s *Symbol) {
	container := s.Type.Kind
	if !strings.HasPrefix(container, "__class_") {
		return
	}
	if attribute := map[byte]string{'p': "POINTER", 'a': "ALLOCATABLE"}[container[len(container)-1]]; attribute != "" {
		s.attributes = append(s.attributes, attribute)
	}
	if strings.HasPrefix(container, "__class__STAR") {
		s.Type.Kind = "*"
	} else if found := u.typesNamed(container); len(found) > 0 && len(found[0].components) > 0 {
		s.Type.Kind = found[0].components[0].Type.Kind
	}
}

// typesNamed returns the types that u can see, and that their own modules give a name.
func (u *Unit) typesNamed(name string) (found []*Symbol) {
	for ; u != nil; u = u.Parent {
		found = append(found, u.types[name]...)
	}
	return found
}

func (u *Unit) typeOfVariable(s *Symbol) *Symbol {
	found := u.typesNamed(s.Type.Kind)
	if len(found) == 0 {
		return nil
	}
	if slices.ContainsFunc(found, func(t *Symbol) bool { return t.homeModule() != found[0].homeModule() }) {
		// Two modules have such a type, so one is renamed, and the declaration tells which is meant.
		for _, line := range u.text {
			if m := typeDeclaration.FindStringSubmatch(line.Text); m != nil && declares(line.Text[len(m[0]):], s.Name) {
				if t := u.Lookup(capitalized(m[1])); slices.Contains(found, t) {
					return t
				}
			}
		}
	}
	return found[0]
}

// declares reports whether what follows the type in a declaration lists a name.
func declares(text, name string) bool {
	if _, list, ok := strings.Cut(text, "::"); ok {
		text = list
	}
	return slices.ContainsFunc(statement.List(text), func(item string) bool { return item[:wordEnd(item, 0)] == name })
}
