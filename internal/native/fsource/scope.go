package fsource

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Scopes holds modules and COMMON blocks by their names. It is a [Catalog].
type Scopes map[string]*Scope

// A Scope is the public names of a module or a COMMON block. Each entity is kept only where it is defined.
type Scope struct {
	Entities   map[string]*Entity `json:",omitempty"`
	Imports    map[string]string  `json:",omitempty"` // as "module.name"
	Procedures []string           `json:",omitempty"` // sorted: the generic names, and others whose interfaces are not kept
	// Partial is set for a module of which only what others take from it is known.
	Partial bool `json:",omitempty"`
	// Unclear says why a name of a COMMON block has no one meaning.
	Unclear map[string]string `json:",omitempty"`
}

// of returns a scope, which it adds as a partial one if need be.
func (s Scopes) of(name string) *Scope {
	if s[name] == nil {
		s[name] = &Scope{Entities: map[string]*Entity{}, Imports: map[string]string{}, Partial: true}
	}
	return s[name]
}

// Lookup is that of a [Catalog]. The caller must not change the answer.
func (s Scopes) Lookup(scope, name string) (*Entity, error) {
	if strings.HasPrefix(scope, "/") {
		return s.lookupOr(scope, name, fmt.Errorf("COMMON %s %w; name a source that declares it", scope, ErrNoScope))
	}
	return s.lookupOr(scope, name, fmt.Errorf("module %s %w", scope, ErrNoScope))
}

func (s Scopes) lookupOr(scope, name string, unknown error) (*Entity, error) {
	in := s[scope]
	if in == nil {
		return nil, unknown
	}
	if why := in.Unclear[name]; why != "" {
		return nil, fmt.Errorf("%s in COMMON %s %s", name, scope, why)
	}
	if module, original, ok := strings.Cut(in.Imports[name], "."); ok && s[module] != nil {
		return s[module].Entities[original], nil
	}
	if e := in.Entities[name]; e != nil {
		return e, nil
	}
	if _, found := slices.BinarySearch(in.Procedures, name); found {
		return &Entity{Procedure: true}, nil
	} else if in.Partial {
		return nil, unknown
	}
	return nil, nil
}

func (s *Scope) names() []string {
	names := slices.Concat(s.Procedures, slices.Collect(maps.Keys(s.Entities)), slices.Collect(maps.Keys(s.Imports)))
	slices.Sort(names)
	return slices.Compact(names)
}
