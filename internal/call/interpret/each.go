package interpret

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// A loop is the state of a routine with EACH on one rank.
type loop struct {
	call.Loop
	a       *Activation
	pieces  []*piece    // the arguments on the EACH line
	values  []abi.Value // as the shim takes them
	native  abi.Loop
	refusal error // of the first call whose bounds are wrong
}

// A piece is an argument of which each call gets its own.
type piece struct {
	call.Operand
	declared *hpf.Arg // with the routine's own axes
	indices  []int
	shape    abi.Shape
	counter  []byte // the values of an index
	made     result
}

// A result is a new array that the caller does not have yet.
type result interface{ deliver(out unsafe.Pointer) }

// A pieceSlot is the slot of an array on the EACH line.
type pieceSlot interface {
	bindPiece(c *call.Call, arg *Arg, p *piece, to *abi.Value) error
}

func newLoop(a *Activation) *loop {
	each := a.decl.Each
	if each == nil {
		return nil
	}
	l := &loop{Loop: call.Loop{Indices: each.Indices}, a: a, values: make([]abi.Value, len(a.params)+1)}
	for _, d := range each.Declared.All() {
		if d.Each == nil {
			continue
		}
		p := &piece{declared: d, indices: abi.Indices(each.Declared, d)}
		p.Operand = call.Operand{Name: d.Name, Intent: call.Intent(d.Intent), Size: sizeOf(d), RowMajor: d.RowMajor}
		for _, s := range d.Each.Subscripts {
			p.Subscripts = append(p.Subscripts, s.Index)
		}
		if l.pieces = append(l.pieces, p); !d.Each.Counter {
			l.Operands = append(l.Operands, &p.Operand)
		}
	}
	return l
}

// writesPart reports whether the routine writes only some of an array, so that the rest must come in.
func writesPart(d *hpf.Arg) bool {
	return d.Each != nil && d.Intent == hpf.Out && slices.ContainsFunc(d.Each.Subscripts, func(s hpf.Subscript) bool { return s.Constant > 0 })
}

// bindPieces passes the arrays on the EACH line, in the mapping that moves least.
func (l *loop) bindPieces() error {
	a := l.a
	if !a.hasSameInputs() {
		if err := l.plan(); err != nil {
			return err
		}
	}
	for _, p := range l.pieces {
		if i := p.declared.Index; !p.declared.Each.Counter && !p.Absent {
			if err := a.arrays[i].(pieceSlot).bindPiece(&a.Call, &a.args[i], p, &a.values[i]); err != nil {
				return call.Blame(p.Name, err)
			}
		}
	}
	return nil
}

func (l *loop) plan() (err error) {
	a := l.a
	for _, p := range l.pieces {
		i := p.declared.Index
		switch p.Given, p.Absent = nil, a.values[i].Absent; {
		case p.Absent || p.declared.Each.Counter:
		case a.args[i].out != nil:
			p.Shape, err = l.ownShape(p)
		default:
			p.Given, err = a.Layout(a.params[i].Arg)
		}
		if err != nil {
			return call.Blame(p.Name, err)
		}
	}
	if err := l.Plan(a.Team().Comm().Size(), a.Team().Comm().Rank()); err != nil {
		return err
	}
	for _, p := range l.pieces {
		if p.declared.Each.Counter {
			err = l.count(p)
		} else if !p.Absent {
			err = l.checkShape(p)
		}
		if err != nil {
			return call.Blame(p.Name, err)
		}
	}
	return nil
}

// ownShape returns the shape of a new array, less the extents of its indices.
func (l *loop) ownShape(p *piece) ([]int, error) {
	shape := make([]int, len(p.declared.Each.Subscripts))
	for axis, s := range p.declared.Each.Subscripts {
		if s.Index >= 0 {
			continue
		}
		n, known, err := l.a.params[p.declared.Index].Dims[axis].Extent(l.a)
		if err == nil && !known {
			err = errors.New("nothing gives the extents of the result; pass an array for it, to the function whose name ends in Into, or with --shape")
		}
		if shape[axis] = n; err != nil {
			return nil, err
		}
	}
	return shape, nil
}

