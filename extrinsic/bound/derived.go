package bound

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/runtime"
)

// A Type is a derived type or a struct of an [Interface].
type Type struct {
	of      *Interface
	resolve func() (*hpf.Derived, error)
}

// Type returns the type of that name in a module, or in C if that is "". Any mistake is returned by its first use.
//
// Not collective.
func (i *Interface) Type(module, name string) *Type {
	return &Type{i, sync.OnceValues(func() (*hpf.Derived, error) {
		if err := i.parse(); err != nil {
			return nil, err
		}
		for _, d := range i.file.Types {
			if d.Scope == module && d.Name == name {
				return d, nil
			}
		}
		return nil, fmt.Errorf("%s uses no type %s; run trine bind again", i.File, name)
	})}
}

// Default returns a record with its type's default initialisation. If the library cannot be
// loaded it is all zeros, and any call that it is passed to says why.
//
// Not collective.
func Default[T any](typ *Type) (record T) {
	if d, err := typ.resolve(); err == nil {
		_ = interpret.Default(typ.of.library, d, reflect.ValueOf(&record).Elem())
	}
	return record
}

// Data passes a variable that holds a string, a record or a slice of either; nil is absent. Not collective.
func Data[T any](p *T) Arg { return Arg(interpret.Data(reflect.ValueOf(p))) }

// An Object is all that the Go type of a native object holds.
type Object struct{ handle interpret.Handle }

// An AnyObject is a pointer to a generated type that embeds an [Object].
type AnyObject interface{ object() *Object }

func (o *Object) object() *Object { return o }

// A pointer is a *T, where T is a generated type.
type pointer[T any] interface {
	*T
	AnyObject
}

// Free runs the object's finaliser and frees its memory. Any later use is an error, but
// another Free does nothing. An object that the program drops is freed in time without it.
//
// Collective over the team that made the object.
func (o *Object) Free() error {
	if o == nil {
		return nil
	}
	return publicError(o.handle.Object.Free())
}

// New makes an object with its type's default initialisation. Collective.
func New[T any, P pointer[T]](t *runtime.Team, name string, typ *Type) (P, error) {
	d, err := typ.resolve()
	if err != nil {
		return nil, &extrinsic.Error{Procedure: name, Err: err}
	}
	o, failure := interpret.NewObject((*team.Team)(t), name, typ.of.library, d)
	if failure != nil {
		return nil, publicError(failure)
	}
	made := P(new(T))
	made.object().handle.Object = o
	return made, nil
}

// handleOf returns nil for a nil pointer of any type.
func handleOf(o AnyObject) *interpret.Handle {
	if o == nil || reflect.ValueOf(o).IsNil() {
		return nil
	}
	return &o.object().handle
}

// Instance passes an object; nil is absent, or a null pointer. Not collective.
func Instance(o AnyObject) Arg { return Arg(interpret.Instance(handleOf(o), nil)) }

// MadeInstance passes an object that the routine may make or replace: in is any that it starts from, and out gets
// the one that it leaves. Not collective.
func MadeInstance[T any, P pointer[T]](in AnyObject, out *P) Arg {
	return Arg(interpret.Instance(handleOf(in), (**interpret.Handle)(unsafe.Pointer(out))))
}

// Instances passes an array of objects; nil is absent. Not collective.
func Instances[T any, P pointer[T]](list []P) Arg {
	return Arg(interpret.Instances(*(*[]*interpret.Handle)(unsafe.Pointer(&list))))
}
