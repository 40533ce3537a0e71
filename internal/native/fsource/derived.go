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
	componentLine   = regexp.MustCompile(`^\(([\w$]+) (\((?:[^()]|\(\))*\))([^(]*)`)
	typeDeclaration = regexp.MustCompile(`^(?:type|class)\(([\w$]+)\)`)
)

// addComponent reads a line such as "(x (REAL 8) POINTER DIMENSION (1 [0] AS_DEFERRED () () ))".
func (s *Symbol) addComponent(line string) {
	if m := componentLine.FindStringSubmatch(line); m != nil {
		c := &Symbol{Name: m[1], attributes: strings.Fields(m[3]), unit: s.unit}
		c.set("type spec", m[2])
		s.components = append(s.components, c)
	}
}

// Designated returns the variable or the component that n ends in, or nil if that is not known.
// It reports whether n is a scalar.
func (u *Unit) Designated(n *Node) (s *Symbol, isScalar bool) {
	path := u.path(n)
	if path == nil {
		return nil, false
	}
	isScalar = true
	for _, part := range append([]*Node{n}, n.parts...) {
		// A range of characters has no comma, and follows a string that needs no more subscripts.
		if last := path[len(path)-1]; part.kind == groupNode && part == n.parts[len(n.parts)-1] && last.Type.Base == "CHARACTER" && !last.Is("DIMENSION") {
			break
		}
		for _, subscript := range part.Children {
			_, isElement := u.Designated(subscript)
			isScalar = isScalar && subscript.Text != ":" && subscript.Text != "FULL" && (isElement || subscript.kind != variableNode)
		}
	}
	return path[len(path)-1], isScalar
}

// path returns the variable of n and then its components, or nil if one is not known.
func (u *Unit) path(n *Node) []*Symbol {
	s := u.Variable(n)
	if s == nil {
		return nil
	} else if n.component != nil {
		s = n.component
	}
	path := []*Symbol{s}
	for _, part := range n.parts {
		if part.kind == groupNode || part.Text == "_data" {
			continue
		}
		if s = s.component(part.Text); s == nil {
			return nil
		}
		path = append(path, s)
	}
	return path
}

// component returns one of a variable's or a component's, or nil.
func (s *Symbol) component(name string) *Symbol {
	for _, t := range s.definition.ancestry() {
		if i := slices.IndexFunc(t.components, func(c *Symbol) bool { return c.Name == name }); i >= 0 {
			return t.components[i]
		}
	}
	return nil
}

// resolveTypes completes the symbols of derived type.
func (u *Unit) resolveTypes() {
	for _, symbols := range []map[string]*Symbol{u.Symbols, u.inBlocks} {
		for _, s := range symbols {
			u.resolveType(s)
			for _, c := range s.components {
				u.resolveType(c)
			}
		}
	}
}

func (u *Unit) resolveType(s *Symbol) {
	if s.Type.Base == "CLASS" {
		u.unwrapClass(s)
	} else if s.Type.Base != "DERIVED" {
		return
	}
	if s.definition = u.typeOfVariable(s); s.definition != nil && s.definition.homeModule() != "" {
		s.Derived = &TypeName{strings.TrimLeft(s.definition.homeModule(), "_"), s.definition.Name}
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
