// Package oracle gives tests random layouts, with HPF's owner formulas written
// out index by index, apart from the code under test.
package oracle

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// Ranks are the team sizes to test: 6 gives the first grid that is neither a line
// nor a square. TRINE_TEST_RANKS=1,4 picks others.
var Ranks = func() (sizes []int) {
	for text := range strings.SplitSeq(cmp.Or(os.Getenv("TRINE_TEST_RANKS"), "1,2,3,4,6"), ",") {
		n, err := strconv.Atoi(text)
		if err != nil {
			panic("TRINE_TEST_RANKS: " + err.Error())
		}
		sizes = append(sizes, n)
	}
	return sizes
}()

// Shape returns a shape of 0 to 7 axes with about size elements at most. Extents
// of 0 and 1, primes, and fewer indices than ranks are all common.
func Shape(r *rand.Rand, size int) []int {
	shape := make([]int, []int{0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 5, 7}[r.IntN(16)])
	for _, k := range r.Perm(len(shape)) {
		switch r.IntN(20) {
		case 0:
		case 1, 2:
			shape[k] = 1
		case 3, 4, 5:
			shape[k] = 1 + r.IntN(size)
		default:
			shape[k] = 1 + r.IntN(min(size, 1+120/len(shape)/len(shape)))
		}
		size = max(size/max(shape[k], 1), 2)
	}
	return shape
}

// A Case is a mapping, and who holds what under it.
type Case struct {
	Mapping layout.Mapping
	// Held lists, for each rank and axis, the global indices held. It is nil for a
	// rank that has no share of any copy.
	Held   [][][]int
	gapped []bool // by axis
}

// Random returns any kind of mapping for shape, with shadows about half of the time.
func Random(r *rand.Rand, ranks int, shape []int) Case { return random(r, ranks, shape, false) }

func random(r *rand.Rand, ranks int, shape []int, fold bool) Case {
	if r.IntN(4) > 0 || len(shape) > 5 {
		return distributed(r, ranks, shape, fold)
	}
	// Align with a larger array: most axes are followed, and some are added.
	var subscripts []layout.Subscript
	var larger []int
	for _, k := range r.Perm(len(shape) + r.IntN(3)) {
		stride, offset := 1+r.IntN(3)/2*r.IntN(4), r.IntN(4)
		switch {
		case k >= len(shape):
			subscripts = append(subscripts, []layout.Subscript{layout.Everywhere, layout.Pin(offset)}[r.IntN(2)])
			larger = append(larger, offset+1+r.IntN(3))
		case r.IntN(6) > 0:
			larger = append(larger, offset+stride*shape[k]+r.IntN(3))
			if r.IntN(3) == 0 {
				stride, offset = -stride, offset+stride*(shape[k]-1)
			}
			subscripts = append(subscripts, layout.Follow(k, stride, offset))
		}
	}
	target := random(r, ranks, larger, fold)
	c := Case{layout.Align(target.Mapping, larger, subscripts...).Ordered(layout.Order(r.IntN(2))), make([][][]int, ranks), make([]bool, len(shape))}
	shadows, shadowed := make([]int, len(shape)), r.IntN(2) == 0
	for k, s := range subscripts {
		if s.Axis >= 0 {
			if c.gapped[s.Axis] = target.gapped[k]; shadowed && !target.gapped[k] && len(shape) < 4 {
				shadows[s.Axis] = r.IntN(3)
			}
		}
	}
	c.Mapping = c.Mapping.Shadow(shadows...)
	for rank, cells := range target.Held {
		c.Held[rank] = follow(cells, shape, subscripts)
	}
	return c
}

// follow returns the indices that are aligned with the given cells.
func follow(cells [][]int, shape []int, subscripts []layout.Subscript) [][]int {
	if cells == nil {
		return nil
	}
	held := make([][]int, len(shape))
	for k, n := range shape {
		held[k] = upTo(n)
	}
	for k, s := range subscripts {
		has := func(cell int) bool { _, ok := slices.BinarySearch(cells[k], cell); return ok }
		switch {
		case s.Axis >= 0:
			held[s.Axis] = slices.DeleteFunc(held[s.Axis], func(i int) bool { return !has(s.Offset + s.Stride*i) })
		case len(cells[k]) == 0 || s != layout.Everywhere && !has(s.Offset):
			return nil
		}
	}
	return held
}

