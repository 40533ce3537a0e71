package bound

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/comm/fault"
)

// An Invocation is one call of a procedure argument by native code. Its arguments go by their
// positions, and are valid until it returns. Nothing that it does is collective.
type Invocation abi.Invocation

// Func passes a procedure argument, as a function that turns each invocation into a call of the user's func.
// Nil is absent, or else a procedure that must not be called. Not collective.
func Func(trampoline func(Invocation)) Arg {
	// Wrapping it, only to convert the type of its parameter, would cost each invocation a call.
	return Arg(interpret.Func(*(*abi.Trampoline)(unsafe.Pointer(&trampoline))))
}

// At returns a scalar that Go holds as native code does, or nil if it is absent. Not collective.
func At[T any](c Invocation, position int) *T { return (*T)(c.Args[position]) }

// Elements returns an array of n elements in place, or nil if it is absent. Not collective.
func Elements[T any](c Invocation, position, n int) []T {
	if first := (*T)(c.Args[position]); first != nil {
		return unsafe.Slice(first, n)
	}
	return nil
}

// Int returns a default INTEGER. Not collective.
func (c Invocation) Int(position int) int { return int(*(*int32)(c.Args[position])) }

// SetInt sets a default INTEGER. Not collective.
func (c Invocation) SetInt(position, n int) { *(*int32)(c.Args[position]) = c.narrow(position, n) }

func (c Invocation) narrow(position, n int) int32 {
	if n != int(int32(n)) {
		c.fail(position, fmt.Sprint(n), "a default INTEGER has 32 bits; give it a smaller value")
	}
	return int32(n)
}

// Logical returns a default LOGICAL. Not collective.
func (c Invocation) Logical(position int) bool { return *(*int32)(c.Args[position]) != 0 }

// SetLogical sets a default LOGICAL. Not collective.
func (c Invocation) SetLogical(position int, b bool) { *(*int32)(c.Args[position]) = logical(b) }

