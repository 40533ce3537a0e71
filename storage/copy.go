package storage

import (
	"fmt"
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/internal/index"
	"github.com/trine-hpc/trine/internal/kernel"
	"github.com/trine-hpc/trine/internal/raw"
	"github.com/trine-hpc/trine/layout"
)

var copiers = sync.Pool{New: func() any { return new(kernel.Copier) }}

// Copy copies the elements of src to dst, which must have the same shape but
// may have any order and strides. It leaves shadows alone. The views may
// overlap; then it uses a temporary.
func Copy[T Element](dst, src View[T]) error {
	if !slices.Equal(dst.Shape(), src.Shape()) || dst.Size() != src.Size() {
		return fmt.Errorf("storage: Copy: the target has shape %s but the source has %s",
			human.Shape(dst.Shape()), human.Shape(src.Shape()))
	}
	if dst.Size() == 0 {
		return nil
	}
	if raw.Overlap(dst.data, src.data) {
		between, err := Wrap(make([]T, src.Size()), layout.ColumnMajor, src.Shape()...)
		if err != nil {
			return err
		}
		copyApart(between, src)
		src = between
	}
	copyApart(dst, src)
	return nil
}

func copyApart[T Element](dst, src View[T]) {
	if len(dst.axes) == 0 || !dst.Strided() || !src.Strided() {
		copyByElement(dst, src, make([]int, len(dst.axes)), len(dst.axes)-1)
		return
	}
	t := kernel.Transfer{Src: kernel.SideOf[T](src), Dst: kernel.SideOf[T](dst)}
	t.Axes = len(dst.axes)
	for k, a := range dst.axes {
		t.Windows[k] = kernel.All(index.Run(0, 0, a.extent))
	}
	c := copiers.Get().(*kernel.Copier)
	defer copiers.Put(c)
	size := raw.Size[T]()
	c.Copy(size, dst.Size()*size >= kernel.StreamBytes, []kernel.Transfer{t})
}

// copyByElement runs through the axes up to last.
func copyByElement[T Element](dst, src View[T], index []int, last int) {
	if last < 0 {
		dst.Set(src.At(index...), index...)
		return
	}
	for index[last] = range dst.Extent(last) {
		copyByElement(dst, src, index, last-1)
	}
}
