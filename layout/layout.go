package layout

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"

	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/internal/index"
)

// Limits that keep all index arithmetic, in bytes too, within 64 bits.
const (
	maxElements = 1 << 56
	maxRanks    = 1 << 24
	maxShadow   = 1 << 20
)

// A Layout is a [Mapping] applied to a shape and a number of ranks.
type Layout struct {
	mapping  Mapping
	ranks    int
	axes     []axis
	cells    int         // processors that hold one copy of the array
	replicas int         // processor k holds cell k%cells of copy k/cells
	seats    map[int]int // rank to processor, with ON
	id       ID
}

// An axis is one axis of the array, with its format resolved.
type axis struct {
	extent int
	procs  int
	stride int   // between neighbouring processors' numbers
	block  int   // dealt cyclically, if starts is nil
	starts []int // each processor's first index, then the extent
}

func (a *axis) owner(i int) int {
	if a.starts != nil {
		return sort.SearchInts(a.starts, i+1) - 1
	}
	return i / a.block % a.procs
}

func (a *axis) owned(proc int) index.Set {
	if a.starts != nil {
		return index.Interval(a.starts[proc], a.starts[proc+1])
	}
	if a.block > a.extent/a.procs { // one block each at most; block*procs could overflow
		lo := a.extent
		if proc <= a.extent/a.block {
			lo = proc * a.block
		}
		return index.Interval(lo, min(lo+a.block, a.extent))
	}
	return index.Periodic(proc*a.block, a.block, a.block*a.procs, a.extent)
}

// New applies m to an array of the given shape on a team of that many ranks.
// An empty shape is a scalar. The limits are 2^56 elements and 2^24 ranks.
func New(m Mapping, ranks int, shape ...int) (*Layout, error) {
	l := &Layout{mapping: m, ranks: ranks}
	if err := l.resolve(shape); err != nil {
		return nil, fmt.Errorf("layout: %s for shape %s on %s: %w",
			human.Abridge(m.String()), human.Shape(shape), human.Count(ranks, "rank", "ranks"), err)
	}
	key := binary.AppendVarint([]byte(m.String()+"\x00"), int64(ranks))
	for _, n := range shape {
		key = binary.AppendVarint(key, int64(n))
	}
	l.id = sha256.Sum256(key)
	return l, nil
}

func (l *Layout) resolve(shape []int) error {
	m := l.mapping
	if err := m.check(); err != nil {
		return err
	}
	if err := m.fits(shape); err != nil {
		return err
	}
	available, err := l.seat()
	if err != nil {
		return err
	}
	formats := m.formats
	if m.kind != distributed {
		formats = make([]Format, len(shape))
	}
	procs, err := gridFor(formats, m.grid, available)
	if err != nil {
		return err
	}
	l.axes, l.cells, l.replicas = make([]axis, len(shape)), 1, 1
	for k := len(shape) - 1; k >= 0; k-- {
		l.axes[k] = axis{extent: shape[k], procs: procs[k], stride: l.cells}
		l.cells *= procs[k]
		if err := l.axes[k].deal(formats[k]); err != nil {
			return fmt.Errorf("axis %d: %w", k, err)
		}
	}
	if m.kind != serial && !slices.ContainsFunc(formats, func(f Format) bool { return f.kind != whole }) {
		l.replicas = available
	}
	return nil
}

// fits checks the shape, and the mapping's per-axis lists against it.
func (m Mapping) fits(shape []int) error {
	axes := human.Count(len(shape), "axis", "axes")
	switch {
	case len(shape) > MaxAxes:
		return fmt.Errorf("the array has %s; the limit is %d", axes, MaxAxes)
	case m.kind == distributed && len(m.formats) != len(shape):
		return fmt.Errorf("the array has %s but the mapping has %d; give one format for each, * if it is not distributed", axes, len(m.formats))
	case len(m.shadows) > 0 && len(m.shadows) != len(shape):
		return fmt.Errorf("the array has %s but SHADOW has %d; give one width for each", axes, len(m.shadows))
	case len(m.periodic) > 0 && (m.periodic[0] < 0 || slices.Max(m.periodic) >= len(shape)):
		return fmt.Errorf("PERIODIC names an axis that the array lacks; it has %s, counted from 0", axes)
	}
	size := 1
	for k, n := range shape {
		if n < 0 {
			return fmt.Errorf("axis %d has a negative extent", k)
		}
		stored := min(n, maxElements+1)
		if len(m.shadows) > 0 {
			stored += m.shadows[k].Low + m.shadows[k].High
		}
		if stored = max(stored, 1); stored > maxElements/size {
			return fmt.Errorf("the array has more than 2^56 elements")
		}
		size *= stored
	}
	return nil
}

// seat numbers the ranks that ON lists, and returns how many ranks can be used.
func (l *Layout) seat() (int, error) {
	if l.ranks < 1 || l.ranks > maxRanks {
		return 0, fmt.Errorf("the rank count must be from 1 to %d", maxRanks)
	}
	if l.mapping.ranks == nil {
		return l.ranks, nil
	}
	l.seats = make(map[int]int, len(l.mapping.ranks))
	for k, rank := range l.mapping.ranks {
		if rank < 0 || rank >= l.ranks {
			return 0, fmt.Errorf("ON names rank %d, but ranks run from 0 to %d", rank, l.ranks-1)
		}
		if _, twice := l.seats[rank]; twice {
			return 0, fmt.Errorf("ON names rank %d twice", rank)
		}
		l.seats[rank] = k
	}
	return len(l.seats), nil
}

