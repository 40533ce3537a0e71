package filecall

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

type scalar = call.Value

// An Outcome is what a call gave.
type Outcome struct {
	Scalars []Output
	Result  *Output
	Arrays  []Written
}

// A Written array is an output, and the file that it went to, if any.
type Written struct {
	Name  string `json:"name"`
	Shape []int  `json:"shape"`
	File  string `json:"file,omitempty"`
}

// An operand is an argument that is ready to pass. After the call, collect adds
// it to the outcome.
type operand struct {
	arg     interpret.Arg
	collect func(*Outcome) error
}

// Run loads the arrays, calls the routine and saves the outputs. Collective.
func (q *Request) Run(t *runtime.Team, library *abi.Library) (o Outcome, err error) {
	// A mistake in the code should show before large files are read.
	if err := t.Agree(library.Routine(q.declared()).Load()); err != nil {
		return o, err
	}
	if err := q.setData(t, library); err != nil {
		return o, err
	}
	shapes := &shapes{Request: q, team: t, library: library, known: map[*hpf.Arg][]int{}}
	operands, args := make([]operand, len(q.items)), make([]interpret.Arg, len(q.items))
	for i, it := range q.items {
		if it.present() {
			if operands[i], err = shapes.prepare(it); err != nil {
				return o, call.Blame(it.Name, err)
			}
			args[i] = operands[i].arg
		}
	}
	if err := interpret.New(library, q.declared()).Call((*team.Team)(t), args...); err != nil {
		return o, err
	}
	for i, it := range q.items {
		if it.present() && it.Intent != hpf.In {
			if err := operands[i].collect(&o); err != nil {
				return o, err
			}
		}
	}
	err = q.getData(t, library, &o)
	return o, err
}

func (s *shapes) prepare(it *item) (operand, error) {
	if abi.InBlock(it.Arg) && (it.Type == hpf.Character || it.Derived != nil) {
		return s.blockOperand(it)
	}
	switch it.Type {
	case hpf.Byte:
		return typed[uint8](s, it)
	case hpf.Character:
		return operand{arg: interpret.String(*it.text)}, nil
	case hpf.Int32:
		if it.Dims == nil {
			return scalarOperand[int](it), nil
		}
		return typed[int32](s, it)
	case hpf.Int64:
		return typed[int64](s, it)
	case hpf.Real32:
		return typed[float32](s, it)
	case hpf.Real64:
		return typed[float64](s, it)
	case hpf.Complex64:
		return typed[complex64](s, it)
	case hpf.Complex128:
		return typed[complex128](s, it)
	}
	return typed[bool](s, it)
}

// values returns what was written for the argument, which Input has checked.
func (it *item) values() (values []hpf.Value) {
	if it.text != nil {
		values, _ = parseList(it.Type, *it.text, it.Dims != nil)
	}
	return values
}

func (it *item) fromFile() bool {
	return it.Dims != nil && !it.IsList() && it.text != nil && isFile(*it.text)
}

func scalarOperand[T scalar](it *item) operand {
	var x T
	if it.text != nil {
		x = interpret.As[T](it.values()[0])
	}
	return operand{interpret.Variable(&x), func(o *Outcome) error {
		o.add(it, output(it.Name, reflect.ValueOf(x)))
		return nil
	}}
}

func typed[T runtime.Element](s *shapes, it *item) (operand, error) {
	if it.Dims == nil {
		return scalarOperand[T](it), nil
	}
	if (it.IsMade() || it.IsDynamic()) && it.text == nil && (it.Each == nil || it.shape == nil) {
		return madeOperand[T](it, nil), nil
	}
	shape, err := s.of(it.Arg)
	if err != nil {
		return operand{}, err
	}
	var m layout.Mapping
	switch formats := make([]layout.Format, len(shape)); {
	case it.mapping != nil:
		m = *it.mapping
	case it.Each != nil:
		m = s.pieceMapping(it, shape)
	default:
		formats[0] = layout.Block
		m = layout.Dist(formats...)
	}
	a, err := load[T](s.team, it, m, shape)
	if it.IsMade() && it.Each == nil {
		return madeOperand(it, a), err
	}
	return operand{interpret.Array((*dist.Array[T])(a)), func(o *Outcome) error {
		if len(shape) == 0 {
			return addElement(o, it, a)
		}
		return o.save(it, shape, func() error { return arrayio.Write(it.out, a) })
	}}, err
}

func (o *Outcome) add(it *item, out Output) {
	if it.IsResult {
		o.Result = &out
	} else {
		o.Scalars = append(o.Scalars, out)
	}
}

func (o *Outcome) save(it *item, shape []int, write func() error) error {
	if o.Arrays = append(o.Arrays, Written{it.Name, shape, it.out}); it.out == "" {
		return nil
	}
	return write()
}

