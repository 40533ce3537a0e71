package abi

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/ffi"
)

// Call runs the routine. The arguments go by their Index, so a function's result is
// last, and outputs are written through Data. An error means that it did not run.
func (r *Routine) Call(args []Value) error { return r.call(args, nil) }

func (r *Routine) call(args []Value, fences *guard.Set) error {
	if err := r.Load(); err != nil {
		return err
	}
	words, err := r.measure(args)
	if err != nil {
		return err
	}
	image := r.entry.Image()
	if err := image.Lock(); err != nil {
		return fmt.Errorf("%s: %w", r.decl.Name, err)
	}
	defer image.Unlock()
	scratch := image.Scratch(words)
	r.copyIn(image.Frame, args, scratch, fences)
	if fences != nil && fences.Err() != nil {
		return fences.Err()
	}
	result := r.entry.Run(resultType(r.decl))
	if fences != nil {
		fences.Return()
	}
	r.copyOut(args, scratch, result)
	runtime.KeepAlive(args) // the frame holds addresses only as integers
	return nil
}

// measure checks the arguments, and returns the words of scratch memory they need.
func (r *Routine) measure(args []Value) (words int, err error) {
	want := len(r.params)
	if r.decl.Result != nil {
		want++
	}
	if len(args) != want {
		return 0, fmt.Errorf("%s: got %d values, but %v declares %d", r.decl.Name, len(args), r.decl.Pos, want)
	}
	for i := range r.params {
		p, v := &r.params[i], &args[i]
		if err := p.accept(v); err != nil {
			return 0, r.blame(p.Arg, err)
		}
		if v.standIn = 0; v.Data == nil && !v.Absent && p.dummy.Axes != nil {
			if size, known := (passed{r, args}).declaredSize(p.dummy.Axes); known {
				v.standIn = min(size, mostStandIn)*types[p.Type].size/8 + 1
			}
		}
		words += p.words(v)
	}
	return words, nil
}

func (p *param) accept(v *Value) error {
	switch {
	case v.Absent && !p.Optional:
		return errors.New("it is absent, but not OPTIONAL; pass a value")
	case v.Absent:
	case p.passing == withNUL && strings.IndexByte(v.Text, 0) >= 0:
		return errors.New("it holds a NUL, where a C string would end; remove that")
	case p.passing == asCode && (!v.Func.IsValid() || v.Func.IsNil()):
		return errors.New("it is nil; pass a func")
	case p.Type == hpf.Character:
		return p.acceptText(v)
	}
	return nil
}

// words is the scratch for an argument: its descriptor, then any copy of its data.
func (p *param) words(v *Value) (n int) {
	if v.Absent {
		return 0
	}
	if p.passing == byDescriptor {
		n = descriptorWords
	}
	n += v.standIn
	switch p.Type {
	case hpf.Character:
		n += p.room(v)/8 + 1
	case hpf.Logical:
		n += count(p.Arg, v)/2 + 1
	}
	if p.packs(v) {
		n += count(p.Arg, v)*types[p.Type].size/8 + 1
	}
	return n
}

// logicals returns the copy of a default LOGICAL in an argument's scratch.
func (p *param) logicals(v *Value, own []uint64) []int32 {
	if p.passing == byDescriptor {
		own = own[descriptorWords:]
	}
	return unsafe.Slice((*int32)(unsafe.Pointer(&own[0])), count(p.Arg, v))
}

// nothing stands for an empty array, as a null address would mean an absent one.
var nothing [4]ffi.Cell

// mostStandIn limits the elements that stand in for an empty array.
const mostStandIn = 1 << 24

func (r *Routine) copyIn(frame *ffi.Frame, args []Value, scratch []uint64, fences *guard.Set) {
	frame.Reset()
	for i := range r.params {
		p, v := &r.params[i], &args[i]
		n := p.words(v)
		p.pass(frame, v, scratch[:n], fences)
		scratch = scratch[n:]
	}
	for i := range r.params {
		switch {
		case r.params[i].passing != withLength:
		case args[i].Absent:
			frame.AddWord(0)
		default:
			frame.AddWord(uintptr(r.params[i].length(&args[i])))
		}
	}
}

func (p *param) pass(frame *ffi.Frame, v *Value, own []uint64, fences *guard.Set) {
	switch {
	case v.Absent:
		frame.AddWord(0)
	case p.comm:
		frame.AddWord(cComm(*(*int32)(v.Data)))
	case p.passing == asCode:
		frame.AddWord(uintptr(p.callback.use(v.Func)))
	case p.passing == byValue:
		cell := cellOf(p.Type, v.Data)
		frame.AddValue(types[p.Type].native, &cell)
	case p.passing == byDescriptor:
		c := (*descriptor)(unsafe.Pointer(&own[0]))
		c.describe(p, v, p.address(v, own, fences))
		frame.AddWord(uintptr(unsafe.Pointer(c)))
	default:
		frame.AddWord(p.address(v, own, fences))
	}
}

// address returns where the routine finds v's data.
func (p *param) address(v *Value, own []uint64, fences *guard.Set) uintptr {
	first := p.data(v, own)
	if fences != nil {
		first = p.enclose(v, first, fences)
	}
	return uintptr(first)
}

// data returns v's data in the routine's form, copying it if it must.
func (p *param) data(v *Value, own []uint64) unsafe.Pointer {
	switch {
	case p.Type == hpf.Character:
		return unsafe.Pointer(p.copyText(v, own))
	case p.packs(v):
		return p.repack(v, own, false)
	case v.standIn > 0:
		zeros := own[len(own)-v.standIn:]
		clear(zeros)
		return unsafe.Pointer(&zeros[0])
	case v.Data == nil:
		return unsafe.Pointer(&nothing)
	case p.Type == hpf.Logical:
		wide := p.logicals(v, own)
		convertLogicals(p.Arg, v, wide, widen)
		return unsafe.Pointer(unsafe.SliceData(wide))
	}
	ffi.KeepOffStack(v.Data)
	return v.Data
}

// cellOf returns a Go scalar as a register holds it.
func cellOf(t hpf.Type, data unsafe.Pointer) (cell ffi.Cell) {
	switch t {
	case hpf.Int32:
		cell[0] = uint64(*(*int32)(data))
	case hpf.Logical:
		cell.Load(data, 1)
	default:
		cell.Load(data, types[t].size)
	}
	return cell
}

func (r *Routine) copyOut(args []Value, scratch []uint64, result *ffi.Cell) {
	for i := 0; len(scratch) > 0; i++ {
		p, v := &r.params[i], &args[i]
		if p.Type == hpf.Logical && p.Intent != hpf.In && !v.Absent && v.Data != nil {
			convert := narrow
			if v.fence != nil {
				convert = narrowFenced
			}
			convertLogicals(p.Arg, v, p.logicals(v, scratch), convert)
		}
		if p.Intent != hpf.In && p.packs(v) {
			p.repack(v, scratch, true)
		}
		scratch = scratch[p.words(v):]
	}
	if d := r.decl.Result; d != nil {
		switch to := args[d.Index].Data; d.Type {
		case hpf.Logical:
			*(*bool)(to) = uint32(result[0]) != 0
		case hpf.CBool:
			*(*bool)(to) = uint8(result[0]) != 0
		default:
			result.Store(to, types[d.Type].size)
		}
	}
}