// checkShape compares the routine's own axes with the declaration.
func (l *loop) checkShape(p *piece) error {
	d := l.a.params[p.declared.Index].Arg
	for _, dim := range d.Each.Units {
		if n, _, err := dim.Extent(l.a); err != nil {
			return err
		} else if n != 1 {
			return fmt.Errorf("EACH gives each call one element along the axis that %v declares by %v, but that is %d; make it 1, as with SUPPLY", d.Pos, dim.Upper, n)
		}
	}
	for axis, s := range d.Each.Subscripts {
		if s.Constant > p.Shape[axis] {
			return fmt.Errorf("it has shape %s, but EACH takes %s%s; pass an array whose axis %d is longer", human.Shape(p.Shape), d.Name, l.a.decl.Each.Text(d.Each), axis+1)
		} else if s.Index >= 0 || p.declared.Allocatable {
			continue
		}
		if n, known, err := d.Dims[axis].Extent(l.a); err != nil {
			return err
		} else if known && n != p.Shape[axis] {
			return fmt.Errorf("it has shape %s, but %v declares its extent %d, counting from 1, by %v, which gives %d", human.Shape(p.Shape), d.Pos, axis+1, d.Dims[axis].Upper, n)
		}
	}
	return nil
}

// count lists the values that an index takes on this rank.
func (l *loop) count(p *piece) error {
	held := l.Cells.Indices(p.indices[0])
	if p.declared.Type == hpf.Int64 {
		values, err := appendIndices[int64](nil, held, 1)
		p.counter = raw.Cast[byte](values)
		return err
	}
	values, err := appendIndices[int32](nil, held, 1)
	p.counter = raw.Cast[byte](values)
	return err
}

func (s *array[T]) bindPiece(c *call.Call, arg *Arg, p *piece, to *abi.Value) error {
	if arg.out != nil {
		made, err := newResult[T](c.Team(), p.Declared)
		if err != nil {
			return err
		}
		arg.ref, p.made = unsafe.Pointer(made), madeResult[T]{made}
	}
	call.NoteUniform(c, (*dist.Array[T])(arg.ref), s.Intent)
	if err := s.Bind(c, (*dist.Array[T])(arg.ref), p.Declared); err != nil {
		return err
	}
	// With no shadows to step over, only the strides can change while the part stays the same.
	if s.Part != s.shapeOf {
		s.measure(p.Declared)
	}
	for k := range p.Subscripts {
		s.shape.Strides[k] = s.View.Stride(k)
	}
	if to.Shape = &s.shape; !s.isEmpty {
		to.Data = unsafe.Pointer(&s.View.Data()[s.View.Origin()])
	}
	return nil
}

func newResult[T storage.Element](t *team.Team, l *layout.Layout) (*dist.Array[T], error) {
	part := l.Part(t.Comm().Rank())
	if dist.Large[T](part) {
		if err := dist.CheckRoom[T](t, l, 0); err != nil {
			return nil, err
		}
	}
	memory, err := shm.Private(part.StoredSize() * raw.Size[T]())
	if err != nil {
		return nil, err
	}
	view, err := storage.WrapPart(raw.Cast[T](memory), part)
	return dist.Temporary(t, l, view), err
}

// A madeResult gets its number only once the call has succeeded, so that the ranks' numbers stay in step.
type madeResult[T storage.Element] struct{ array *dist.Array[T] }

func (m madeResult[T]) deliver(out unsafe.Pointer) {
	*(**dist.Array[T])(out) = dist.New(m.array.Team(), m.array.Layout(), m.array.View())
}

// finish hands over a function's results, and drops what the call held.
func (l *loop) finish(succeeded bool) {
	for _, p := range l.pieces {
		if p.made != nil && succeeded {
			p.made.deliver(l.a.args[p.declared.Index].out)
		}
		p.made = nil
	}
	clear(l.values)
}

