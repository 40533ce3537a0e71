package spmd

import (
	"reflect"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/runtime"
)

// A store is a distributed array whose elements have the same bits as some [Element].
type store interface {
	layout() *layout.Layout
	// memory returns this rank's part from its first element on, and the strides.
	memory() (data []byte, strides [3]int)
	set(from store)
	free()
}

type storeOf[E runtime.Element] struct{ array *runtime.Array[E] }

func (s storeOf[E]) layout() *layout.Layout { return s.array.Layout() }
func (s storeOf[E]) set(from store)         { runtime.Check(global.Copy(s.array, from.(storeOf[E]).array)) }
func (s storeOf[E]) free()                  { s.array.Free() }

func (s storeOf[E]) memory() (data []byte, strides [3]int) {
	v := s.array.Local()
	if v.Size() == 0 {
		return nil, strides
	}
	for axis := range v.Axes() {
		strides[axis] = v.Stride(axis)
	}
	return raw.Cast[byte](v.Data()[v.Origin():]), strides
}

// storedKind returns the kind of element that stands for T in a distributed array.
func storedKind[T Element]() reflect.Kind {
	if kind := reflect.TypeFor[T]().Kind(); kind != reflect.Int {
		return kind
	}
	return reflect.Int64
}

var makers = map[reflect.Kind]func(*runtime.Team, layout.Mapping, []int) store{
	reflect.Float32: newStore[float32], reflect.Float64: newStore[float64],
	reflect.Complex64: newStore[complex64], reflect.Complex128: newStore[complex128],
	reflect.Int32: newStore[int32], reflect.Int64: newStore[int64],
	reflect.Uint8: newStore[uint8], reflect.Bool: newStore[bool],
}

func newStore[E runtime.Element](t *runtime.Team, m layout.Mapping, shape []int) store {
	return storeOf[E]{runtime.Must(runtime.NewArray[E](t, m, shape...))}
}

// storedShape returns the shape of a place's store. That of a skewed place is an array of its slabs.
func (g *geometry) storedShape() []int {
	if !g.skewed {
		return g.shape
	}
	return append([]int{g.slabs}, lists.Map(g.innerAxes, func(axis int) int { return g.shape[axis] })...)
}

// storedAxes returns the axes of the store that number the slabs, and the lines within one.
func (g *geometry) storedAxes() (slabs, lines int) {
	if g.skewed || g.slabAxis == 0 {
		return 0, 1
	}
	return g.slabAxis, g.innerAxes[0]
}

// mapping returns that of a place's store: aligned with the template, and with each line contiguous.
func (g *geometry) mapping() layout.Mapping {
	m := layout.Replicated
	axis, _ := g.storedAxes()
	if g.template != nil && g.slabs > 0 {
		m = g.template.align(axis, g.stride, g.positions(everything), g.shape)
	}
	if axis > 0 && axis == len(g.shape)-1 {
		return m.Ordered(layout.ColumnMajor)
	}
	return m.Ordered(layout.RowMajor)
}

// fits reports whether a store can serve a place as it is.
func (g *geometry) fits(s store) bool {
	have := s.layout()
	if g.skewed || hidden.Of(have).IsSection() || (g.Place == First || g.onGrid()) && dist.HasShadows(have) {
		return false
	}
	want := runtime.Must(layout.New(g.mapping(), have.Ranks(), g.shape...))
	return (have.Axes() == 1 || have.Order() == want.Order()) && have.SameOwners(want)
}