func logical(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// Imported returns the k-th of the routine's integers that the callback imports. Not collective.
func (c Invocation) Imported(k int) int { return c.Callback.Imported(k) }

// Mod is Fortran's MOD, for extents. Not collective.
func (Invocation) Mod(x, y int) int { return x % y }

// Abs is Fortran's ABS, for extents. Not collective.
func (Invocation) Abs(x int) int { return max(x, -x) }

// Power is Fortran's x**y, for extents, which are far below the integers that a float64 rounds. Not collective.
func (Invocation) Power(x, y int) int { return int(math.Pow(float64(x), float64(y))) }

// Text returns a Fortran string without its trailing blanks. Not collective.
func (c Invocation) Text(position, length int) string {
	return c.text(position, bytes.TrimRight(Elements[byte](c, position, length), " "))
}

// CText returns a string that ends in NUL, or "" for a null pointer. Not collective.
func (c Invocation) CText(position int) string {
	n := 0
	for first := c.Args[position]; first != nil && *(*byte)(unsafe.Add(first, n)) != 0; {
		n++
	}
	return c.text(position, Elements[byte](c, position, n))
}

// text makes a copy, since the func may keep it.
func (c Invocation) text(position int, native []byte) string {
	latest := &c.Callback.Conversions.Texts[position]
	if *latest != string(native) {
		*latest = string(native)
	}
	return *latest
}

// SetText sets a Fortran string, padded with blanks. Not collective.
func (c Invocation) SetText(position, length int, s string) {
	c.pad(position, Elements[byte](c, position, length), s)
}

func (c Invocation) pad(position int, native []byte, s string) {
	if s = strings.TrimRight(s, " "); len(s) > len(native) {
		c.fail(position, fmt.Sprintf("%d characters", len(s)), fmt.Sprintf("it holds %d; shorten the text", len(native)))
	}
	abi.Pad(native, s)
}

// A Record is the components of an argument in order, with no gaps. Those go by their offsets.
type Record struct {
	c        Invocation
	position int
	packed   []byte
}

// Record returns a copy of a record, which lasts until the next call of Record for it. Not collective.
func (c Invocation) Record(position int, read bool) Record {
	r := Record{c, position, c.Callback.Conversions.Packed[position]}
	if l := c.Callback.Layouts[position]; read {
		l.Pack(r.packed, Elements[byte](c, position, l.Size))
	}
	return r
}

// Store copies the record back to its argument. Not collective.
func (r Record) Store() {
	l := r.c.Callback.Layouts[r.position]
	l.Unpack(Elements[byte](r.c, r.position, l.Size), r.packed)
}

// Component returns a number of a record. Not collective.
func Component[T any](r Record, offset int) *T { return (*T)(unsafe.Pointer(&r.packed[offset])) }

// SetInt sets a default INTEGER. Not collective.
func (r Record) SetInt(offset, n int) { *Component[int32](r, offset) = r.c.narrow(r.position, n) }

// SetLogical sets a default LOGICAL. Not collective.
func (r Record) SetLogical(offset int, b bool) { *Component[int32](r, offset) = logical(b) }

// Text returns a string without its trailing blanks. Not collective.
func (r Record) Text(offset, length int) string {
	return string(bytes.TrimRight(r.packed[offset:][:length], " \x00"))
}

// SetText sets a string. Not collective.
func (r Record) SetText(offset, length int, s string) {
	r.c.pad(r.position, r.packed[offset:][:length], s)
}

// fail abandons the routine, which has no way to take an error. The call returns this one.
func (c Invocation) fail(position int, value, problem string) {
	panic(fault.Thrown{Err: c.Callback.Blame(fmt.Errorf("the func gave %q %s, but %s", c.Callback.NameAt(position), value, problem))})
}

// The following lend the func a copy of an argument, or nil if that is absent. [Invocation.Finish] ends the loans.

// Logicals lends an array of default LOGICALs. Not collective.
func (c Invocation) Logicals(position, n int, written bool) []bool {
	if c.Args[position] == nil {
		return nil
	}
	lent := c.lend(position, n, written, func(in abi.Invocation, lent *abi.Copy) {
		native := Elements[int32](Invocation(in), lent.Position, lent.Length)
		for i := range native {
			native[i] = logical(lent.Bools[i])
		}
	})
	lent.Bools = slices.Grow(lent.Bools[:0], max(n, 1))[:n] // not nil, as it is present
	for i, native := range Elements[int32](c, position, n) {
		lent.Bools[i] = native != 0
	}
	return lent.Bools[:n:n]
}

// OptionalLogical lends a default LOGICAL. Not collective.
func (c Invocation) OptionalLogical(position int, written bool) *bool {
	return unsafe.SliceData(c.Logicals(position, 1, written))
}

// OptionalInt lends a default INTEGER. Not collective.
func (c Invocation) OptionalInt(position int, written bool) *int {
	if c.Args[position] == nil {
		return nil
	}
	lent := c.lend(position, 1, written, func(in abi.Invocation, lent *abi.Copy) { Invocation(in).SetInt(lent.Position, *lent.Int) })
	*lent.Int = c.Int(position)
	return lent.Int
}

// OptionalText lends a Fortran string, which starts empty unless it is read. Not collective.
func (c Invocation) OptionalText(position, length int, read, written bool) *string {
	if c.Args[position] == nil {
		return nil
	}
	lent := c.lend(position, length, written, func(in abi.Invocation, lent *abi.Copy) {
		Invocation(in).SetText(lent.Position, lent.Length, *lent.Text)
	})
	if *lent.Text = ""; read {
		*lent.Text = c.Text(position, length)
	}
	return lent.Text
}

// lend returns the next copy, with the memory that it had in earlier invocations.
func (c Invocation) lend(position, length int, written bool, back func(abi.Invocation, *abi.Copy)) *abi.Copy {
	copies := &c.Callback.Conversions.Copies
	n := len(*copies)
	*copies = slices.Grow(*copies, 1)[:n+1]
	lent := &(*copies)[n]
	if lent.Int == nil {
		lent.Int, lent.Text = new(int), new(string)
	}
	if lent.Position, lent.Length, lent.Back = position, length, nil; written {
		lent.Back = back
	}
	return lent
}

// Start returns what [Invocation.Finish] needs. Not collective.
func (c Invocation) Start() int { return len(c.Callback.Conversions.Copies) }

// Finish is deferred by an invocation that borrows copies, and writes them back. Not collective.
func (c Invocation) Finish(start int) {
	copies := &c.Callback.Conversions.Copies
	own := (*copies)[start:]
	*copies = (*copies)[:start]
	for i := range own {
		if lent := &own[i]; lent.Back != nil {
			lent.Back(abi.Invocation(c), lent)
		}
	}
}
