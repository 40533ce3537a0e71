// Package bound is what the code from trine bind calls. Programs use the generated
// functions, and have no need of this package.
//
// Making an Interface, a Routine or an Arg is not collective, and does no work.
package bound

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/list"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/particles"
	"github.com/trine-hpc/trine/runtime"
)

// RerunTrineBindIfUndefinedV2 says that this package supports format 2 of generated code,
// which refers to it. A release that does not has no such constant, so that the code
// fails to compile until trine bind is run again.
const RerunTrineBindIfUndefinedV2 = true

// An Interface is an interface file with its native code. Its fields must not
// change once a routine has been called.
type Interface struct {
	File, Text string // the interface file's name and contents
	Names      string // what its names from modules and headers meant when it was bound, as JSON

	Sources      fs.FS    // compiled on first use, or nil
	Libraries    []string // paths, or names such as "lapack"
	FortranFlags []string
	CFlags       []string
	// Prebuilt names a library that trine bind built from the sources. If it is in
	// TRINE_LIBRARY_PATH or beside the program, no compiler is needed.
	Prebuilt string

	once    sync.Once
	file    *hpf.File
	library *abi.Library
	err     error
	data    sync.Map // each *interpret.Datum, by its key
}

func (i *Interface) parse() error {
	i.once.Do(func() {
		var names fsource.Answers
		if i.err = json.Unmarshal([]byte(cmp.Or(i.Names, "{}")), &names); i.err != nil {
			return
		}
		if i.file, i.err = hpf.Parse(i.File, []byte(i.Text), names); i.err == nil {
			i.library = interpret.NewLibrary(i.file, abi.Build{
				Sources: i.Sources, Libraries: i.Libraries, FortranFlags: i.FortranFlags, CFlags: i.CFlags, Prebuilt: i.Prebuilt,
			})
		}
	})
	return i.err
}

// A Routine is one routine of an [Interface].
type Routine struct {
	name    string
	resolve func() (*interpret.Routine, error)
}

// Routine returns the routine of that name. Any mistake is returned by its Call.
//
// Not collective.
func (i *Interface) Routine(name string) *Routine {
	return &Routine{name, sync.OnceValues(func() (*interpret.Routine, error) {
		if err := i.parse(); err != nil {
			return nil, err
		}
		decl, err := i.file.Routine(name)
		if err != nil {
			return nil, fmt.Errorf("%w; run trine bind again", err)
		}
		return interpret.New(i.library, decl), nil
	})}
}

// Call runs the routine. It takes the arguments that the caller sees, in their
// declared order, and then a variable for a function's value.
//
// Collective, as [extrinsic.Procedure.Call] is, and with the same errors.
func (r *Routine) Call(t *runtime.Team, args ...Arg) error {
	routine, err := r.resolve()
	if err != nil {
		return &extrinsic.Error{Procedure: r.name, Err: err}
	}
	const usual = 24 // stay off the heap
	inner := make([]interpret.Arg, 0, usual)
	for i := range args {
		inner = append(inner, interpret.Arg(args[i]))
	}
	return publicError(routine.Call((*team.Team)(t), inner...))
}

func publicError(failure *call.Error) error {
	if failure == nil {
		return nil
	}
	if status, ok := failure.Err.(*interpret.StatusError); ok { //nolint:errorlint // it is never wrapped
		failure.Err = (*extrinsic.StatusError)(status)
	}
	return (*extrinsic.Error)(failure)
}

// An Arg is one argument of a call. The zero Arg is an absent OPTIONAL one.
type Arg interpret.Arg

// Array passes a distributed array; nil is absent. Not collective.
func Array[T runtime.Element](a *runtime.Array[T]) Arg {
	return Arg(interpret.Array((*dist.Array[T])(a)))
}

// Made passes an array that the routine makes: in is any that it starts from, and out gets the new one. Not collective.
func Made[T runtime.Element](in *runtime.Array[T], out **runtime.Array[T]) Arg {
	return Arg(interpret.Made((*dist.Array[T])(in), (**dist.Array[T])(unsafe.Pointer(out))))
}

// Particles passes a list of particles. Not collective.
func Particles[P any](l *particles.List[P]) Arg {
	return Arg(interpret.Particles((*list.Of[P])(l).Untyped()))
}

// Value passes a scalar input. Not collective.
func Value[T extrinsic.Value](v T) Arg { return Arg(interpret.Value(v)) }

// Variable passes a scalar of any intent; nil is absent. Not collective.
func Variable[T extrinsic.Value](p *T) Arg { return Arg(interpret.Variable(p)) }

// String passes a CHARACTER input. Not collective.
func String(s string) Arg { return Arg(interpret.String(s)) }

// OptionalString passes an OPTIONAL CHARACTER input; nil is absent. Not collective.
func OptionalString(s *string) Arg {
	if s == nil {
		return Arg{}
	}
	return String(*s)
}

// Private passes this rank's PRIVATE array. Not collective.
func Private[T runtime.Element](s []T) Arg { return Arg(interpret.Slice(s)) }

// OptionalPrivate passes an OPTIONAL PRIVATE array; nil is absent. Not collective.
func OptionalPrivate[T runtime.Element](s []T) Arg {
	if s == nil {
		return Arg{}
	}
	return Private(s)
}
