package extrinsic

import (
	"errors"
	"fmt"
	"go/token"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/runtime"
)

// Each declares a procedure that runs once for each column, line or cell, on the rank that
// holds it. Its parameters from [Piece] say which elements each run gets:
//
//	temp  := extrinsic.Piece[float64]("t", extrinsic.InOut, ":", "j")
//	depth := extrinsic.Piece[int32]("depth", extrinsic.In, "j")
//	adjust := extrinsic.Each("adjust", func(f *serial.Frame) error {
//		mix(temp.Slice(f)[:depth.Get(f)])
//		return nil
//	}, temp, depth)
//
// Other parameters are the same for every run, so they must be inputs, or arrays that
// [Accumulate]. Declare those arrays layout.Replicated, and get them with [ArrayParam.Serial].
//
// If runs fail, the others still take place, and the call returns the error of the one
// with the lowest indices, in an [*EachError].
//
// Not collective.
func Each(name string, body func(*serial.Frame) error, params ...Param) *Procedure {
	if body == nil {
		return &Procedure{name: name, model: call.Local, mistake: errNilBody}
	}
	p := &Procedure{name: name, model: call.Local, each: new(eachDeclaration)}
	p.body = func(f *team.Frame) error { return f.Call().(*activation).each.run((*serial.Frame)(f), body) }
	if declare(p, params); p.mistake == nil {
		p.mistake = p.each.declare(p.params)
	}
	return p
}

// An EachError is the failure of one run of a procedure from [Each]: of those that failed, the first in
// column-major order of the indices. All ranks get it, inside an [Error].
type EachError struct {
	Index []int // in the order in which the parameters first name the indices
	Err   error // a runtime.RankError, unless the team has one rank
	where string
}

// Error names the indices and the cause.
func (e *EachError) Error() string { return fmt.Sprintf("%s: %v", e.where, e.Err) }

// Unwrap returns the cause.
func (e *EachError) Unwrap() error { return e.Err }

// Uniform returns an array with no axes that holds a value, which must be the same on all ranks. As
// an input of an elemental procedure, it stands for that value in every element.
//
// Not collective.
func Uniform[T runtime.Element](t *runtime.Team, value T) *runtime.Array[T] {
	if t == nil {
		return nil
	}
	return (*runtime.Array[T])(call.Uniform((*team.Team)(t), value))
}

// A PieceParam is an array parameter of which each run of a procedure from [Each] gets a
// piece. None of its methods is collective.
type PieceParam[T runtime.Element] struct {
	declaration
	subscripts []string
}

// Piece declares such a parameter, with a subscript for each axis of the caller's array: ":" for an
// axis that each run gets whole, or else the name of an index. An input may lack some of the indices.
//
// If no parameter has subscripts, the procedure is elemental. It takes arrays of any one shape,
// or [Uniform] inputs, and runs once for each element.
//
// Not collective.
func Piece[T runtime.Element](name string, intent Intent, subscripts ...string) *PieceParam[T] {
	return &PieceParam[T]{declaration{name: name, intent: intent}, slices.Clone(subscripts)}
}

// Is passes a for the parameter, in any mapping.
func (p *PieceParam[T]) Is(a *runtime.Array[T]) Arg {
	return Arg{param: p.declared(), ref: unsafe.Pointer(a)}
}

// Slice returns this run's piece, in column-major order. It is valid until the body returns.
func (p *PieceParam[T]) Slice(f *serial.Frame) []T { return p.in(f).piece }

// Extent returns the extent of one of the piece's axes, counting only those with the subscript ":".
func (p *PieceParam[T]) Extent(f *serial.Frame, axis int) int { return p.in(f).own[axis].extent }

// Get returns this run's element, for a parameter with no ":".
func (p *PieceParam[T]) Get(f *serial.Frame) T { return *p.element(f) }

// Set changes this run's element. It panics for an [In] parameter.
func (p *PieceParam[T]) Set(f *serial.Frame, value T) {
	if p.intent == In {
		panic(fmt.Sprintf("extrinsic: %s sets %q, whose intent is In", f.Procedure(), p.name))
	}
	*p.element(f) = value
}

// Index returns this run's global index along an axis of the caller's array, or 0 if its subscript is ":".
func (p *PieceParam[T]) Index(f *serial.Frame, axis int) int {
	s := p.in(f)
	if index := s.Subscripts[axis]; index != call.Whole {
		return s.loop.Cells.Indices(index).Global(s.loop.cell[index])
	}
	return 0
}

func (p *PieceParam[T]) element(f *serial.Frame) *T {
	s := p.in(f)
	if len(s.own) > 0 {
		panic(fmt.Sprintf(`extrinsic: %q has the subscript ":", so it is not one element; use Slice`, p.name))
	}
	return &s.piece[0]
}

