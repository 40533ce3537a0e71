package hpf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// An abstractInterface is a body of an ABSTRACT INTERFACE block. What it means depends on the language of the routine that uses it.
type abstractInterface struct {
	start scanner
	scope *scope
	read  map[Language]*Routine
}

func (p *parser) abstractInterfaces() {
	p.refuseNesting()
	p.take()
	language := Fortran
	if p.routine != nil {
		language = p.routine.Language
	}
	p.block(func() {
		a := &abstractInterface{start: p.scanner, scope: p.scope}
		r := p.abstractBody(p.scope, language)
		key := strings.ToUpper(r.Name)
		if p.interfaces[key] != nil {
			fail(r.Pos, "the interface %q is declared twice; keep one", r.Name)
		} else if p.interfaces == nil {
			p.interfaces = map[string]*abstractInterface{}
		}
		p.interfaces[key], a.read = a, map[Language]*Routine{language: r}
	})
}

// abstractBody reads a callback that sees the names of s, which may be the file's scope.
func (p *parser) abstractBody(s *scope, language Language) *Routine {
	defer func(outer *scope) { p.scope = outer }(p.scope)
	p.scope = &scope{routine: &Routine{Language: language}, declared: s.declared}
	return p.body(p.scope)
}

// bodyAt is abstractBody for text other than that which is being read.
func (p *parser) bodyAt(start scanner, s *scope) *Routine {
	defer func(resume scanner) { p.scanner = resume }(p.scanner)
	p.scanner = start
	return p.abstractBody(s, p.routine.Language)
}

// namedInterface returns the callback that PROCEDURE(name) declares.
func (p *parser) namedInterface(name token) *Routine {
	for d, language := &p.declared, p.routine.Language; d != nil; d = d.outer {
		if a := d.interfaces[name.key]; a != nil {
			if a.read[language] == nil {
				a.read[language] = p.bodyAt(a.start, a.scope)
			}
			return a.read[language]
		}
	}
	e, _ := p.lookup(name)
	if e == nil || e.Interface == nil {
		fail(name.at, "%v is not a known interface; declare it in an ABSTRACT INTERFACE block above this line, or USE the module that does", name)
	}
	r, err := p.moduleInterface(name, e.Interface)
	if err != nil {
		panic(failure{relocate(err, name)})
	}
	for _, d := range r.All() {
		d.Pos = name.at
	}
	if r.Pos = name.at; r.notForGo != nil {
		r.notForGo = relocate(r.notForGo, name)
	}
	return r
}

func (p *parser) moduleInterface(name token, known *fsource.Routine) (r *Routine, err error) {
	defer catch(&err)
	start := scanner{source: newSource(p.name, []byte(interfaceBody(name.text, known, "INOUT")))}
	start.statement()
	return p.bodyAt(start, new(scope)), nil
}

// relocate moves a mistake in text that the user never wrote to the name that stands for that text.
func relocate(err error, name token) error {
	if mistake := (*Error)(nil); errors.As(err, &mistake) {
		return errorAt(name.at, "the interface %s must be written out in a nested INTERFACE block, to be changed: %s", name.text, mistake.Message)
	}
	return err
}

// InterfaceBody returns the Fortran that declares a procedure as the compiler has described it.
func InterfaceBody(name string, r *fsource.Routine) string { return interfaceBody(name, r, "") }

func interfaceBody(name string, r *fsource.Routine, defaultIntent string) string {
	var names, uses, scalars, arrays []string
	declare := func(d fsource.Dummy, name, intent string) {
		if d.Derived != nil {
			uses = append(uses, fmt.Sprintf("use %s, only: %s\n", d.Derived.Scope, d.Derived.Name))
		}
		if line := declaration(d, name, intent); d.Rank == 0 {
			scalars = append(scalars, line)
		} else {
			arrays = append(arrays, line) // whose bounds can use only what is already declared
		}
	}
	for _, d := range r.Dummies {
		intent := d.Intent
		if !d.ByValue && !d.Procedure {
			intent = cmp.Or(intent, defaultIntent)
		}
		names = append(names, d.Name)
		declare(d, d.Name, intent)
	}
	keyword, suffix := "subroutine", ""
	if r.Result != nil {
		keyword = "function"
		declare(*r.Result, name, "")
	}
	if r.BindC {
		suffix = " bind(c)"
	}
	return fmt.Sprintf("%s %s(%s)%s\n%send %[1]s\n", keyword, name, strings.Join(names, ", &\n  "), suffix, strings.Join(slices.Concat(uses, scalars, arrays), ""))
}

func declaration(d fsource.Dummy, name, intent string) string {
	text := fmt.Sprintf("%s(%s)", d.Type.Base, d.Type.Kind)
	switch {
	case d.Procedure:
		text = "procedure()"
	case d.Derived != nil && d.Class:
		text = "class(" + d.Derived.Name + ")"
	case d.Derived != nil:
		text = "type(" + d.Derived.Name + ")"
	case d.Type.Base == "CHARACTER":
		text = fmt.Sprintf("character(len=%s, kind=%s)", cmp.Or(d.Type.Length, "*"), d.Type.Kind)
	}
	for _, attribute := range []struct {
		has  bool
		text string
	}{
		{intent != "", "intent(" + intent + ")"}, {d.ByValue, "value"}, {d.Optional, "optional"}, {d.Target, "target"},
		{d.Contiguous, "contiguous"}, {d.Allocatable, "allocatable"}, {d.Pointer && !d.Allocatable, "pointer"},
	} {
		if attribute.has {
			text += ", " + attribute.text
		}
	}
	if text += " :: " + name; d.Rank == 0 {
		return text + "\n"
	}
	axes := slices.Repeat([]string{":"}, max(d.Rank, 1))
	for k := 0; k < len(d.Axes) && !d.AssumedShape && !d.Pointer && !d.Allocatable; k++ {
		switch lower, upper := d.Axes[k].Lower, d.Axes[k].Upper; {
		case !isWritable(lower) || !isWritable(upper):
			axes[k] = "*"
		case lower.Is(1):
			axes[k] = upper.String()
		default:
			axes[k] = lower.String() + ":" + upper.String()
		}
	}
	return text + "(" + strings.Join(axes, ", &\n  ") + ")\n"
}

// isWritable reports whether an interface file can say what a bound is.
func isWritable(e *fsource.Expr) bool {
	ok := e != nil
	e.Visit(func(variable *fsource.Expr) { ok = ok && variable.Static == nil })
	return ok
}
