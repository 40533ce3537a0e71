package abi

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/ffi"
)

// A Trampoline turns a callback's native arguments into a call of a Go func. Code from trine bind has one for each callback.
type Trampoline = func(Invocation)

// Func returns the Value of a procedure argument.
func Func(run *Trampoline) Value { return Value{Data: unsafe.Pointer(run)} }

// An Invocation is one call from native code to Go.
type Invocation struct {
	Args     ffi.Addresses // at the callback's [Positions]
	Callback *Callback
}

// Positions say where in an [Invocation] the parts of a callback's arguments are. Each argument is at its Index.
type Positions struct {
	Result  int
	Shapes  map[*hpf.Arg]int // of assumed-shape arrays: an int for each axis
	Lengths map[*hpf.Arg]int // of Fortran's strings: an int

	params []ffi.Type
	result ffi.Type
}

// PositionsOf returns those of a callback, as the routine calls it, or its adapter if it has one.
func PositionsOf(callback *hpf.Routine) Positions {
	p := Positions{Shapes: map[*hpf.Arg]int{}, Lengths: map[*hpf.Arg]int{}}
	add := func(t ffi.Type) int {
		p.params = append(p.params, t)
		return len(p.params) - 1
	}
	adapted, args := needsAdapter(callback), callback.Args
	if adapted {
		args = callback.All()
	}
	for _, d := range args {
		if d.ByValue && !adapted && d.Type != hpf.Object {
			add(types[d.Type].native)
		} else {
			add(ffi.Address)
		}
	}
	for _, d := range args {
		if d.Descriptor {
			p.Shapes[d] = add(ffi.Address)
		}
	}
	for _, d := range args {
		if d.Type == hpf.Character && (adapted || callback.Language != hpf.C && !callback.BindC) {
			p.Lengths[d] = add(ffi.Int64)
		}
	}
	if p.Result = len(callback.Args); !adapted {
		p.Result, p.result = len(p.params), resultType(callback)
	}
	return p
}

// A Callback passes a Go func for a procedure argument. It has one address, and
// runs the func of the latest call, so a routine may keep that address for later.
type Callback struct {
	*param
	code    ffi.Function
	adapter *adapter // or nil

	// A thread that the routine has left running may read these during a later call.
	run     atomic.Value   // a Trampoline
	imports []atomic.Int64 // the host's integers that its extents use

	Layouts []*Layout // of the records among its arguments and result

	// Conversions holds the trampoline's copies of arguments. It belongs to whoever has the library's turn at callbacks.
	Conversions Conversions
}

// Conversions are the Go forms of those arguments that a func cannot use in place.
type Conversions struct {
	Copies []Copy   // of the invocations in progress, the innermost last
	Packed [][]byte // the latest of each record
	Texts  []string // the latest of each argument, so that a repeated one is not copied again
}

// A Copy is an argument that goes back to native code when the func returns.
type Copy struct {
	Position, Length int
	Back             func(Invocation, *Copy) // nil for an input

	Bools []bool
	Int   *int
	Text  *string
}

func newCallback(p *param, source signature.Source) (passer, error) {
	if p.SuppliedProcedure() != nil {
		return newSupplied(p, source)
	}
	c := &Callback{param: p}
	positions := Positions{}
	if decl := p.Callback; decl != nil && p.Role == hpf.Given {
		positions, c.imports = PositionsOf(decl), make([]atomic.Int64, len(decl.Imports))
		c.Conversions.Texts = make([]string, len(decl.Args))
	}
	if len(positions.params) > ffi.MaxArgs {
		return nil, fmt.Errorf("with its arrays' shapes and its strings' lengths it has more than %d arguments; gather some into an array", ffi.MaxArgs)
	}
	err := c.findLayouts()
	if err != nil {
		return nil, err
	}
	c.code, err = p.routine.entry.Image().NewCallback(positions.params, positions.result, func(args ffi.Addresses) {
		c.run.Load().(Trampoline)(Invocation{args, c})
	})
	if err == nil && isAdapted(p.Arg) {
		c.adapter, err = p.loadAdapter()
	}
	return c, err
}

func (c *Callback) pass(args []Value) error {
	run := (*Trampoline)(args[c.slot].Data)
	if run == nil && c.Pointer {
		c.frame.AddWord(0) // of which the shim makes a disassociated pointer
		return nil
	} else if run == nil || *run == nil {
		return errors.New("it is nil; pass a func")
	}
	for k := range c.imports {
		host := c.Callback.Imports[k]
		if data := args[host.Index].scalar(); host.Type == hpf.Int32 {
			c.imports[k].Store(int64(*(*int32)(data)))
		} else {
			c.imports[k].Store(*(*int64)(data))
		}
	}
	c.run.Store(*run)
	code := c.code
	if c.adapter != nil { // which other interface files may share
		c.adapter.target.Store(uintptr(code))
		code = c.adapter.code
	}
	c.frame.AddWord(uintptr(code))
	return nil
}

func (c *Callback) findLayouts() (err error) {
	if c.Role != hpf.Given {
		return nil
	}
	for _, d := range c.Callback.All() {
		var l *Layout
		var packed []byte
		if d.Type == hpf.Record {
			if l, err = c.routine.library.Layout(d.Derived); err != nil {
				return err
			}
			packed = make([]byte, l.packed)
		}
		c.Layouts, c.Conversions.Packed = append(c.Layouts, l), append(c.Conversions.Packed, packed)
	}
	return nil
}

// Imported returns the value that the routine was passed for one of the callback's Imports.
func (c *Callback) Imported(k int) int { return int(c.imports[k].Load()) }

// Blame ties err to the procedure argument.
func (c *Callback) Blame(err error) error { return blame(c.Arg, err) }

// NameAt returns the name of the callback's argument or result at a position.
func (c *Callback) NameAt(position int) string {
	return c.Callback.All()[min(position, len(c.Callback.Args))].Name
}