// accept works out what the shim gets, and checks all the bounds that are the same for every call.
func (l *loop) accept() error {
	a := l.a
	copy(l.values, a.values)
	l.values[len(a.values)], l.Failed, l.refusal = l.native.AsValue(), -1, nil
	l.native = abi.Loop{Failed: -1, Overflow: -1}
	if l.Indices == nil {
		l.mergeAxes()
	} else {
		copy(l.native.Counts[:], l.Counts)
	}
	if l.Calls == 0 {
		l.native.Counts[0] = 0
	}
	for _, p := range l.pieces {
		v := &l.values[p.declared.Index]
		if l.Indices != nil && !p.Absent {
			l.cut(p, v)
		}
		v.Shape, v.Absent = &p.shape, p.Absent || p.declared.Dims == nil // no bound can use it yet
	}
	err := a.native.Accepts(l.values)
	for _, p := range l.pieces {
		l.values[p.declared.Index].Absent = p.Absent
	}
	if err == nil && !a.Team().Checking() {
		a.native.Inline()
	}
	return err
}

// cut puts the routine's own axes first, and then the indices.
func (l *loop) cut(p *piece, v *abi.Value) {
	c, whole := p.declared.Each, v.Shape
	if c.Counter {
		v.Data, p.shape.Extents[0], p.shape.Strides[0] = unsafe.Pointer(unsafe.SliceData(p.counter)), len(p.counter)/p.Size, 1
		return
	}
	for k, axis := range c.Own {
		if p.shape.Extents[k], p.shape.Strides[k] = 1, 1; axis != hpf.Unit {
			p.shape.Extents[k], p.shape.Strides[k] = p.Shape[axis], whole.Strides[axis]
		}
	}
	for axis, s := range c.Subscripts {
		if s.Index >= 0 {
			k := len(c.Own) + slices.Index(p.indices, s.Index)
			p.shape.Extents[k], p.shape.Strides[k] = whole.Extents[axis], whole.Strides[axis]
		} else if s.Constant > 0 && v.Data != nil {
			v.Data = unsafe.Add(v.Data, (s.Constant-1)*whole.Strides[axis]*p.Size)
		}
	}
}

// mergeAxes gives an elemental loop the longest runs that all its arrays allow.
func (l *loop) mergeAxes() {
	strideOf := func(p *piece, axis int) int {
		if p.Absent || len(p.Subscripts) == 0 {
			return 0
		}
		return l.values[p.declared.Index].Shape.Strides[axis]
	}
	// The order of the calls shows only in which failure is the first, and in the checking mode's messages.
	reversed := false
	if i := slices.IndexFunc(l.pieces, func(p *piece) bool { return !p.Absent && len(p.Subscripts) > 1 }); i >= 0 {
		reversed = l.pieces[i].Declared.Order() == layout.RowMajor && l.a.statuses == nil && !l.a.Team().Checking()
	}
	counts, last := &l.native.Counts, -1
	for axis := range l.Counts {
		if reversed {
			axis = len(l.Counts) - 1 - axis
		}
		switch n := l.Counts[axis]; {
		case n == 1:
		case last >= 0 && !slices.ContainsFunc(l.pieces, func(p *piece) bool { return strideOf(p, axis) != p.shape.Strides[last]*counts[last] }):
			counts[last] *= n
		default:
			last++
			counts[last] = n
			for _, p := range l.pieces {
				p.shape.Strides[last] = strideOf(p, axis)
			}
		}
	}
	for k := last + 1; k < len(counts); k++ {
		counts[k] = 1
	}
	for _, p := range l.pieces {
		if p.shape.Extents = *counts; len(p.Subscripts) == 0 {
			p.shape.Extents = [...]int{1, 1, 1, 1, 1, 1, 1}
		}
	}
}

