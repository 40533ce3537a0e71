package abi

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/native/ffi"
)

// A passer passes one argument of one routine. Each kind of argument has a type of passer,
// which [newPasser] chooses. Calls into a library take turns, so it keeps its buffers from call to call.
//
// It must not store args, or their Data, since a bare call has them on its stack.
type passer interface {
	// pass adds the argument to the frame.
	pass(args []Value) error
}

// A copier is a passer with work to do after the call, for which its pass adds it to the routine's copies.
type copier interface {
	// copyBack follows the routine.
	copyBack(args []Value)
}

// A param is what all passers know of their argument.
type param struct {
	*hpf.Arg
	routine *Routine
	frame   *ffi.Frame // that of the routine's library
	slot    int        // among the values of a call
	dummy   signature.Dummy
	passer  passer
	inBlock bool // its passer takes an absent argument too
}

// accepts refuses a value before any rank runs the routine. It names each type, so that args stay on a caller's stack.
func (p *param) accepts(args []Value) error {
	switch passer := p.passer.(type) {
	case *text:
		return passer.accepts(args)
	case *block:
		return passer.accepts(&args[p.slot])
	case *object:
		return passer.accepts(&args[p.slot])
	}
	return nil
}

// measure follows pass, and returns a string's length if that comes after all the arguments.
func (p *param) measure(v *Value) (n int, isHidden bool) {
	if t, ok := p.passer.(*text); ok {
		if v.Absent {
			t.length = 0
		}
		return t.length, t.convention == hiddenLength
	}
	b := p.passer.(*block)
	return b.place.length, !b.shimmed && !b.routine.decl.BindC && !b.codec.(textCodec).endsInNUL
}

// newPasser says how a routine, or its shim, takes an argument. A shim takes every scalar by
// address, and every array by descriptor, so that it has its rank when a generic name is resolved.
func newPasser(p *param, source signature.Source) (passer, error) {
	r, frame := p.routine.decl, p.frame
	shimmed := needsShim(r)
	switch {
	case r.Each != nil && isPiece(p.Arg):
		return newPiece(p), nil
	case p.Type == hpf.Procedure:
		return newCallback(p, source)
	case InBlock(p.Arg):
		return newBlockPasser(p)
	case p.Type == hpf.Character:
		return &text{param: *p, convention: conventionOf(r, p.Arg)}, nil
	case p.Dims != nil:
		return newArray(p, source), nil
	case r.Language == hpf.C && p.Inquiry() == "COMM" && !r.Positional:
		return &byValue{frame, p.slot, hpf.Int64}, nil // an MPI_Comm fits in a word
	case p.ByValue && !shimmed:
		return &byValue{frame, p.slot, p.Type}, nil
	}
	return &byReference{param: *p, size: int(Element(p.Type).Size())}, nil
}

// A Guard makes the guarded copies of the checking mode.
type Guard interface {
	// Copy returns the address of a copy of an argument in its native form, which ends in padding.
	Copy(d *hpf.Arg, memory []byte, elementSize, padding int) (unsafe.Pointer, error)
	// CopyBack follows the routine.
	CopyBack()
}

// guarded returns the address of a guarded copy, in the checking mode.
func (p *param) guarded(first unsafe.Pointer, bytes, padding int) (unsafe.Pointer, error) {
	return p.routine.guard.Copy(p.Arg, unsafe.Slice((*byte)(first), bytes), types[p.Type].size, padding)
}

// Call runs the routine. The arguments go by their Index, so a function's result is
// last, and outputs are written through Data. With a guard, all that goes by address is
// a dense, guarded copy. An error means that the routine did not run.
func (r *Routine) Call(args []Value, guard Guard) error {
	if err := r.Load(); err != nil {
		return err
	}
	if len(args) != r.values {
		return fmt.Errorf("it got %d values, but %v declares %d", len(args), r.decl.Pos, r.values)
	}
	return r.call(args, guard)
}

func (r *Routine) call(args []Value, guard Guard) error {
	image := r.entry.Image()
	if err := image.Lock(); err != nil {
		return err
	}
	defer image.Unlock()
	if r.decl.Program {
		if err := r.checkFirstRun(); err != nil {
			return err
		}
	}
	r.guard = guard
	if err := r.fillFrame(args); err != nil {
		return err
	}
	entry := cmp.Or(r.fastEntry.Load(), r.entry)
	r.returned = entry.Run(r.resultType)
	if guard != nil {
		guard.CopyBack()
	}
	if err := r.thrown(); err != nil {
		return err
	}
	for _, c := range r.copies {
		c.copyBack(args)
	}
	if d := r.decl.Result; d != nil && r.result == nil { // last, as in x = f(x)
		storeScalar(d.Type, args[r.resultSlot].Data, r.returned)
	}
	if r.toRelease != nil {
		r.toRelease.state, r.toRelease = releasing, nil
		entry.Run(r.resultType)
	}
	runtime.KeepAlive(args) // the frame holds addresses only as integers
	return nil
}

var errNotOptional = errors.New("it is absent, but not OPTIONAL; pass a value")

func (r *Routine) fillFrame(args []Value) error {
	r.frame.Reset()
	r.copies = r.copies[:0]
	for _, p := range r.params {
		if !args[p.slot].Absent || p.inBlock {
			if err := p.passer.pass(args); err != nil {
				return blame(p.Arg, err)
			}
		} else if p.Optional {
			r.frame.AddWord(0)
		} else {
			return blame(p.Arg, errNotOptional)
		}
	}
	if r.result != nil {
		if err := r.result.pass(args); err != nil {
			return blame(r.decl.Result, err)
		}
	}
	for _, p := range r.texts {
		if n, ok := p.measure(&args[p.slot]); ok {
			r.frame.AddWord(uintptr(n))
		}
	}
	return nil
}

// An ArgumentError is the fault of one argument.
type ArgumentError struct {
	Name string
	Err  error
}

func (e *ArgumentError) Error() string { return fmt.Sprintf("argument %q: %v", e.Name, e.Err) }
func (e *ArgumentError) Unwrap() error { return e.Err }

// blame ties err to an argument, by its number if it has no name.
func blame(d *hpf.Arg, err error) error {
	if d.Name == "" {
		return fmt.Errorf("argument %d: %w", d.Index+1, err)
	}
	return &ArgumentError{d.Name, err}
}

// keptBytes bounds the buffers that outlive a call.
const keptBytes = 1 << 20

// A buffer is memory for an argument's copy, aligned for any type.
type buffer []ffi.Cell

// reserve returns the start of at least n bytes, which is never nil.
func (b *buffer) reserve(n int) unsafe.Pointer {
	if cells := n/int(unsafe.Sizeof(ffi.Cell{})) + 1; len(*b) < cells {
		*b = make(buffer, cells)
		shm.Expose(raw.Cast[byte](*b)) // once will do, as it keeps its pages while it lives
	}
	return unsafe.Pointer(&(*b)[0])
}

// trim drops a large buffer.
func (b *buffer) trim() {
	if len(*b)*int(unsafe.Sizeof(ffi.Cell{})) > keptBytes {
		*b = nil
	}
}
