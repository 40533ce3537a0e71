package storage

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
)

// Wrap views data as a dense array of the given order and shape.
func Wrap[T Element](data []T, order layout.Order, shape ...int) (View[T], error) {
	l, err := layout.New(layout.Serial.Ordered(order), 1, shape...)
	if err != nil {
		return View[T]{}, err
	}
	return WrapPart(data, l.Part(0))
}

// WrapPart views data as a rank's part of an array: dense, in the layout's
// order, and with its shadows.
func WrapPart[T Element](data []T, part layout.Part) (View[T], error) {
	l := part.Layout()
	if len(data) != part.StoredSize() {
		return View[T]{}, fmt.Errorf("storage: a local shape of %s needs %d elements, with any shadows, but the slice has %d",
			human.Shape(part.Shape()), part.StoredSize(), len(data))
	}
	v := View[T]{data: data, axes: make([]axis, l.Axes())}
	stride := 1
	for k := range v.axes {
		if l.Order() == layout.RowMajor {
			k = len(v.axes) - 1 - k
		}
		a := axis{extent: part.Indices(k).Len(), stride: stride, shadow: l.Shadow(k)}
		v.axes[k] = a
		v.origin += a.shadow.Low * stride
		stride *= max(a.shadow.Low+a.extent+a.shadow.High, 1)
	}
	return v, nil
}

// New is [WrapPart] on fresh zeros. The other ranks of the host can map a large
// part, which lets package redistribute move it in a single copy. The garbage
// collector frees it as it would a slice.
func New[T Element](part layout.Part) (View[T], error) {
	memory, err := shm.Alloc(part.StoredSize() * raw.Size[T]())
	if err != nil {
		return View[T]{}, fmt.Errorf("storage: %v: %w", part.Layout(), err)
	}
	return WrapPart(raw.Cast[T](memory), part)
}
