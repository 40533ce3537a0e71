// Package option is what every public Option type is made of.
//
// There is one rule. Options apply in order, so of two of one kind the later counts, or adds
// to the first if they are lists. The exception is a kind that states the problem or its layout,
// or asks for a result, such as a mask, a triangle or a process grid. Neither of two can be
// dropped safely, so the second is refused. So is an option that the operation does not take.
// The zero Option changes nothing.
//
// A package defines its type over its own settings, and names the kinds that only some of its
// operations take:
//
//	type Option option.Of[settings]
//
//	const restart option.Kind = 1 << iota
//
//	func Restart(n int) Option {
//		return Option(option.New(restart, fmt.Sprintf("Restart(%d)", n), func(s *settings) { s.restart = n }))
//	}
//
//	s := settings{restart: 30} // the defaults
//	given, err := option.Apply(&s, restart, options)
//
// Check the values afterwards, in the settings. A collective operation passes both results of
// [Apply] to its frame's Options method, which puts them into the vote.
package option

import (
	"fmt"
	"strings"
)

// A Kind is one bit, shared by the options that set the same thing. Kinds are joined with | into a set.
type Kind uint32

// General is the kind of the options that every operation of their package takes. As a set, it has no others.
const General Kind = 0

// Of is an option that changes settings of type S.
type Of[S any] struct {
	kind   Kind
	text   string
	single bool
	apply  func(*S)
}

// public is any type that is defined as an [Of].
type public[S any] interface {
	~struct {
		kind   Kind
		text   string
		single bool
		apply  func(*S)
	}
}

// New returns an option that may be repeated. The text is how the user wrote it, with the
// arguments that must be equal on all ranks: "Exact" or "Onto(2, 3)". If [Given.Has] tells
// all that there is to know, apply may be nil.
func New[S any](kind Kind, text string, apply func(*S)) Of[S] {
	return Of[S]{kind: kind, text: text, apply: apply}
}

// Single is [New] for an option that is refused after another of its kind, which is not [General].
func Single[S any](kind Kind, text string, apply func(*S)) Of[S] {
	return Of[S]{kind: kind, text: text, single: true, apply: apply}
}

// Given is the options of one call.
type Given struct {
	kinds Kind
	text  string
}

// Has reports whether an option of any of the kinds was given.
func (g Given) Has(kinds Kind) bool { return g.kinds&kinds != 0 }

// String lists the options as the user wrote them.
func (g Given) String() string { return g.text }

// Apply changes s by each option in turn, for an operation that takes a set of kinds. It stops
// at one that it refuses, which still counts as given.
func Apply[S any, O public[S]](s *S, takes Kind, options []O) (given Given, err error) {
	for i := range options {
		o := Of[S](options[i])
		if o.text == "" {
			continue
		}
		if given.text != "" {
			given.text += ", "
		}
		given.text += o.text
		if err := given.Admit(o.kind, o.text, o.single, takes); err != nil {
			return given, err
		}
		if o.apply != nil {
			o.apply(s)
		}
	}
	return given, nil
}

// Admit counts an option as given, and says why it is refused if it is. It is the rule of [Apply], for options that must not allocate.
func (g *Given) Admit(kind Kind, text string, single bool, takes Kind) error {
	name, _, _ := strings.Cut(text, "(")
	repeated := g.Has(kind)
	switch g.kinds |= kind; {
	case kind&^takes != 0:
		return fmt.Errorf("it does not take the option %s", name)
	case single && repeated:
		return fmt.Errorf("the option %s repeats or contradicts an earlier one", name)
	}
	return nil
}
