// Package kernel copies the elements that two pieces of memory have in common.
// It cuts the work into cache-sized tiles, and chooses kernels by run length and stride. Those are plain Go,
// or where the processor has AVX2, the assembly that genasm writes.
package kernel

import (
	"math"
	"sort"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/layout"
)

//go:generate go run github.com/trine-hpc/trine/internal/base/genasm

// A Vector has one number for each axis.
type Vector = [index.MaxAxes]int

// A Side is the memory at one end of a transfer. An element lies Offset plus
// the sum of its coordinates times Stride bytes from Base.
type Side struct {
	Base   unsafe.Pointer
	Offset int
	Stride Vector
	packed bool // coordinates are positions in the overlap, not local positions
}

// A Strided view can describe itself as a [Side].
type Strided[T any] interface {
	Data() []T
	Origin() int
	Axes() int
	Stride(axis int) int
}

// SideOf returns the memory of a view.
func SideOf[T any, V Strided[T]](v V) Side {
	size := raw.Size[T]()
	s := Side{Base: unsafe.Pointer(unsafe.SliceData(v.Data())), Offset: v.Origin() * size}
	for k := range v.Axes() {
		s.Stride[k] = v.Stride(k) * size
	}
	return s
}

// A Move is the memory at the two ends of a move between layouts.
type Move struct {
	From, To *layout.Layout
	Src, Dst Side
	Element  string // the type's name
	Size     int
	Shift    Shift
}

// A Shift gives index i of the target, along an axis, index i+By of the source. Unless it wraps, that may be none.
type Shift struct {
	Axis, By int
	Wraps    bool
}

// A WindowMove is the memory at the two ends of a move between an array and its ranks' windows.
type WindowMove struct {
	Layout        *layout.Layout
	Windows       *index.Windows
	Array, Window Side
	Size          int // of an element
	// InPlace says that this rank's window lies over its part, so that they share the elements that both have.
	InPlace bool
}

// A Window is the positions Lo to Hi-1 of an overlap. It is never empty.
type Window struct {
	*index.Overlap
	Lo, Hi int
}

// All returns the window that covers o.
func All(o *index.Overlap) Window { return Window{o, 0, o.Len()} }

// Beside returns the positions of o that lie among those of w in the target, and whether
// there are any. Windows that cover their overlap give ones that cover o.
func (w Window) Beside(o *index.Overlap) (Window, bool) {
	lo, end := math.MinInt, math.MaxInt
	if w.Lo > 0 {
		lo = w.local(w.Lo, true)
	}
	if w.Hi < w.Len() {
		end = w.local(w.Hi, true)
	}
	return Within(o, lo, end)
}

// Within returns the positions of o from lo to end-1 in the target, and whether there are any.
func Within(o *index.Overlap, lo, end int) (Window, bool) {
	w := Window{o, All(o).below(lo, true), All(o).below(end, true)}
	return w, w.Lo < w.Hi
}

func (w Window) count() int { return w.Hi - w.Lo }

// A Box is a product of windows, one for each axis. A scalar has one axis of
// one position.
type Box struct {
	Axes    int
	Windows [index.MaxAxes]Window
}

// Size returns the number of elements in b.
func (b *Box) Size() int {
	size := 1
	for _, w := range b.Windows[:b.Axes] {
		size *= w.count()
	}
	return size
}

// A Transfer copies a box from Src to Dst, whose elements must not overlap.
type Transfer struct {
	Box
	Src, Dst Side
}

// Packed returns buf as a side that holds just the elements of b, with no gaps.
// The axes vary in the given order, fastest first.
func (b *Box) Packed(buf []byte, order Vector, size int) Side {
	return b.padded(buf, order, size, 0)
}

// padded is Packed with spare bytes after each line.
func (b *Box) padded(buf []byte, order Vector, size, spare int) Side {
	s := Side{Base: unsafe.Pointer(&buf[0]), packed: true}
	for _, k := range order[:b.Axes] {
		s.Stride[k] = size
		s.Offset -= b.Windows[k].Lo * size
		size, spare = size*b.Windows[k].count()+spare, 0
	}
	return s
}

