package spmd

import (
	"reflect"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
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
func (s storeOf[E]) set(from store)         { check(global.Copy(s.array, from.(storeOf[E]).array)) }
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

// mapping returns the mapping that has the owners of a place that is not skewed, and
// its lines adjacent in memory.
func (g *geometry) mapping(ranks int) layout.Mapping {
	order := layout.RowMajor
	if g.dropped > 0 && g.dropped == len(g.shape)-1 {
		order = layout.ColumnMajor
	}
	if g.template == nil || g.slabs == 0 {
		return layout.Replicated.Ordered(order)
	}
	formats := make([]layout.Format, len(g.shape))
	for axis := range formats {
		formats[axis] = layout.Whole
	}
	if g.template.cyclic {
		owners := make([]int, g.slabs)
		for slab := range owners {
			owners[slab] = g.template.owner(g.position(slab))
		}
		formats[g.dropped] = layout.Indirect(owners...)
	} else {
		sizes := make([]int, ranks)
		for rank := range sizes {
			slabs := g.slabsAt(g.template.stretch(rank))
			sizes[rank] = max(0, slabs.hi-slabs.lo)
		}
		formats[g.dropped] = layout.GenBlock(sizes...)
	}
	return layout.Dist(formats...).Onto(ranks).Ordered(order)
}

// fits reports whether a store can serve a place as it is.
func (g *geometry) fits(s store, ranks int) bool {
	have, want := s.layout(), runtime.Must(layout.New(g.mapping(ranks), ranks, g.shape...))
	dense := g.Place != First || !dist.HasShadows(have)
	return dense && !hidden.Of(have).IsSection() && (have.Axes() == 1 || have.Order() == want.Order()) && have.SameOwners(want)
}