func (a *axis) deal(f Format) error {
	even := max((a.extent+a.procs-1)/a.procs, 1)
	switch f.kind {
	case whole, block:
		a.block = even
	case sizedBlock:
		if f.size < even {
			return fmt.Errorf("%v on %s does not cover %d indices; the size must be at least %d",
				f, human.Count(a.procs, "processor", "processors"), a.extent, even)
		}
		fallthrough
	case cyclic:
		a.block = min(f.size, max(a.extent, 1))
	case genBlock:
		a.starts = make([]int, a.procs+1)
		for k, size := range f.sizes {
			a.starts[k+1] = a.starts[k] + min(size, a.extent-a.starts[k])
		}
		if covered := a.starts[a.procs]; covered < a.extent {
			return fmt.Errorf("the GEN_BLOCK sizes add up to %d, less than the extent %d", covered, a.extent)
		}
	}
	return nil
}

// An ID is a comparable digest of a layout, the same in every process. Layouts
// have equal IDs if their mappings, shapes and rank counts are written alike.
type ID [32]byte

// ID returns the layout's digest, for use as a map key.
func (l *Layout) ID() ID { return l.id }

// Mapping returns the mapping that l was made from.
func (l *Layout) Mapping() Mapping { return l.mapping }

// Ranks returns the size of the team, ranks that hold nothing included.
func (l *Layout) Ranks() int { return l.ranks }

// Axes returns the number of axes.
func (l *Layout) Axes() int { return len(l.axes) }

// Extent returns the global extent of an axis.
func (l *Layout) Extent(axis int) int { return l.axes[axis].extent }

// Shape returns the global extents.
func (l *Layout) Shape() []int { return l.perAxis(l.Extent) }

// Grid returns the number of processors along each axis of the array: 1 for
// an axis that is not distributed.
func (l *Layout) Grid() []int { return l.perAxis(func(k int) int { return l.axes[k].procs }) }

func (l *Layout) perAxis(f func(axis int) int) []int {
	values := make([]int, len(l.axes))
	for k := range values {
		values[k] = f(k)
	}
	return values
}

// Size returns the number of elements in the array.
func (l *Layout) Size() int {
	size := 1
	for k := range l.axes {
		size *= l.axes[k].extent
	}
	return size
}

// Replicas returns how many ranks hold each element.
func (l *Layout) Replicas() int { return l.replicas }

// Order returns the storage order.
func (l *Layout) Order() Order { return l.mapping.order }

// Shadow returns the shadow of an axis.
func (l *Layout) Shadow(axis int) Shadow {
	if len(l.mapping.shadows) == 0 {
		return Shadow{}
	}
	return l.mapping.shadows[axis]
}

// Periodic reports whether the shadow of an axis wraps round the array.
func (l *Layout) Periodic(axis int) bool { return slices.Contains(l.mapping.periodic, axis) }

// Owner returns the rank that holds an element; of several, the one with
// replica 0. Like indexing a slice, it panics if there is no such element.
func (l *Layout) Owner(index ...int) int {
	if len(index) != len(l.axes) {
		panic(fmt.Sprintf("layout: %d indices for an array of shape %s", len(index), human.Shape(l.Shape())))
	}
	proc := 0
	for k, i := range index {
		a := &l.axes[k]
		if i < 0 || i >= a.extent {
			panic(fmt.Sprintf("layout: index %d is outside axis %d of shape %s", i, k, human.Shape(l.Shape())))
		}
		proc += a.owner(i) * a.stride
	}
	if l.seats != nil {
		return l.mapping.ranks[proc]
	}
	return proc
}

// Equivalent reports whether every rank stores the same elements in the same
// places under l and other, however the two are written. Whether shadows are
// periodic makes no difference to that.
func (l *Layout) Equivalent(other *Layout) bool {
	if l.id == other.id {
		return true
	}
	if l.ranks != other.ranks || len(l.axes) != len(other.axes) || len(l.axes) > 1 && l.Order() != other.Order() {
		return false
	}
	for k := range l.axes {
		if l.Extent(k) != other.Extent(k) || l.Shadow(k) != other.Shadow(k) {
			return false
		}
	}
	for rank := range l.ranks {
		p, q := l.Part(rank), other.Part(rank)
		if p.Size() != q.Size() {
			return false
		}
		for k := 0; k < len(l.axes) && p.Size() > 0; k++ {
			if !index.Set(p.Indices(k)).Equal(index.Set(q.Indices(k))) {
				return false
			}
		}
	}
	return true
}

// String returns the shape and the mapping, such as "100x20 (BLOCK,*)". A very
// long mapping is abridged.
func (l *Layout) String() string {
	return human.Shape(l.Shape()) + " " + human.Abridge(l.mapping.String())
}
