package main

import (
	"maps"
	"reflect"
	"slices"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/partition/spmd/spmdtest"
	"github.com/trine-hpc/trine/runtime"
)

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// shaped is slices that can also be passed as a distributed array.
type shaped struct {
	slices any
	shape  []int
}

var seed uint64

func random[S any](limit int, shape ...int) shaped {
	seed++
	return shaped{spmdtest.Random[S](seed, limit, shape...), shape}
}

func vector(n int) shaped           { return random[[]float64](0, n) }
func matrix(n, m int) shaped        { return random[[][]float64](0, n, m) }
func cube(n, m, k int) shaped       { return random[[][][]float64](0, n, m, k) }
func image(n, m int) shaped         { return random[[][]float32](0, n, m) }
func indices(n, limit int) shaped   { return random[[]int](limit, n) }
func table(n, m, limit int) shaped  { return random[[][]int](limit, n, m) }
func rowsOf(a shaped) [][]float64   { return a.slices.([][]float64) }
func elementsOf(a shaped) []float64 { return a.slices.([]float64) }

// flat is one slice that holds an array of a shape.
func flat(shape ...int) shaped {
	n := 1
	for _, extent := range shape {
		n *= extent
	}
	return shaped{vector(n).slices, shape}
}

// dominant is a matrix that can be factored without pivoting.
func dominant(n int) shaped {
	a := matrix(n, n)
	for i, row := range rowsOf(a) {
		row[i] += float64(2 * n)
	}
	return a
}

// values returns the same arguments at each call, and the shapes of those that have one.
func (k kernel) values(size [3]int) (values []reflect.Value, shapes [][]int) {
	seed = 0
	resetGlobals()
	for i, arg := range k.arguments(size[0], size[1], size[2]) {
		s, ok := arg.(shaped)
		if ok {
			arg = s.slices
		}
		values, shapes = append(values, reflect.ValueOf(arg).Convert(reflect.TypeOf(k.original).In(i))), append(shapes, s.shape)
	}
	return values, shapes
}

// distribute returns the arguments for a function on distributed arrays, and a function that
// copies those back. The arguments are nil if some slices have no shape. A negative mapping is blocks of rows.
func distribute(t *runtime.Team, function any, values []reflect.Value, shapes [][]int, mapping int) (args []reflect.Value, finish func()) {
	var back []func()
	args = append([]reflect.Value{}, values...)
	for i, v := range values {
		var put func(*runtime.Team, reflect.Value, []int, int) (reflect.Value, func())
		switch reflect.TypeOf(function).In(i + 1) {
		case reflect.TypeFor[*runtime.Array[float64]]():
			put = scatter[float64]
		case reflect.TypeFor[*runtime.Array[float32]]():
			put = scatter[float32]
		case reflect.TypeFor[*runtime.Array[complex128]]():
			put = scatter[complex128]
		case reflect.TypeFor[*runtime.Array[int64]]():
			put = scatter[int64]
		case reflect.TypeFor[*runtime.Array[uint8]]():
			put = scatter[uint8]
		case reflect.TypeFor[*runtime.Array[bool]]():
			put = scatter[bool]
		case v.Type():
			continue
		default:
			return nil, nil // it takes a struct's fields
		}
		if shapes[i] == nil || v.Type().Elem().Kind() != reflect.Slice && len(shapes[i]) > 1 && v.Len() == 0 {
			return nil, nil
		}
		which := mapping + i*(mapping/3) // the larger sizes mix mappings
		if mapping < 0 {
			which = 5
		} else if mapping >= onGrid {
			which = mapping
		}
		array, gather := put(t, v, shapes[i], which)
		args[i], back = array, append(back, gather)
	}
	return args, func() {
		for _, gather := range back {
			gather()
		}
	}
}

// onGrid is the first of the mappings that divide two axes.
const onGrid = 60

// mappingOf returns one of several mappings. The last is the one that most translations use as it is.
func mappingOf(ranks, axes, which int) layout.Mapping {
	formats, shadows := slices.Repeat([]layout.Format{layout.Whole}, axes), slices.Repeat([]int{1}, axes)
	if which >= onGrid && axes > 1 {
		width := ranks
		if ranks%2 == 0 && which%3 > 0 {
			width = []int{2, ranks / 2}[which%3-1]
		}
		formats[0], formats[1] = layout.Block, layout.Block
		return layout.Dist(formats...).Onto(ranks/width, width).Ordered(layout.RowMajor)
	}
	switch which % 6 {
	case 0:
		return layout.Replicated.Ordered(layout.RowMajor)
	case 1:
		return layout.Serial.Ordered(layout.RowMajor)
	case 2:
		formats[axes-1] = layout.Block
		return layout.Dist(formats...)
	case 3:
		formats[0] = layout.Cyclic(2)
		return layout.Dist(formats...)
	case 4:
		formats[0] = layout.Block
		return layout.Dist(formats...).Ordered(layout.RowMajor).Shadow(shadows...)
	}
	formats[0] = layout.Block
	return layout.Dist(formats...).Ordered(layout.RowMajor)
}

func scatter[E runtime.Element](t *runtime.Team, v reflect.Value, shape []int, mapping int) (reflect.Value, func()) {
	element := func(index []int) reflect.Value {
		if v.Type().Elem().Kind() != reflect.Slice {
			at := 0
			for axis, i := range index {
				at = at*shape[axis] + i
			}
			return v.Index(at)
		}
		e := v
		for _, i := range index {
			e = e.Index(i)
		}
		return e
	}
	a := runtime.Must(global.FromFunc(t, mappingOf(t.Size(), len(shape), mapping), shape, func(index []int) E {
		return element(index).Convert(reflect.TypeFor[E]()).Interface().(E)
	}))
	return reflect.ValueOf(a), func() {
		index := make([]int, len(shape))
		for at, value := range runtime.Must(global.ToSlice(a, global.AllRanks)) {
			for axis, n := range shape {
				at, index[axis] = at/n, at%n
			}
			e := element(index)
			e.Set(reflect.ValueOf(value).Convert(e.Type()))
		}
	}
}
