package fsource

import "fmt"

// Answers are what a [Catalog] has said, by scope and name. Generated code carries them, so that every
// rank reads its interface alike with no compiler.
type Answers map[string]map[string]*Entity

// Lookup is part of [Catalog].
func (a Answers) Lookup(scope, name string) (*Entity, error) {
	if e, ok := a[scope][name]; ok {
		return e, nil
	}
	return nil, fmt.Errorf("%w: %s", ErrNoScope, scope)
}

// Add keeps an answer.
func (a Answers) Add(scope, name string, e *Entity) {
	if a[scope] == nil {
		a[scope] = map[string]*Entity{}
	}
	a[scope][name] = e.Declared()
}

// Declared returns e without its place in the sources, which may change freely.
func (e *Entity) Declared() *Entity {
	if e == nil {
		return nil
	}
	declared := *e
	if e.Interface != nil {
		heading := *e.Interface
		declared.Interface, heading.File, heading.Place = &heading, "", ""
	}
	return &declared
}
