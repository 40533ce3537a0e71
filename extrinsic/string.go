package extrinsic

import (
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
)

// A StringParam is a text input. None of its methods is collective.
type StringParam struct{ decl declaration }

// String declares a text input, which must be the same on all ranks. Fortran
// gets a CHARACTER(*), and C a string that ends in NUL.
//
// Not collective.
func String(name string) *StringParam { return &StringParam{declaration{name: name, intent: In}} }

// Is passes a value for the parameter.
func (p *StringParam) Is(text string) Arg { return Arg{param: &p.decl, text: text} }

// Get returns the value inside a procedure.
func (p *StringParam) Get(f Frame) string { return slotIn(f, &p.decl).(*stringSlot).Value }

func (p *StringParam) declaration() *declaration {
	if p == nil {
		return nil
	}
	return &p.decl
}

func (p *StringParam) suits(*Procedure) error { return nil }
func (p *StringParam) newSlot() slot          { return &stringSlot{Text: call.Text{Name: p.decl.name}} }

type stringSlot struct{ call.Text }

func (s *stringSlot) bind(a *activation, arg Arg) error {
	s.Bind(&a.Call, arg.text)
	return nil
}

func (s *stringSlot) deliver(Arg) {}

func (p *StringParam) describe(_ *activation, all []interpret.Param, i int) error {
	all[i].Type = hpf.Character
	return nil
}

func (p *StringParam) axes(*team.Team, *Arg) (int, error) { return 0, nil }
func (p *StringParam) pass(to *interpret.Arg, arg *Arg)   { *to = interpret.String(arg.text) }
