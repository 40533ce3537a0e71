package storage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/access"
	"github.com/trine-hpc/trine/internal/memory/kernel"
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
	if err := cmp.Or(hidden.Value(dst.guard).Refusal(access.Writing), hidden.Value(src.guard).Refusal(access.Reading)); err != nil {
		return fmt.Errorf("storage: Copy: %w", err)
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
		copyByElement(dst, src)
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

// copyByElement works out each axis's offsets once, since a picked one is costly.
func copyByElement[T Element](dst, src View[T]) {
	type offsets struct{ dst, src int }
	tables := [][]offsets{{{dst.origin, src.origin}}}
	for k := range dst.axes {
		table := make([]offsets, dst.Extent(k))
		for i := range table {
			table[i] = offsets{dst.axes[k].offset(i), src.axes[k].offset(i)}
		}
		tables = append(tables, table)
	}
	// The axis whose neighbours lie closest in the target runs innermost.
	gap := func(table []offsets) int {
		if len(table) == 1 {
			return math.MaxInt
		}
		return max(table[1].dst-table[0].dst, table[0].dst-table[1].dst)
	}
	slices.SortFunc(tables, func(a, b []offsets) int { return cmp.Compare(gap(b), gap(a)) })
	var walk func(tables [][]offsets, base offsets)
	walk = func(tables [][]offsets, base offsets) {
		for _, at := range tables[0] {
			if at.dst, at.src = at.dst+base.dst, at.src+base.src; len(tables) == 1 {
				dst.data[at.dst] = src.data[at.src]
			} else {
				walk(tables[1:], at)
			}
		}
	}
	walk(tables, offsets{})
}
