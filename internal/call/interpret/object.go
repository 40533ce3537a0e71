package interpret

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
)

// A Handle is what a generated object type holds, and all that it holds.
type Handle struct{ Object *Object }

// An Object is a value of a derived type, a C struct or an address, with one instance on each rank of a team.
type Object struct {
	*life
	// Origin is shared by all that lie in the same memory.
	Origin *Origin
	links
	find        func() (abi.Instance, error)
	polymorphic bool // a CLASS argument has made it, so it may be of a type that extends its own
}

// An Origin is memory that each rank has its own of.
type Origin struct {
	// SerialWriter is a SERIAL routine that has set rank 0's alone, or "".
	SerialWriter string
	// ReadOnly is why no routine may write it, or nil.
	ReadOnly error
	// holders are the routines and getters by whose static data native code may reach it.
	holders []*signature.Statics
}

// A life is what is needed to free an object, even after the program has dropped it.
type life struct {
	instance abi.Instance
	team     *team.Team
	library  *abi.Library
	typ      *hpf.Derived
	number   int
	owned    bool
	gone     func() bool // unless nil, it reports whether native code has deallocated it
	freed    bool
	onFree   []func() (after func())
	arrays   map[unsafe.Pointer]bool // of Go, to which it may point
}

// NewObject makes an object with its type's default initialisation. Collective.
func NewObject(t *team.Team, name string, library *abi.Library, typ *hpf.Derived) (o *Object, _ *call.Error) {
	var instance abi.Instance
	failure := Do(t, name, nil, func() (err error) {
		instance, err = library.Create(typ)
		return err
	}, func(_ *call.Call, failed bool) (err error) {
		o, err = register(t, library, typ, instance, true) // after a failure it is dropped
		return err
	})
	if failure != nil {
		return nil, failure
	}
	return o, nil
}

// Borrow returns an object that lies in a parent, or in static data if that is nil. Find looks for
// it again at each use, and keeps any box that it returns. All ranks of t call it in the same operation.
func Borrow(t *team.Team, library *abi.Library, typ *hpf.Derived, parent *Object, origin *Origin, find func() (abi.Instance, error)) *Object {
	o := &Object{life: &life{team: t, library: library, typ: typ, number: tableOf(t).next()}, Origin: origin, find: find}
	if parent != nil {
		o.lieIn(parent)
		o.Origin = parent.Origin
	}
	return o
}

// Type returns the object's declared type.
func (o *Object) Type() *hpf.Derived { return o.typ }

// Number tells the objects of a team apart, alike on all ranks.
func (o *Object) Number() int { return o.number }

// OnFree has before run before Trine destroys this rank's instance, and then what it returns, unless that
// is nil. Neither may refer to o, or o is never dropped.
func (o *Object) OnFree(before func() (after func())) { o.onFree = append(o.onFree, before) }

// Disown ends the object on this rank without destroying it, since native code has done that.
func (o *Object) Disown() error {
	o.owned, o.onFree = false, nil
	return o.destroy()
}

var (
	errNoObject    = errors.New("it is nil, or was not made by Trine; pass an object from the type's New function, or from a routine")
	errFreed       = errors.New("the object has been freed; free it after its last use")
	errParentFreed = errors.New("the object lies in another, which has been freed; free that after the last use of this one")
)

// Locate returns this rank's instance, or why t cannot use the object. Not collective.
func (o *Object) Locate(t *team.Team) (abi.Instance, error) {
	switch {
	case o == nil:
		return abi.Instance{}, errNoObject
	case o.team != t:
		return abi.Instance{}, errors.New("the object belongs to another team; make one on the team that calls")
	case o.freed || o.isGone():
		return abi.Instance{}, errFreed
	case o.isOrphan():
		return abi.Instance{}, errParentFreed
	case o.find != nil:
		return o.find()
	}
	return o.instance, nil
}

// Free finalises the object and frees its memory. Of one that Trine does not own, it only ends the handle. Collective.
func (o *Object) Free() *call.Error {
	if o == nil || o.freed || o.team.Closed() {
		return nil
	}
	return Do(o.team, "Free of "+o.typ.Name, func(c *call.Call) error {
		c.Step = c.Step.Int(o.number)
		return nil
	}, func() error { return o.destroy() }, nil)
}

// destroy ends this rank's instance.
func (l *life) destroy() error {
	if !l.owned || l.isGone() {
		return l.end(l.library.Forget)
	}
	return l.end(l.library.Destroy)
}

func (l *life) end(dispose func(*hpf.Derived, abi.Instance) error) error {
	for _, before := range l.onFree {
		if after := before(); after != nil {
			defer after()
		}
	}
	l.freed, l.onFree = true, nil
	endings.Add(1)
	defer clear(l.arrays) // after the finaliser, which may read them
	return dispose(l.typ, l.instance)
}

// Do runs a LOCAL operation that is not a routine of the interface. Bind and finish, which may be nil, are
// those of a [call.Body] and a [call.Hook]. Collective.
func Do(t *team.Team, name string, bind func(*call.Call) error, execute func() error, finish func(*call.Call, bool) error) *call.Error {
	c := &call.Call{Name: name, Model: call.Local, Native: true}
	if err := c.Run(t, &operation{bind, execute, call.Hook{Finish: finish}}); err != nil {
		return c.Failure(err)
	}
	return nil
}

type operation struct {
	bind    func(*call.Call) error
	execute func() error
	hook    call.Hook
}

func (o *operation) Bind(c *call.Call) error {
	if o.hook.Finish != nil {
		o.hook.Bind(c)
	}
	if o.bind == nil {
		return nil
	}
	return o.bind(c)
}

func (o *operation) Prepare(*call.Call) error { return nil }
func (o *operation) Execute(*call.Call) error { return o.execute() }

// checkUse refuses an object that a routine cannot take.
func (o *Object) checkUse(a *Activation, d *hpf.Arg) error {
	writer := ""
	if !a.decl.Serial && d.Intent != hpf.Out && a.Team().Comm().Size() > 1 {
		writer = o.serialWriter()
	}
	switch {
	case !o.typ.Is(d.Derived) || d.Dims != nil && o.typ.TypeName != d.Derived.TypeName:
		return fmt.Errorf("it is a %v, but %v declares %s; pass one of that type", o.typ, d.Pos, d.Spelling())
	case d.IsMade() && o.typ.TypeName != d.Derived.TypeName:
		return fmt.Errorf("it is a %v, but the routine may put a %v in its place; pass one of that type", o.typ, d.Derived)
	case d.IsMade() && o.polymorphic && !d.Class:
		return fmt.Errorf("it was made as a CLASS, but the routine would take it for a %v; pass one from the type's New function, or nil", d.Derived)
	case writer != "":
		return fmt.Errorf("the SERIAL routine %s may have set only rank 0's instance of it, or of an object that shares its memory; make %[1]s LOCAL, with no mapping lines, so that every rank does the same", writer)
	case o.Origin.ReadOnly != nil && d.Intent != hpf.In:
		return o.Origin.ReadOnly
	case d.Allocatable && d.IsMade() && !o.owned:
		return errors.New("the routine may deallocate it, but it belongs to another object or to the library; pass one from the type's New function, or nil")
	case d.Frees && o.find != nil:
		return errors.New("the routine frees it, but it lies in another object or in a module; free that instead")
	}
	return nil
}
