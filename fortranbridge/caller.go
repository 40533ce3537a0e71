package fortranbridge

import (
	"runtime"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/internal/native/loader"
)

// call needs args to have passed check, which gave the words of scratch memory.
// That holds two cells for each argument, a scalar and its value on entry, and then
// the strings and logicals in order.
func call(r *loader.Routine, args []Arg, words int) error {
	image := r.Image()
	if err := image.Lock(); err != nil {
		return err
	}
	defer image.Unlock()
	const perArg = int(unsafe.Sizeof(scalarCopy{}) / 8)
	memory := image.Scratch(perArg*len(args) + words)
	c := caller{
		frame:   image.Frame,
		scalars: unsafe.Slice((*scalarCopy)(unsafe.Pointer(unsafe.SliceData(memory))), len(args)),
		scratch: memory[perArg*len(args):],
	}
	result := c.copyIn(args, r.IsFortran())
	c.copyOut(args, r.Run(result))
	runtime.KeepAlive(args) // the frame holds the slices' addresses only as integers
	return nil
}

// A caller turns Args into a native call.
type caller struct {
	frame   *ffi.Frame
	scalars []scalarCopy // by position
	scratch []uint64
}

type scalarCopy struct{ now, before ffi.Cell }

func (c *caller) copyIn(args []Arg, fortran bool) (result ffi.Type) {
	frame, scratch, hasStrings := c.frame, c.scratch, false
	frame.Reset()
	for i := range args {
		a, cell := &args[i], &c.scalars[i].now
		address := uintptr(unsafe.Pointer(cell))
		switch a.passing {
		case passSlice:
			if a.length > 0 {
				address = uintptr(a.pointer)
			}
		case passRef:
			cell.Load(a.pointer, a.length)
			c.scalars[i].before[0], c.scalars[i].before[1] = cell[0], cell[1]
		case passConst:
			*cell = a.value
		case passInt:
			if !fortran {
				frame.AddValue(ffi.Int32, &a.value)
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

func (c *caller) copyOut(args []Arg, value *ffi.Cell) {
	scratch := c.scratch
	var result *Arg
	for i := range args {
		switch a := &args[i]; a.passing {
		case passRef:
			// An unchanged copy must not undo a change made through another argument.
			if s := &c.scalars[i]; s.now != s.before {
				s.now.Store(a.pointer, a.length)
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
