package filecall

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// asItem returns an argument of the routine that the caller sees. The array for a function's results is its result.
func asItem(r *hpf.Routine, d *hpf.Arg) *item {
	if r.Each.IsNew(d) {
		result := *d
		result.IsResult = true
		return &item{Arg: &result}
	}
	return &item{Arg: d}
}

// declared returns the routine as the interface file has it.
func (q *Request) declared() *hpf.Routine {
	if q.routine.Each != nil {
		return q.routine.Each.Declared
	}
	return q.routine
}

// statedShape returns the shape that the user has given an array on the EACH line, or nil.
func (s *shapes) statedShape(it *item) ([]int, error) {
	switch {
	case it.Each == nil:
	case it.fromFile() && it.Elementwise() && it.shape == nil:
		info, err := arrayio.Stat(s.team, *it.text)
		if shape := info.Shape; len(shape) == 2 && slices.Contains(shape, 1) && !strings.EqualFold(filepath.Ext(*it.text), ".npy") {
			return []int{shape[0] * shape[1]}, err // Matrix Market has no vectors
		}
		return append([]int{}, info.Shape...), err
	case it.fromFile():
		return s.stat(it)
	case it.shape != nil:
		return it.shape, nil
	case len(it.Dims) == 1 && len(it.values()) > 1:
		return []int{len(it.values())}, nil
	}
	return nil, nil
}

// pieceShape returns the shape of an array on the EACH line, whose indices have the extents that they have in the others.
func (s *shapes) pieceShape(it *item) ([]int, error) {
	if shape, err := s.statedShape(it); shape != nil || err != nil {
		return shape, err
	} else if it.Elementwise() {
		return s.elementalShape(it)
	}
	shape := make([]int, len(it.Dims))
	for axis, subscript := range it.Each.Subscripts {
		n, known, err := subscript.Constant, subscript.Constant > 0 || !it.present(), error(nil)
		if subscript.Index >= 0 {
			n, known, err = s.indexExtent(subscript.Index)
		} else if !known {
			n, known, err = it.Dims[axis].Extent(s)
		}
		if shape[axis] = n; err != nil || !known {
			return nil, err
		}
	}
	return shape, nil
}

// indexExtent is 1 if only single values have the index.
func (s *shapes) indexExtent(index int) (n int, known bool, err error) {
	for _, it := range s.items {
		shape, err := s.statedShape(it)
		if err != nil {
			return 0, false, err
		}
		for axis := range shape {
			if it.Each.Subscripts[axis].Index == index {
				return shape[axis], true, nil
			}
		}
		if it.Each != nil && it.Each.Uses(index) && it.text != nil && len(it.Dims) == 1 {
			n, known = 1, true
		}
	}
	return n, known, nil
}

// elementalShape gives a single value no axes, unless it is written or is to be saved.
func (s *shapes) elementalShape(it *item) ([]int, error) {
	common := []int{}
	for _, other := range s.items {
		shape, err := s.statedShape(other)
		if err != nil {
			return nil, err
		} else if len(shape) > 0 && it.Intent == hpf.In {
			return []int{}, nil
		} else if len(shape) > 0 {
			return shape, nil
		} else if other.out != "" {
			common = []int{1}
		}
	}
	return common, nil
}

// pieceMapping deals out the longest index, so that the arrays on the EACH line need not move.
func (s *shapes) pieceMapping(it *item, shape []int) layout.Mapping {
	axis := -1
	if it.Elementwise() && len(shape) > 0 {
		axis = slices.Index(shape, slices.Max(shape))
	}
	longest := -1
	for index := range s.routine.Each.Indices {
		if n, _, _ := s.indexExtent(index); n >= longest { // an error has been met already
			longest, axis = n, slices.IndexFunc(it.Each.Subscripts, func(s hpf.Subscript) bool { return s.Index == index })
		}
	}
	if axis < 0 {
		return layout.Replicated
	}
	formats := make([]layout.Format, len(shape))
	formats[axis] = layout.Block
	return layout.Dist(formats...)
}

// addElement reports an array with no axes as a scalar. Collective.
func addElement[T runtime.Element](o *Outcome, it *item, a *runtime.Array[T]) error {
	copied, err := runtime.NewArray[T](a.Team(), layout.Replicated)
	if err == nil {
		err = global.Copy(copied, a)
		o.add(it, output(it.Name, reflect.ValueOf(copied.Local().At())))
	}
	return err
}