// checkBounds follows the arrival of the arrays, and checks the bounds that differ from call to call. Collective.
func (l *loop) checkBounds() error {
	var varying []*piece
	for _, p := range l.pieces {
		if l.Indices != nil && !p.Absent && p.declared.Dims == nil && l.a.native.BoundsUse(p.declared) {
			varying = append(varying, p)
		}
	}
	if varying == nil {
		return nil
	}
	values, cell := slices.Clone(l.values), make([]int, len(l.Counts))
	for position := range l.Calls {
		for _, p := range varying {
			offset := 0
			for k, index := range p.indices {
				offset += cell[index] * p.shape.Strides[k]
			}
			values[p.declared.Index].Data = unsafe.Add(l.values[p.declared.Index].Data, offset*p.Size)
		}
		if l.refusal = l.a.native.Accepts(values); l.refusal != nil {
			l.Failed = position
			return l.a.Team().Share(call.ErrCell)
		}
		l.Next(cell)
	}
	return l.a.Team().Share(nil)
}

// run makes this rank's calls.
func (l *loop) run(guard abi.Guard) error {
	if err := l.a.native.Call(l.values, guard); err != nil {
		return err
	}
	if l.Failed = l.native.Failed; l.Failed >= 0 {
		return call.ErrCell
	} else if i := l.native.Overflow; i >= 0 {
		return call.Blame(l.a.params[i].Name, errors.New("its sum does not fit in a 32-bit INTEGER; put it on the EACH line in place of REDUCE, and sum that array"))
	}
	return nil
}

// fetchFailure gives all ranks the error of the first call that failed. Collective.
func (l *loop) fetchFailure(t *team.Team) error {
	a := l.a
	index, rank, err := l.LowestFailure(t)
	if err != nil {
		return err
	}
	outcome, message := []int{l.native.Failed, l.native.Argument, l.native.Value}, new(abi.Block)
	if status := a.params[l.native.Argument].Status; l.native.Failed >= 0 && status != nil && status.Message != nil {
		message = a.values[status.Message.Index].Block
	}
	err = t.Do("fetching the status", 0, nil, nil, func() error {
		return errors.Join(mpi.Bcast(t.Comm(), outcome, rank), call.Broadcast(t.Comm(), message, rank))
	})
	ran, d, value, where := outcome[0] >= 0, a.params[outcome[1]], outcome[2], l.Where(index, 1)
	switch {
	case err != nil:
		return err
	case !ran:
		return fmt.Errorf("%s: %w", where, call.ErrorOf(t, rank, l.refusal))
	case d.Status != nil:
		status := &StatusError{Rank: rank, Value: value, Message: trimmed(message.Bytes), Where: where}
		copy(status.Index[:], index)
		return call.Blame(d.Name, status)
	}
	return call.Blame(d.Name, fmt.Errorf("%s, the result has %s, and not the shape of a piece of its array, which is %s; "+
		"pass an array that suits every call's, to the function whose name ends in Into, or with --shape",
		where, human.Count(value, "element", "elements"), human.Shape(l.pieces[len(l.pieces)-1].Shape)))
}

// element returns the function that names a position in the checking mode's dense copy of an argument's pieces.
func (l *loop) element(d *hpf.Arg) func(position int) string {
	p := l.pieces[slices.IndexFunc(l.pieces, func(p *piece) bool { return p.declared.Index == d.Index })]
	own, size := p.shape.Extents[:len(p.declared.Dims)], 1
	for _, n := range own {
		size *= max(n, 1)
	}
	return func(position int) string {
		// A position outside the copy belongs to the first or the last piece.
		cells := 1
		for _, n := range p.shape.Extents[len(own):][:len(p.indices)] {
			cells *= max(n, 1)
		}
		cell := min(max(position/size, 0), cells-1)
		name := p.Name
		if position -= cell * size; len(own) > 0 {
			name = l.a.Elements(p.Name, own...)(position)
		}
		var where []string
		for index := range l.Counts {
			if held := l.Cells.Indices(index); held.Len() > 0 && slices.Contains(p.Subscripts, index) {
				where, cell = append(where, strconv.Itoa(held.Global(cell%held.Len())+1)), cell/held.Len()
				if l.Indices != nil {
					where[len(where)-1] = l.Indices[index] + " = " + where[len(where)-1]
				}
			}
		}
		if l.Indices == nil && where != nil {
			return name + "(" + strings.Join(where, ",") + ")"
		} else if where != nil {
			return name + ", for " + strings.Join(where, ", ")
		}
		return name
	}
}