// Unbroken returns the memory of the box in the target, or else in the source, if it lies
// there just as it would be packed in that order. Otherwise it returns nil.
func (t *Transfer) Unbroken(target bool, order Vector, size int) []byte {
	s := &t.Src
	if target {
		s = &t.Dst
	}
	offset := s.Offset
	for _, k := range order[:t.Axes] {
		w := t.Windows[k]
		first := w.local(w.Lo, target)
		if w.count() > 1 && (s.Stride[k] != size || w.local(w.Hi-1, target)-first != w.count()-1) {
			return nil
		}
		offset, size = offset+first*s.Stride[k], size*w.count()
	}
	return unsafe.Slice((*byte)(unsafe.Add(s.Base, offset)), size)
}

// copyWhole does a transfer that is unbroken at both ends, and reports whether it is.
func (t *Transfer) copyWhole(size int) bool {
	if t.Src.packed || t.Dst.packed {
		return false
	}
	order := t.order(&t.Dst)
	to, from := t.Unbroken(true, order, size), t.Unbroken(false, order, size)
	if to == nil || from == nil {
		return false
	}
	const piece = 256 << 10 // Go writes a long copy past the cache
	for at := 0; at < len(to); at += piece {
		copy(to[at:min(at+piece, len(to))], from[at:])
	}
	return true
}

// Stretch returns the start of w that is unbroken in the target, or else in the source.
func (w Window) Stretch(target bool) Window {
	first := w.local(w.Lo, target)
	w.Hi = w.Lo + sort.Search(w.count(), func(n int) bool { return w.local(w.Lo+n, target) != first+n })
	return w
}

// order lists the axes of b by their stride in s, smallest first. Those with a
// single position come last, since their stride is never used.
func (b *Box) order(s *Side) (order Vector) {
	key := func(k int) int {
		if b.Windows[k].count() == 1 {
			return 1 << 62
		}
		return max(s.Stride[k], -s.Stride[k])
	}
	for k := range b.Axes {
		i := k
		for ; i > 0 && key(order[i-1]) > key(k); i-- {
			order[i] = order[i-1]
		}
		order[i] = k
	}
	return order
}

// A Tiling cuts a box into smaller ones.
type Tiling struct {
	box         *Box
	order, step Vector
	count       int
}

// Tiles cuts b into boxes of at most limit elements, keeping the axes that come
// first in order whole for as long as they fit.
func (b *Box) Tiles(order Vector, limit int) Tiling {
	var step Vector
	for _, k := range order[:b.Axes] {
		step[k] = min(b.Windows[k].count(), max(limit, 1))
		limit /= step[k]
	}
	return b.tiling(order, step)
}

// Squares is Tiles for a copy that changes the fastest axis from order[0] to across.
// The tiles have long runs along both.
func (b *Box) Squares(order Vector, across, limit int) Tiling {
	along := order[0]
	step := Vector{1, 1, 1, 1, 1, 1, 1}
	step[along] = min(b.Windows[along].count(), squareEdge, limit)
	step[across] = min(b.Windows[across].count(), limit/step[along], maxLines)
	step[along] = min(b.Windows[along].count(), limit/step[across], maxLines)
	limit /= step[along] * step[across]
	for _, k := range order[1:b.Axes] {
		if k != across {
			step[k] = min(b.Windows[k].count(), max(limit, 1))
			limit /= step[k]
		}
	}
	return b.tiling(order, step)
}

func (b *Box) tiling(order, step Vector) Tiling {
	t := Tiling{b, order, step, 1}
	for k, w := range b.Windows[:b.Axes] {
		t.count *= (w.count() + step[k] - 1) / step[k]
	}
	return t
}

// Len returns the number of tiles.
func (t *Tiling) Len() int { return t.count }

// Tile sets tile to the i-th one.
func (t *Tiling) Tile(tile *Box, i int) {
	tile.Axes = t.box.Axes
	for _, k := range t.order[:tile.Axes] {
		w, step := t.box.Windows[k], t.step[k]
		if step < w.count() {
			across := (w.count() + step - 1) / step
			w.Lo += i % across * step
			w.Hi = min(w.Lo+step, w.Hi)
			i /= across
		}
		tile.Windows[k] = w
	}
}