func (p *PieceParam[T]) in(f *serial.Frame) *pieceSlot[T] {
	return slotIn(f, p.declared()).(*pieceSlot[T])
}

var errNotEach = errors.New("only a procedure from Each can have a Piece; declare it with Array")

func (p *PieceParam[T]) suits(proc *Procedure) error {
	if proc.each == nil {
		return errNotEach
	}
	if p.intent == Accumulate {
		return errors.New("each run has its own piece, so there is nothing to add up; declare it InOut")
	}
	return nil
}

// A Piece never reaches native code, since suits refuses that.
func (p *PieceParam[T]) describe(*activation, []interpret.Param, int) error { return errNotEach }
func (p *PieceParam[T]) pass(*interpret.Arg, *Arg)                          {}

func (p *PieceParam[T]) cut() []string { return p.subscripts }

func (p *PieceParam[T]) newSlot() slot {
	s := &pieceSlot[T]{Operand: call.Operand{Name: p.name, Intent: call.Intent(p.intent), Size: raw.Size[T]()}}
	// A copy of each piece stands for a copy of the array.
	if s.spoiled = p.intent == InCopy; s.spoiled {
		s.Intent = call.In
	}
	s.array = call.Array[T]{Name: p.name, Intent: s.Intent}
	return s
}

// An eachDeclaration is the indices of a procedure from Each.
type eachDeclaration struct {
	indices    []string
	subscripts map[*declaration][]int
}

func (e *eachDeclaration) declare(params []Param) error {
	e.subscripts = map[*declaration][]int{}
	for _, param := range params {
		d := param.declared()
		var err error
		if piece, ok := param.(interface{ cut() []string }); ok {
			e.subscripts[d], err = e.number(piece.cut())
		} else if d.intent != In && d.intent != Accumulate {
			err = errors.New("every run would write it; declare it with Piece, or as a replicated array with the intent Accumulate")
		} else if array, ok := param.(interface{ isReplicated() bool }); ok && !array.isReplicated() {
			err = errors.New("every run gets all of it; declare it layout.Replicated, or with Piece")
		}
		if err != nil {
			return d.blame(err)
		}
	}
	if len(e.subscripts) == 0 {
		return errors.New("it has no Piece, so there is nothing to run for each of; declare one")
	}
	for _, param := range params {
		d := param.declared()
		subscripts, isPiece := e.subscripts[d]
		if e.indices == nil && len(subscripts) > 0 {
			return d.blame(errors.New(`no parameter has an index; write a name such as "j" in place of a ":"`))
		}
		for index, name := range e.indices {
			if isPiece && d.intent.written() && !slices.Contains(subscripts, index) {
				return d.blame(fmt.Errorf("the runs for all values of %q would write the same elements; give it that index too", name))
			}
		}
	}
	return nil
}

func (p *ArrayParam[T]) isReplicated() bool {
	plain := p.mapping.Ordered(layout.ColumnMajor)
	return plain.String() == layout.Replicated.String()
}

func (e *eachDeclaration) number(names []string) (subscripts []int, err error) {
	for k, name := range names {
		index := slices.Index(e.indices, name)
		switch {
		case name == ":":
			index = call.Whole
		case !token.IsIdentifier(name):
			return nil, fmt.Errorf(`%q is not a subscript; give each axis its own string, ":" or a name such as "j"`, name)
		case slices.Contains(names[:k], name):
			return nil, fmt.Errorf("it has the index %q twice; copy the diagonal to a vector, and pass that", name)
		case index < 0:
			index, e.indices = len(e.indices), append(e.indices, name)
		}
		subscripts = append(subscripts, index)
	}
	return subscripts, nil
}

// An eachLoop is the state of a procedure from Each on one rank.
type eachLoop struct {
	call.Loop
	pieces     []piece
	positions  []int // of the pieces among the parameters
	plannedFor agree.Hash
	cell       []int // the local indices of this run
	failure    error // of the first run that failed
}

// A piece is a pieceSlot of any type.
type piece interface {
	// attach returns the operand, for a new loop.
	attach(l *eachLoop, subscripts []int) *call.Operand
	given(t *team.Team, arg Arg) error
	// start precedes the first run, and open and close surround each.
	start()
	open()
	close()
}

func (e *eachDeclaration) newLoop(a *activation) *eachLoop {
	l := &eachLoop{Loop: call.Loop{Indices: e.indices}}
	for i, s := range a.slots {
		if p, ok := s.(piece); ok {
			l.pieces, l.positions = append(l.pieces, p), append(l.positions, i)
			l.Operands = append(l.Operands, p.attach(l, slices.Clone(e.subscripts[a.proc.params[i].declared()])))
		}
	}
	return l
}

