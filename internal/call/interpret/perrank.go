package interpret

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/locallib"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
)

// sizeOf returns the bytes in an element, as Go holds it.
func sizeOf(d *hpf.Arg) int { return int(abi.Element(d.Type).Size()) }

func (a *Arg) memory(d *hpf.Arg) []byte { return unsafe.Slice((*byte)(a.ref), a.length*sizeOf(d)) }

// A rankState is what a rank holds for an argument that is not distributed.
type rankState struct {
	shape      abi.Shape
	scratch    []byte
	handle     int32
	indices32  []int32
	indices64  []int64
	descriptor descriptor
}

func (l *rankState) release() {
	if l.scratch != nil {
		shm.Return(l.scratch)
	}
	if l.handle != 0 {
		locallib.Release(l.handle)
	}
	l.scratch, l.handle = nil, 0
}

// dependsOnLayoutsOnly reports whether d is a scalar that one inquiry about a distributed array, or the team, supplies.
func dependsOnLayoutsOnly(d *hpf.Arg) bool {
	q, ok := d.Supply.(*hpf.Inquiry)
	return ok && d.Dims == nil && d.Intent == hpf.In && !d.Optional && q.Name != "COMM" && q.Name != "HANDLE" && (q.Array == nil || q.Array.Role == hpf.Given)
}

// supply passes a SUPPLY, SCRATCH, STATUS or PRIVATE argument, on the ranks that run the routine.
func (a *Activation) supply(d *hpf.Arg) (err error) {
	to := &a.values[d.Index]
	switch {
	case to.Absent:
	case !a.Executes() && d.Role != hpf.Status:
	case d.Type == hpf.Procedure:
		*to = procedure(d, &a.args[d.Index])
	case d.Role == hpf.Supplied:
		err = a.evaluate(d)
	case d.Dims == nil: // a status, or a scratch scalar
		err = a.scalars[d.Index].supply(hpf.Value{Type: d.Type}, to)
	default:
		err = a.localArray(d)
	}
	if d.Optional && errors.Is(err, errAbsent) {
		to.Absent, err = true, nil
	}
	return err
}

func (a *Activation) evaluate(d *hpf.Arg) (err error) {
	to, l, name := &a.values[d.Index], &a.rankStates[d.Index], d.Inquiry()
	q, _ := d.Supply.(*hpf.Inquiry)
	var part layout.Part
	if name == "HANDLE" || name == "DESCRIPTOR" || name == "GLOBAL_INDICES" || name == "COMM" && q.Array != nil {
		if part, err = a.part(q.Array); err != nil {
			return err
		}
	}
	switch name {
	case "COMM": // not made yet: see supplyCollectively
		return nil
	case "HANDLE":
		l.handle = locallib.Register(part, a.Team().Comm().Rank())
		return a.scalars[d.Index].supply(hpf.Value{Type: hpf.Int32, Int: int(l.handle)}, to)
	case "DESCRIPTOR":
		if err = l.descriptor.describe(part); err == nil {
			err = a.findBLACS()
		}
		return a.vector(d, raw.Cast[byte](l.descriptor.words[:]), err)
	case "GLOBAL_INDICES":
		first, err := q.Array.FirstIndex(q.Axis, a)
		if err != nil {
			return err
		}
		if d.Type == hpf.Int64 {
			l.indices64, err = appendIndices(l.indices64[:0], part.Indices(q.Axis), first)
			return a.vector(d, raw.Cast[byte](l.indices64), err)
		}
		l.indices32, err = appendIndices(l.indices32[:0], part.Indices(q.Axis), first)
		return a.vector(d, raw.Cast[byte](l.indices32), err)
	}
	v, err := hpf.Eval(d.Supply, a)
	if err != nil {
		return err
	}
	return a.scalars[d.Index].supply(v, to)
}

// supplyCollectively supplies the communicator and the BLACS context, which take communication to make. Collective.
func (a *Activation) supplyCollectively(d *hpf.Arg) error {
	switch d.Inquiry() {
	case "COMM":
		return a.supplyComm(d)
	case "DESCRIPTOR":
		return a.joinGrid(&a.rankStates[d.Index].descriptor)
	}
	return nil
}

// vector passes a supplied array, unless making it failed with err.
func (a *Activation) vector(d *hpf.Arg, memory []byte, err error) error {
	if err != nil {
		return err
	}
	n, to := len(memory)/sizeOf(d), &a.values[d.Index]
	if declared, known, err := d.Dims[0].Extent(a); err != nil {
		return err
	} else if known && declared > n && (n > 0 || declared > 1) {
		return fmt.Errorf("%v declares %d elements, but %v has %d on this rank; declare it with (*)", d.Pos, declared, d.Supply, n)
	}
	if to.Len = n; n > 0 {
		to.Data = unsafe.Pointer(&memory[0])
	}
	return nil
}

// extents returns the shape and size of a SCRATCH or PRIVATE array on this rank. The
// last extent of a private one may be left to its length.
func (a *Activation) extents(d *hpf.Arg) (shape [layout.MaxAxes]int, size int, err error) {
	if a.values[d.Index].Absent {
		return shape, 0, nil
	}
	size = 1
	for k, dim := range d.Dims {
		n, known, err := dim.Extent(a)
		if err != nil {
			return shape, 0, err
		}
		if !known {
			n = a.args[d.Index].length / max(size, 1)
		}
		if n > 0 && size > 1<<56/n {
			return shape, 0, fmt.Errorf("%v declares more than 2^56 elements", d.Pos)
		}
		shape[k], size = n, size*n
	}
	return shape, size, nil
}