func load[T runtime.Element](t *runtime.Team, it *item, m layout.Mapping, shape []int) (*runtime.Array[T], error) {
	if it.text == nil {
		return runtime.NewArray[T](t, m, shape...)
	}
	if it.fromFile() {
		a, err := arrayio.Read[T](t, m, *it.text)
		if err != nil || a.Layout().Axes() == len(shape) {
			return a, err
		}
		// A column or a row, under a mapping that fits any shape, is wanted as a vector.
		ranges := []layout.Range{layout.All, layout.At(0)}
		if a.Shape()[1] != 1 {
			slices.Reverse(ranges)
		}
		return a.Section(ranges...)
	}
	values := it.values()
	if len(values) != 1 && len(shape) > 1 {
		return nil, fmt.Errorf("a list of values makes a vector, not an array of shape %s; give one for all elements, or a file", human.Shape(shape))
	} else if len(values) != 1 && (len(shape) != 1 || shape[0] != len(values)) {
		return nil, fmt.Errorf("%d values do not make an array of shape %s; give one for all elements, or a file", len(values), human.Shape(shape))
	}
	return global.FromFunc(t, m, shape, func(i []int) T {
		if len(values) == 1 {
			return interpret.As[T](values[0])
		}
		return interpret.As[T](values[i[0]])
	})
}

// shapes works out the arrays' shapes before any exists. It is an [hpf.Env].
type shapes struct {
	*Request
	team    *runtime.Team
	library *abi.Library
	known   map[*hpf.Arg][]int // nil while one is being worked out
}

var errNoShape = errors.New("its shape cannot be worked out")

func (s *shapes) item(d *hpf.Arg) *item {
	return s.items[slices.IndexFunc(s.items, func(it *item) bool { return it.Arg == d })]
}

func (s *shapes) of(d *hpf.Arg) (shape []int, err error) {
	shape, seen := s.known[d]
	if !seen {
		s.known[d] = nil
		shape, err = s.find(s.item(d))
		s.known[d] = shape
	}
	if shape == nil && err == nil {
		err = fmt.Errorf("%w; give it with --shape %s=ROWSxCOLUMNS, or as one number for a vector", errNoShape, d.Name)
	}
	return shape, err
}

func (s *shapes) find(it *item) ([]int, error) {
	if it.Each != nil {
		return s.pieceShape(it)
	} else if it.fromFile() {
		return s.stat(it)
	}
	if it.shape != nil {
		return it.shape, nil
	} else if it.assignments != nil && len(it.Dims) == 1 {
		list, err := it.records(func(reflect.Value) error { return nil })
		return []int{list.Len()}, err
	}
	shape := make([]int, len(it.Dims))
	if !it.present() {
		return shape, nil
	}
	for k, dim := range it.Dims {
		if it.IsList() && k == len(shape)-1 {
			dim = it.LastDim
		}
		n, known, err := dim.Extent(s)
		if (!known || errors.Is(err, errNoShape)) && it.text != nil && len(shape) == 1 {
			return []int{len(it.values())}, nil
		}
		if shape[k] = n; err != nil || !known {
			return nil, err
		}
	}
	return shape, nil
}

func (s *shapes) stat(it *item) ([]int, error) {
	info, err := arrayio.Stat(s.team, *it.text)
	if err != nil {
		return nil, err
	}
	shape := info.Shape
	if len(it.Dims) == 1 && len(shape) == 2 && slices.Contains(shape, 1) && (!it.Elementwise() || len(it.shape) == 1) {
		shape = []int{shape[0] * shape[1]}
	}
	switch {
	case len(shape) != len(it.Dims) && !it.Elementwise():
		return nil, fmt.Errorf("%s has shape %s, but %v declares %s", *it.text, human.Shape(shape), it.Pos, human.Count(len(it.Dims), "axis", "axes"))
	case it.shape != nil && !slices.Equal(it.shape, shape):
		return nil, fmt.Errorf("%s has shape %s, but --shape says %s", *it.text, human.Shape(shape), human.Shape(it.shape))
	}
	return shape, nil
}

// Scalar is part of [hpf.Env].
func (s *shapes) Scalar(d *hpf.Arg) (hpf.Value, error) {
	if d.Role == hpf.Supplied {
		return hpf.Eval(d.Supply, s)
	}
	if values := s.item(d).values(); values != nil {
		return values[0], nil
	}
	return hpf.Value{}, fmt.Errorf("its shape depends on %q; give that with --arg", d.Name)
}

// Inquire is part of [hpf.Env]. A global shape can ask only SIZE and NRANKS.
func (s *shapes) Inquire(q *hpf.Inquiry) (int, error) {
	if q.Array == nil {
		return s.team.Size(), nil
	}
	shape, err := s.of(q.Array)
	size := 1
	for k, n := range shape {
		if q.Axis < 0 || q.Axis == k {
			size *= n
		}
	}
	return size, err
}