// plan precedes the binding of the arguments.
func (l *eachLoop) plan(a *activation) error {
	comm := a.Team().Comm()
	inputs := agree.Hash(comm.Size()).Int(comm.Rank())
	for k, p := range l.pieces {
		if err := p.given(a.Team(), a.args[l.positions[k]]); err != nil {
			return call.Blame(l.Operands[k].Name, err)
		}
		inputs = inputs.Layout(l.Operands[k].Given)
	}
	if l.Failed, l.failure = -1, nil; inputs == l.plannedFor {
		return nil
	}
	l.plannedFor = 0
	if err := l.Plan(comm.Size(), comm.Rank()); err != nil {
		return err
	}
	l.plannedFor, l.cell = inputs, make([]int, len(l.Counts))
	return nil
}

func (l *eachLoop) run(f *serial.Frame, body func(*serial.Frame) error) error {
	name, once := f.Procedure(), func() error { return body(f) }
	clear(l.cell)
	for _, p := range l.pieces {
		p.start()
	}
	for position := range l.Calls {
		for _, p := range l.pieces {
			p.open()
		}
		if err := fault.Protect(name, once); err != nil && l.failure == nil {
			l.Failed, l.failure = position, err
		}
		for _, p := range l.pieces {
			p.close()
		}
		l.Next(l.cell)
	}
	if l.failure != nil {
		return fmt.Errorf("%w: %w", call.ErrCell, l.failure)
	}
	return nil
}

// explain turns the error of a call into that of its first run that failed. Collective.
func (l *eachLoop) explain(t *team.Team, err error) error {
	if l == nil || !errors.Is(err, call.ErrCell) {
		return err
	}
	index, rank, err := l.LowestFailure(t)
	if err != nil {
		return err
	}
	return &EachError{index, call.ErrorOf(t, rank, l.failure), l.Where(index, 0)}
}

type pieceSlot[T runtime.Element] struct {
	call.Operand
	array   call.Array[T]
	loop    *eachLoop
	spoiled bool

	data   []T
	own    []pieceAxis
	steps  [layout.MaxAxes]int // by index
	copied bool                // each piece goes through the buffer
	buffer []T
	size   int // of a piece
	origin int // of this run's piece in data
	piece  []T
}

type pieceAxis struct{ extent, stride int }

func (s *pieceSlot[T]) attach(l *eachLoop, subscripts []int) *call.Operand {
	s.loop, s.Subscripts = l, subscripts
	return &s.Operand
}

func (s *pieceSlot[T]) given(t *team.Team, arg Arg) error {
	array := (*dist.Array[T])(arg.ref)
	if err := array.Usable(t); err != nil {
		return err
	}
	s.Given = array.Layout()
	return nil
}

func (s *pieceSlot[T]) bind(a *activation, arg Arg) error {
	s.array.Strided = !a.Team().Checking() // whose guarded copies are dense
	call.NoteUniform(&a.Call, (*dist.Array[T])(arg.ref), s.Intent)
	return s.array.Bind(&a.Call, (*dist.Array[T])(arg.ref), s.Declared)
}

func (s *pieceSlot[T]) deliver(Arg) { s.data, s.piece = nil, nil }

func (s *pieceSlot[T]) start() {
	view, size := &s.array.View, 1
	s.data, s.own, s.steps, s.copied = view.Data(), s.own[:0], [layout.MaxAxes]int{}, s.spoiled
	for axis, index := range s.Subscripts {
		if index != call.Whole {
			s.steps[index] = view.Stride(axis)
			continue
		}
		own := pieceAxis{s.Shape[axis], view.Stride(axis)}
		s.own, s.copied = append(s.own, own), s.copied || own.extent > 1 && own.stride != size
		size *= own.extent
	}
	if s.piece = nil; s.copied {
		s.buffer = slices.Grow(s.buffer[:0], size)
	}
	s.size = size
}

func (s *pieceSlot[T]) open() {
	if s.size == 0 {
		return
	}
	s.origin = s.array.View.Origin()
	for index, i := range s.loop.cell {
		s.origin += i * s.steps[index]
	}
	if !s.copied {
		s.piece = s.data[s.origin:][:s.size:s.size]
		return
	}
	s.piece = s.buffer[:s.size:s.size]
	s.copy(s.piece, s.origin, len(s.own)-1, false)
}

func (s *pieceSlot[T]) close() {
	if s.copied && s.size > 0 && s.Intent.Written() {
		s.copy(s.piece, s.origin, len(s.own)-1, true)
	}
}

// copy moves the elements along the axes up to last between a dense piece and the array.
func (s *pieceSlot[T]) copy(dense []T, origin, last int, back bool) {
	axis := pieceAxis{extent: 1}
	if last >= 0 {
		axis = s.own[last]
	}
	for i, n := 0, len(dense)/axis.extent; i < axis.extent; i++ {
		switch at := origin + i*axis.stride; {
		case last > 0:
			s.copy(dense[i*n:][:n], at, last-1, back)
		case back:
			s.data[at] = dense[i]
		default:
			dense[i] = s.data[at]
		}
	}
}