func distributed(r *rand.Rand, ranks int, shape []int, fold bool) Case {
	listed := r.Perm(ranks)[:1+r.IntN(ranks)]
	subset := r.IntN(4) == 0
	if !subset {
		listed = upTo(ranks)
	}
	formats, owners := make([]layout.Format, len(shape)), make([][]int, len(shape))
	procs, shadows := make([]int, len(shape)), make([]layout.Shadow, len(shape))
	kind, left, shadowed := r.IntN(10), len(listed), r.IntN(2) == 0
	spread, gapped := make([]bool, len(shape)), make([]bool, len(shape))
	if fold {
		left *= 5
	}
	var periodic []int
	for _, k := range r.Perm(len(shape)) {
		formats[k], procs[k], owners[k] = layout.Whole, 1, make([]int, shape[k])
		if spread[k] = kind > 1 && r.IntN(4) > 0; spread[k] {
			procs[k] = max(1+r.IntN(left), 1+r.IntN(left))
			left /= procs[k]
			formats[k], gapped[k] = randomFormat(r, procs[k], owners[k])
		}
		if shadowed && !gapped[k] && (len(shape) < 4 || r.IntN(3) == 0) {
			shadows[k] = layout.Shadow{Low: r.IntN(4), High: r.IntN(3)}
			if r.IntN(2) == 0 {
				periodic = append(periodic, k)
			}
		}
	}
	var grid []int
	cells := 1
	for k, folded := range foldOnto(procs, len(listed)) {
		if spread[k] {
			grid = append(grid, procs[k])
		}
		for i := range owners[k] {
			owners[k][i] = owners[k][i] * folded / procs[k]
		}
		procs[k], cells = folded, cells*folded
	}
	c := Case{layout.Dist(formats...).Onto(grid...), make([][][]int, ranks), gapped}
	switch kind {
	case 0:
		c.Mapping, listed = layout.Serial, listed[:1]
	case 1:
		c.Mapping = layout.Replicated
	}
	if subset {
		c.Mapping = c.Mapping.On(listed...)
	}
	if grid != nil {
		listed = listed[:cells]
	}
	c.Mapping = c.Mapping.Ordered(layout.Order(r.IntN(2))).UnevenShadow(shadows...).Periodic(periodic...)
	for proc, rank := range listed {
		c.Held[rank] = make([][]int, len(shape))
		for k := len(shape) - 1; k >= 0; k, proc = k-1, proc/procs[k] {
			for i, owner := range owners[k] {
				if owner == proc%procs[k] {
					c.Held[rank][k] = append(c.Held[rank][k], i)
				}
			}
		}
	}
	return c
}

// randomFormat also fills in the owner of each index.
func randomFormat(r *rand.Rand, procs int, owners []int) (f layout.Format, gapped bool) {
	n := len(owners)
	size := max((n+procs-1)/procs, 1)
	switch r.IntN(7) {
	case 3:
		for i := range owners {
			if owners[i] = r.IntN(procs); i > 0 && r.IntN(2) == 0 {
				owners[i] = owners[i-1]
			}
		}
		return layout.Indirect(owners...), true
	case 0:
		f = layout.Block
	case 1:
		size += r.IntN(3)
		f = layout.BlockOf(size)
	case 2:
		for i := range owners {
			owners[i] = r.IntN(procs) / (1 + i%2)
		}
		slices.Sort(owners)
		sizes := make([]int, procs)
		for _, owner := range owners {
			sizes[owner]++
		}
		sizes[procs-1] += r.IntN(2)
		return layout.GenBlock(sizes...), false
	default:
		size = 1 + r.IntN([]int{1, 5, n + 2}[r.IntN(3)])
		f, gapped = layout.Cyclic(size), true
	}
	for i := range owners {
		owners[i] = i / size % procs
	}
	return f, gapped
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// Indices yields every index of a shape, reusing the slice.
func Indices(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		index := make([]int, len(shape))
		for more := !slices.Contains(shape, 0); more && yield(index); {
			more = false
			for k := 0; k < len(shape) && !more; k++ {
				index[k] = (index[k] + 1) % shape[k]
				more = index[k] > 0
			}
		}
	}
}

// Elements yields the local and the global index of each element that a rank holds.
func (c Case) Elements(rank int) iter.Seq2[[]int, []int] {
	return func(yield func(local, global []int) bool) {
		held := c.Held[rank]
		if held == nil {
			return
		}
		shape, global := make([]int, len(held)), make([]int, len(held))
		for k := range held {
			shape[k] = len(held[k])
		}
		for local := range Indices(shape) {
			for k, i := range local {
				global[k] = held[k][i]
			}
			if !yield(local, global) {
				return
			}
		}
	}
}

// Label returns a value that depends on every coordinate of an index, and on their order.
func Label[T storage.Element](index []int) (label T) {
	h := uint64(0x2545f4914f6cdd1d)
	for _, i := range index {
		h = (h + uint64(i)) * 0x9e3779b97f4a7c15
		h ^= h >> 32
	}
	h *= 0x9e3779b97f4a7c15
	switch p := any(&label).(type) {
	case *float32:
		*p = float32(h>>41 + 1)
	case *float64:
		*p = float64(h>>12 + 1)
	case *complex64:
		*p = complex(float32(h>>41+1), float32(h&0xffff))
	case *complex128:
		*p = complex(float64(h>>12+1), float64(h&0xffff))
	case *int32:
		*p = int32(h >> 32)
	case *int64:
		*p = int64(h)
	case *uint8:
		*p = uint8(h >> 56)
	case *bool:
		*p = h>>63 == 1
	}
	return label
}
