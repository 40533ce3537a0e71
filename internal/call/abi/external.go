package abi

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/loader"
)

// An External is a routine that no interface file declares. Go code describes it instead,
// either beforehand or by the arguments of a bare call. It is safe for concurrent use.
//
// Package fortranbridge exports a type defined as this one, so it must have no exported field.
type External struct {
	externalKey
	library *Library
	entry   *loader.Routine

	mu    sync.Mutex
	calls []*bareCall // one for each list of forms
	last  atomic.Pointer[bareCall]
}

type externalKey struct {
	name     string
	language hpf.Language
}

// External returns the routine with a Fortran name, in any letter case, or with a C symbol.
// It is the same for the same name, so that it is checked only once.
func (l *Library) External(language hpf.Language, name string) *External {
	key := externalKey{name, language}
	entry := direct(&l.code, &hpf.Routine{Language: language, External: name})
	first, _ := l.externals.LoadOrStore(key, &External{externalKey: key, library: l, entry: entry})
	return first.(*External)
}

// Name returns the name that the routine was asked for by.
func (e *External) Name() string { return e.name }

// IsFortran reports whether the routine is Fortran, and not C.
func (e *External) IsFortran() bool { return e.language == hpf.F77 }

var errZeroRoutine = errors.New("the Routine is a zero value; get it from Library.Fortran or Library.C")

// Load loads the library and finds the routine in it, once.
func (e *External) Load() error {
	if e.entry == nil {
		return errZeroRoutine
	}
	return e.entry.Load()
}

// Declare completes decl, which gives the model, the arguments and the result.
func (e *External) Declare(decl hpf.Routine) *Routine {
	decl.Name, decl.Positional, decl.Language, decl.External = e.name, true, e.language, e.name
	if e.IsFortran() {
		decl.External = strings.ToLower(e.name)
	}
	return &Routine{library: e.library, decl: &decl, external: e, resultSlot: len(decl.Args)}
}

// A Form is what the argument of a bare call says of itself: its type, and how to pass it.
type Form struct {
	Passing Passing
	Type    uint8 // an hpf.Type
}

// A Passing is a way to pass the argument of a bare call.
type Passing uint8

// The ways to pass an argument. The zero Passing, and the last two, are mistakes.
const (
	AsArray Passing = iota + 1
	AsVariable
	AsConstant // by reference, but not copied back
	AsValue
	AsInteger // AsConstant to Fortran, and AsValue to C
	AsResult
	IntegerTooLarge
	NilVariable
)

// A bareCall is the routine as one list of forms describes it.
type bareCall struct {
	forms   []Form
	routine *Routine
}

func (b *bareCall) describes(args []Value) bool {
	if b == nil || len(args) != len(b.forms) {
		return false
	}
	for i, form := range b.forms {
		if args[i].Form != form {
			return false
		}
	}
	return true
}

// Call makes a bare call, whose arguments describe themselves. The first call with each
// list of forms is checked against the routine. An error means that it did not run.
func (e *External) Call(args []Value) error {
	values := unsafe.Slice(noEscape(unsafe.SliceData(args)), len(args))
	b := e.last.Load()
	if !b.describes(values) {
		var err error
		if b, err = e.describe(values); err != nil {
			return err
		}
		e.last.Store(b)
	}
	if err := b.routine.checkBounds(values); err != nil {
		return err
	}
	return b.routine.call(values, nil)
}

// noEscape hides a pointer from escape analysis. Passers keep no argument, but the compiler cannot
// see that through an interface, and would allocate the list of a bare call and each variable in it.
// Inlined, it could leave the caller holding the integer, which is not updated when the stack moves.
//
//go:noinline
//go:nosplit
//go:nocheckptr
func noEscape(p *Value) *Value {
	address := uintptr(unsafe.Pointer(p))
	return *(**Value)(unsafe.Pointer(&address))
}

func (e *External) describe(args []Value) (*bareCall, error) {
	if err := e.Load(); err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, b := range e.calls {
		if b.describes(args) {
			return b, b.routine.Load()
		}
	}
	routine, err := e.declareFrom(args)
	if err != nil {
		return nil, err
	}
	b := &bareCall{routine: routine}
	for i := range args {
		b.forms = append(b.forms, args[i].Form)
	}
	e.calls = append(e.calls, b)
	return b, routine.Load()
}

// declareFrom derives an interface from the forms. Its arguments are PRIVATE, as each rank passes its own.
func (e *External) declareFrom(args []Value) (*Routine, error) {
	var decl hpf.Routine
	resultSlot := len(args)
	for i := range args {
		form := args[i].Form
		d := &hpf.Arg{Index: len(decl.Args), Type: hpf.Type(form.Type), Intent: hpf.In, Role: hpf.Private}
		switch form.Passing {
		case AsArray:
			d.Intent, d.Dims = hpf.InOut, make([]hpf.Dim, 1)
		case AsVariable:
			d.Intent = hpf.InOut
		case AsConstant:
		case AsValue:
			d.ByValue = true
		case AsInteger:
			d.ByValue = !e.IsFortran()
		case AsResult:
			if decl.Result != nil {
				return nil, fmt.Errorf("argument %d is a second Result, but a function has one value; use Ref for other outputs", i+1)
			}
			d.Intent, decl.Result, resultSlot = hpf.Out, d, i
			continue
		case IntegerTooLarge:
			return nil, fmt.Errorf("argument %d is %d, but Int must fit in 32 bits; "+
				"if the routine takes a 64-bit integer, pass an int64 with Const or Value", i+1, int64(args[i].Constant[0]))
		case NilVariable:
			return nil, fmt.Errorf("argument %d is a nil Ref or Result; pass the address of a variable", i+1)
		default:
			return nil, fmt.Errorf("argument %d is a zero Arg; make it with Slice, Ref, Int or the like", i+1)
		}
		decl.Args = append(decl.Args, d)
	}
	r := e.Declare(decl)
	r.resultSlot, r.bare = resultSlot, true
	return r, nil
}