// localArray passes a SCRATCH or PRIVATE array.
func (a *Activation) localArray(d *hpf.Arg) error {
	to, arg := &a.values[d.Index], &a.args[d.Index]
	shape, size, err := a.extents(d)
	if err != nil {
		return err
	}
	to.Shape = &a.rankStates[d.Index].shape
	to.Shape.Extents = shape
	for k, stride := 0, 1; k < len(d.Dims); k++ {
		axis := k
		if d.RowMajor {
			axis = len(d.Dims) - 1 - k
		}
		to.Shape.Strides[axis], stride = stride, stride*max(shape[axis], 1)
	}
	if d.Role == hpf.Private {
		if to.Data = arg.ref; arg.length < size {
			return fmt.Errorf("the slice has %d elements, but %v declares %d for this rank", arg.length, d.Pos, size)
		}
		return nil
	}
	memory, fresh, err := shm.Borrow(size * sizeOf(d))
	if !fresh {
		clear(memory)
	}
	a.rankStates[d.Index].scratch, to.Data = memory, unsafe.Pointer(unsafe.SliceData(memory))
	return err
}

// part returns this rank's part of a distributed array, as the routine gets it.
func (a *Activation) part(d *hpf.Arg) (layout.Part, error) {
	l, err := a.mapped(d)
	if err != nil {
		return layout.Part{}, err
	}
	return l.Part(a.Team().Comm().Rank()), nil
}

// mapped returns the layout that the interface gives a bound array, or a template.
func (a *Activation) mapped(d *hpf.Arg) (*layout.Layout, error) {
	if d.IsTemplate() {
		return a.resolve(d)
	}
	if _, err := a.Layout(d); err != nil {
		return nil, err
	}
	return a.arrays[d.Index].declared(), nil
}

// isMapped reports whether d is a template, or a distributed array that is present.
func (a *Activation) isMapped(d *hpf.Arg) bool {
	return d.IsTemplate() || a.arrays[d.Index] != nil && !a.values[d.Index].Absent
}

// Scalar is part of [hpf.Env].
func (a *Activation) Scalar(d *hpf.Arg) (hpf.Value, error) {
	if d.Role == hpf.Supplied {
		if err := a.evaluate(d); err != nil {
			return hpf.Value{}, err
		}
	} else if a.values[d.Index].Absent {
		return hpf.Value{}, fmt.Errorf("it depends on %q, which %w", d.Name, errAbsent)
	}
	return a.scalars[d.Index].value(), nil
}

// Inquire is part of [hpf.Env].
func (a *Activation) Inquire(q *hpf.Inquiry) (n int, err error) {
	switch q.Name {
	case "RANK":
		return a.Team().Comm().Rank(), nil
	case "NRANKS":
		return a.Team().Comm().Size(), nil
	}
	d := q.Array
	if !d.IsTemplate() && a.values[d.Index].Absent {
		// An absent array has no elements, so its size can still be supplied.
		if q.Name == "STORED_SIZE" || q.Name == "LOCAL_LBOUND" {
			n = 1
		}
		return n, nil
	}
	if !a.isMapped(d) {
		shape, size, err := a.extents(d)
		if q.Axis >= 0 {
			size = shape[q.Axis]
		}
		if q.Name == "STORED_SIZE" {
			size = max(size, 1)
		}
		return size, err
	}
	if q.Name == "SIZE" {
		l, err := a.Layout(d)
		if err != nil {
			return 0, err
		} else if q.Axis < 0 {
			return l.Size(), nil
		} else if q.Axis >= l.Axes() {
			return 0, fmt.Errorf("it depends on %q, which is %v but must have %d axes", d.Name, l, len(d.Dims))
		}
		return l.Extent(q.Axis), nil
	}
	if q.Name == "STORED_SIZE" && d.HasWindow() {
		return max(a.arrays[d.Index].(windowSlot).found().windows.Box(a.Team().Comm().Rank())[q.Axis].Len(), 1), nil
	}
	part, err := a.part(d)
	if err != nil {
		return 0, err
	}
	return a.askPart(q, part)
}

// askPart answers an inquiry about one rank's part of a distributed array.
func (a *Activation) askPart(q *hpf.Inquiry, part layout.Part) (n int, err error) {
	switch {
	case q.Name == "STORED_SIZE":
		n = storedExtent(part, q.Axis)
	case q.Name == "LOCAL_LBOUND":
		n, _, err = a.bounds(part, q.Axis)
	case q.Name == "LOCAL_UBOUND":
		_, n, err = a.bounds(part, q.Axis)
	case q.Axis < 0:
		n = part.Size()
	default:
		n = part.Indices(q.Axis).Len()
	}
	return n, err
}

// bounds returns the first and last index that a part holds, counting from 1, unless there are gaps between them.
func (a *Activation) bounds(part layout.Part, axis int) (first, last int, err error) {
	if lo, hi, contiguous := part.Indices(axis).Bounds(); contiguous {
		return lo + 1, hi, nil
	}
	indices := "GLOBAL_INDICES"
	if a.decl.Positional {
		indices = "GlobalIndices"
	}
	return 0, 0, fmt.Errorf("under %v the indices held along that axis have gaps; use %s, or make the axis BLOCK", part.Layout(), indices)
}

// storedExtent returns the extent of an axis in memory, as a leading dimension.
func storedExtent(part layout.Part, axis int) int {
	shadow := part.Layout().Shadow(axis)
	return max(shadow.Low+part.Indices(axis).Len()+shadow.High, 1)
}

// appendIndices appends the indices, counting from first.
func appendIndices[T int32 | int64](list []T, held layout.Indices, first int) ([]T, error) {
	_, hi, _ := held.Bounds()
	for _, end := range [...]int{first, first + hi - 1} {
		if int(T(end)) != end {
			return list, call.CheckInteger(end)
		}
	}
	for _, global := range held.All() {
		list = append(list, T(global+first))
	}
	return list, nil
}
