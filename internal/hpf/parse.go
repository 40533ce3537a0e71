package hpf

import (
	"fmt"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/layout"
)

// Limits, which keep parsing linear in the file and evaluation quick.
const (
	maxBytes    = 4 << 20
	maxName     = 255
	maxArgs     = 128
	maxAxes     = layout.MaxAxes
	maxDepth    = 100    // of parentheses, calls and signs
	maxTerms    = 1000   // operands written in one expression
	maxExpanded = 10_000 // operands and operators, with all that they depend on written out
)

func errorAt(at Pos, format string, args ...any) *Error {
	return &Error{at, fmt.Sprintf(format, args...)}
}

// A failure abandons a file, or a mapping. It is raised as a panic, and [catch] returns its error.
type failure struct{ err error }

func fail(at Pos, format string, args ...any) { panic(failure{errorAt(at, format, args...)}) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return value
}

// catch must be deferred.
func catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case failure:
		*err = p.err
	default:
		panic(p)
	}
}

type parser struct {
	scanner
	*scope                // of the body that is being read
	dummies      []string // of the ALIGN that is being read, by axis
	depth, terms int      // of the expression that is being read
	catalog      fsource.Catalog
	answers      fsource.Answers
	types        typeTable
}

// A scope is what one interface body declares.
type scope struct {
	routine    *Routine
	callback   bool
	args       map[string]*Arg // by name in upper case, with the result
	notes      map[*Arg]*note
	resultType []token // from the type before FUNCTION on, which may use names that the body declares
	declared
	mapLines
}

// enter begins a scope inside the present one. The routine is nil for one that is not a body.
func (p *parser) enter(r *Routine) (leave func()) {
	outer := p.scope
	p.scope = &scope{routine: r, args: map[string]*Arg{}, notes: map[*Arg]*note{}}
	p.arguments = p.args
	if p.spaces = map[string]*space{}; outer != nil {
		p.outer, p.callback = &outer.declared, outer.routine != nil
	}
	return func() { p.scope = outer }
}

// A note is what the checks need to know of an argument, beyond the Arg.
type note struct {
	attributes map[string]Pos
	shape      shape
	role       Pos // where a !TRINE$ line gives the role
	reduce     Pos
	status     Pos
	frees      Pos
	deferred   bool // the length is ":"
	accumulate Pos
}

// arg returns the argument or result that t names.
func (s *scope) arg(t token) *Arg {
	a := s.args[t.key]
	if a == nil {
		fail(t.at, "%v is not an argument of %s; correct the name, or add it to the argument list", t, s.routine.Name)
	}
	return a
}

// Parse reads an interface file, and checks every rule that needs no call. The name
// is for messages. The catalog, which may be nil, is asked only for names that the file needs.
// The error is an [*Error], for the first mistake that is found.
func Parse(name string, text []byte, catalog fsource.Catalog) (f *File, err error) {
	if len(text) > maxBytes {
		return nil, errorAt(Pos{name, 1, 1}, "the file has %d bytes; split it into files of at most %d MiB", len(text), maxBytes>>20)
	}
	defer catch(&err)
	p := &parser{scanner: scanner{source: newSource(name, text)}, catalog: catalog, answers: fsource.Answers{}}
	p.types.byName = map[fsource.TypeName]*Derived{}
	p.enter(nil)
	return p.file(), nil
}

func (p *parser) file() *File {
	f := &File{Name: p.name}
	seen := map[string]Pos{}
	routine := func() {
		r := p.body(nil)
		key := strings.ToUpper(r.Name)
		if first, ok := seen[key]; ok {
			fail(r.Pos, "%q is declared on line %d too; rename one, and give the native name with EXTERNAL_NAME=", r.Name, first.Line)
		}
		seen[key], f.Routines = r.Pos, append(f.Routines, r)
	}
	for p.statement() {
		p.refuseDirective()
		if p.accept("USE") {
			p.useStatement()
			continue
		} else if p.dataBlock(f) {
			continue
		} else if p.sees("ABSTRACT", "INTERFACE") {
			p.abstractInterfaces()
			continue
		} else if p.sees("EXTRINSIC") {
			routine()
			continue
		} else if !p.sees("INTERFACE") {
			p.unexpected("INTERFACE", "the routines between INTERFACE and END INTERFACE, in free form, and start comments with !")
		}
		p.block(routine)
	}
	if len(f.Routines) == 0 && len(f.Data) == 0 {
		fail(Pos{p.name, 1, 1}, "the file declares no routine; write one between INTERFACE and END INTERFACE")
	}
	f.Types, f.Names = p.types.settle(), p.answers
	f.addComponents()
	for _, r := range f.Routines {
		r.checkObjects()
		r.checkCallbacks()
		r.checkEach()
	}
	return f
}

func (p *parser) refuseDirective() {
	if p.sentinel != "" {
		fail(p.peek().at, "this %s line is outside any routine; move it between its routine's first line and END", p.sentinel)
	}
}

// block reads from INTERFACE to END INTERFACE, and calls body at each routine.
func (p *parser) block(body func()) {
	start := p.take()
	p.finish("INTERFACE alone on its line")
	for p.statement() {
		p.refuseDirective()
		if p.acceptPair("END", "INTERFACE") {
			p.finish("END INTERFACE")
			return
		}
		body()
	}
	fail(start.at, "this INTERFACE does not end; add END INTERFACE")
}

// body reads and checks one routine: a callback, if it has a host.
func (p *parser) body(host *scope) *Routine {
	r := new(Routine)
	defer p.enter(r)()
	p.header(host)
	for {
		if !p.statement() {
			fail(r.Pos, "%q does not end; add END %s and END INTERFACE", r.Name, r.Keyword())
		}
		switch {
		case p.sentinel != "" && p.callback:
			fail(p.peek().at, "a callback takes no %s lines; move this one after its END INTERFACE, or drop it", p.sentinel)
		case p.sentinel == hpfLine:
			p.hpfDirective()
		case p.sentinel == trineLine:
			p.trineDirective()
		case p.procedureStatement():
		case p.end():
			p.typeResult()
			p.settleProcedures()
			p.findBinding()
			p.check()
			return r
		default:
			p.specification()
		}
	}
}

// end reads the routine's END statement, if this is it.
func (p *parser) end() bool {
	r, at := p.routine, p.peek().at
	form := "END " + r.Keyword() + " " + r.Name
	switch {
	case p.acceptPair("END", r.Keyword()):
		p.accept(strings.ToUpper(r.Name))
	case p.acceptPair("END", "INTERFACE") || p.sees("EXTRINSIC"):
		fail(at, "%q has not ended; write %s before this line", r.Name, form)
	case !p.accept("END"):
		return false
	}
	p.finish(form)
	return true
}
