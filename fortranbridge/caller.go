package fortranbridge

import (
	"runtime"
	"unsafe"

	"github.com/trine-hpc/trine/fortranbridge/internal/native"
)

// keptScratch bounds, in words, the scratch memory that outlives a call.
const keptScratch = 1 << 17

// A caller turns Args into a native call, reusing its memory from call to call.
type caller struct {
	frame   *native.Frame
	cells   [maxArgs + 1]native.Cell // scalars passed by reference, by position
	before  [maxArgs + 1]native.Cell // each Ref's cell on entry
	scratch []uint64                 // strings and logicals, in order
}

// call needs args to have passed check, which gave the size of the scratch.
func (c *caller) call(f native.Function, fortran bool, args []Arg, scratch int) {
	if len(c.scratch) < scratch {
		c.scratch = make([]uint64, scratch)
	}
	result := c.copyIn(args, fortran)
	c.copyOut(args, c.frame.Call(f, result))
	runtime.KeepAlive(args) // the frame holds the slices' addresses only as integers
	if len(c.scratch) > keptScratch {
		c.scratch = nil
	}
}

func (c *caller) copyIn(args []Arg, fortran bool) (result native.Type) {
	frame, scratch, hasStrings := c.frame, c.scratch, false
	frame.Reset()
	for i := range args {
		a, cell := &args[i], &c.cells[i]
		address := uintptr(unsafe.Pointer(cell))
		switch a.passing {
		case passSlice:
			if a.length > 0 {
				address = uintptr(a.pointer)
			}
		case passRef:
			cell.Load(a.pointer, a.length)
			c.before[i][0], c.before[i][1] = cell[0], cell[1]
		case passConst:
			*cell = a.value
		case passInt:
			if !fortran {
				frame.AddValue(native.Int32, &a.value)
				continue
			}
			*cell = a.value
		case passValue:
			frame.AddValue(a.scalar, &a.value)
			continue
		case passLogicals:
			if a.length > 0 {
				address = uintptr(unsafe.Pointer(&scratch[0]))
				widen(scratch, a.bytes())
				scratch = scratch[logicalWords(a.length):]
			}
		case passString:
			address, hasStrings = uintptr(unsafe.Pointer(&scratch[0])), true
			text := unsafe.Slice((*byte)(unsafe.Pointer(&scratch[0])), a.length+1)
			text[copy(text, a.bytes())] = 0
			scratch = scratch[stringWords(a.length):]
		case passResult:
			result = a.scalar
			continue
		}
		frame.AddWord(address)
	}
	if fortran && hasStrings {
		for i := range args {
			if args[i].passing == passString {
				frame.AddWord(uintptr(args[i].length))
			}
		}
	}
	return result
}

func (c *caller) copyOut(args []Arg, value *native.Cell) {
	scratch := c.scratch
	var result *Arg
	for i := range args {
		switch a := &args[i]; a.passing {
		case passRef:
			// An unchanged copy must not undo a change made through another argument.
			if c.cells[i] != c.before[i] {
				c.cells[i].Store(a.pointer, a.length)
			}
		case passLogicals:
			if a.length > 0 {
				narrow(a.bytes(), scratch)
				scratch = scratch[logicalWords(a.length):]
			}
		case passString:
			scratch = scratch[stringWords(a.length):]
		case passResult:
			result = a
		}
	}
	if result != nil {
		value.Store(result.pointer, result.length) // last, as in x = f(x)
	}
}

// stringWords includes the NUL.
func stringWords(length int) int { return length/8 + 1 }
