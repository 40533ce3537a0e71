package layout

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
)

// Limits that keep all index arithmetic, in bytes too, within 64 bits.
const (
	maxElements = 1 << 56
	maxRanks    = 1 << 24
	maxShadow   = 1 << 20
)

// A Layout is a [Mapping] applied to a shape and a number of ranks.
type Layout struct {
	private
	mapping        Mapping
	ranks          int
	template       *Layout
	axes           []axis
	replicatedDims []replicatedDim
	cells          int     // processors in the grid
	copies         int     // of the grid: processor k is cell k%cells of copy k/cells
	positions      []int32 // with ON, each rank's processor plus 1, up to the last listed
	section        bool
	id             ID
	own            atomic.Pointer[index.Own] // see [internals.Own]
}

type private = hidden.Field[internals]

// internals has the methods that only Trine's own packages need. They reach it by hidden.Of.
type internals struct{ *Layout }

// New applies m to an array of the given shape on a team of that many ranks.
// An empty shape is a scalar. The limits are 2^56 elements and 2^24 ranks.
func New(m Mapping, ranks int, shape ...int) (*Layout, error) {
	l := &Layout{mapping: m, ranks: ranks}
	if err := l.resolve(shape); err != nil {
		return nil, fmt.Errorf("layout: %s for shape %s on %s: %w",
			human.Abridge(m.String()), human.Shape(shape), human.Count(ranks, "rank", "ranks"), err)
	}
	l.identify()
	return l, nil
}

func (l *Layout) resolve(shape []int) error {
	hidden.Set(&l.private, internals{l})
	m := l.mapping
	if err := m.check(); err != nil {
		return err
	}
	if m.kind == inherited {
		return errors.New("INHERIT takes the mapping of an argument, so only a procedure's parameter can have it")
	}
	if err := m.fits(shape); err != nil {
		return err
	}
	if m.align == nil {
		return l.distribute(shape)
	}
	root := Mapping{kind: m.kind, formats: m.formats, grid: m.grid, ranks: m.ranks}
	t := &Layout{mapping: root, ranks: l.ranks}
	if err := t.resolve(m.align.shape); err != nil {
		return fmt.Errorf("its template: %w", err)
	}
	if err := m.link.fits(shape); err != nil {
		return err
	}
	t.identify()
	return l.alignWith(t, shape)
}

func (l *Layout) distribute(shape []int) error {
	m := l.mapping
	available, err := l.numberRanks()
	if err != nil {
		return err
	}
	formats := m.formats
	if m.kind != distributed {
		formats = make([]Format, len(shape))
	}
	abstract, err := gridFor(formats, m.grid, available)
	if err != nil {
		return err
	}
	procs := foldedGrid(abstract, available)
	l.template, l.axes, l.cells, l.copies = l, make([]axis, len(shape)), 1, 1
	for k := len(shape) - 1; k >= 0; k-- {
		d := &dimension{format: formats[k], declared: formats[k], extent: shape[k], procs: abstract[k], abstract: abstract[k], stride: l.cells}
		if err := d.distributeOnto(procs[k]); err != nil {
			return fmt.Errorf("axis %d: %w", k, err)
		}
		l.axes[k] = axis{extent: shape[k], dim: d, step: 1}
		l.cells *= procs[k]
	}
	if m.kind != serial && !slices.ContainsFunc(formats, func(f Format) bool { return f.kind != whole }) {
		l.copies = available
	}
	return l.checkShadows()
}

func (l *Layout) alignWith(t *Layout, shape []int) error {
	l.template, l.cells, l.copies, l.positions = t, t.cells, t.copies, t.positions
	for _, n := range shape {
		l.axes = append(l.axes, axis{extent: n, dim: &dimension{extent: n, procs: 1, stride: 1, block: max(n, 1)}, step: 1})
	}
	for k, s := range l.mapping.align.subscripts {
		if d := t.axes[k].dim; s.Axis < 0 {
			l.replicatedDims = append(l.replicatedDims, newReplicatedDim(d, s))
		} else {
			l.axes[s.Axis] = axis{shape[s.Axis], d, s.Offset, s.Stride, make([]atomic.Pointer[index.Set], d.procs)}
		}
	}
	return l.checkShadows()
}

func (l *Layout) checkShadows() error {
	for k := range l.axes {
		if f := l.axes[k].dim.declared; (f.kind == cyclic || f.kind == indirect) && l.Shadow(k) != (Shadow{}) {
			return fmt.Errorf("axis %d is %s and cannot have a shadow; make it BLOCK or drop the shadow", k, human.Abridge(f.String()))
		}
	}
	return nil
}

func (l *Layout) identify() {
	key := binary.AppendVarint([]byte(l.mapping.String()+"\x00"), int64(l.ranks))
	for k := range l.axes {
		key = binary.AppendVarint(key, int64(l.axes[k].extent))
	}
	l.id = sha256.Sum256(key)
}

// fits checks the shape, and the mapping's per-axis lists against it.
func (m Mapping) fits(shape []int) error {
	axes := human.Count(len(shape), "axis", "axes")
	switch {
	case len(shape) > MaxAxes:
		return fmt.Errorf("the array has %s; the limit is %d", axes, MaxAxes)
	case m.kind == distributed && m.align == nil && len(m.formats) != len(shape):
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

// numberRanks numbers the ranks that ON lists, and returns how many ranks can be used.
func (l *Layout) numberRanks() (int, error) {
	if l.ranks < 1 || l.ranks > maxRanks {
		return 0, fmt.Errorf("the rank count must be from 1 to %d", maxRanks)
	}
	if l.mapping.ranks == nil {
		return l.ranks, nil
	}
	for _, rank := range l.mapping.ranks {
		if rank < 0 || rank >= l.ranks {
			return 0, fmt.Errorf("ON names rank %d, but ranks run from 0 to %d", rank, l.ranks-1)
		}
	}
	l.positions = make([]int32, slices.Max(l.mapping.ranks)+1)
	for k, rank := range l.mapping.ranks {
		if l.positions[rank] > 0 {
			return 0, fmt.Errorf("ON names rank %d twice", rank)
		}
		l.positions[rank] = int32(k + 1)
	}
	return len(l.mapping.ranks), nil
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

// Divisions returns the number of processors that each axis of the array is divided
// among: 1 for an axis that is not distributed.
func (l internals) Divisions() []int {
	return l.perAxis(func(k int) int { return l.axes[k].dim.procs })
}

// Divided reports whether an axis has several divisions.
func (l internals) Divided(axis int) bool { return l.axes[axis].dim.procs > 1 }

// Parts returns the product of the divisions: how many ranks share one copy of the elements.
func (l internals) Parts() int {
	n := 1
	for k := range l.axes {
		n *= l.axes[k].dim.procs
	}
	return n
}

// SameShape reports whether two layouts have the same extents.
func (l internals) SameShape(other *Layout) bool {
	same := len(l.axes) == len(other.axes)
	for k := 0; same && k < len(l.axes); k++ {
		same = l.axes[k].extent == other.axes[k].extent
	}
	return same
}

// Indices returns the global indices in one of an axis's divisions. It
// panics if there is no such division.
func (l internals) Indices(axis, division int) Indices {
	l.checkDivision(axis, division)
	a := &l.axes[axis]
	if a.sets == nil { // saves planning a copy for each of many divisions
		return Indices(a.dim.owned(division))
	}
	return Indices(a.owned(division))
}

func (l *Layout) checkDivision(axis, division int) {
	if uint(division) >= uint(l.axes[axis].dim.procs) {
		panic("layout: the axis has no such division")
	}
}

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
func (l *Layout) Replicas() int {
	n := l.copies
	for _, s := range l.replicatedDims {
		n *= len(s.coordinates)
	}
	return n
}

// BlockSize returns the size of the blocks of an axis whose [Layout.Format] is BLOCK
// or CYCLIC, and 0 for any other.
func (l *Layout) BlockSize(axis int) int {
	switch d := l.axes[axis].dim; d.format.kind {
	case block:
		return d.block
	case sizedBlock, cyclic:
		return d.format.size
	}
	return 0
}

// Format returns the format of an axis; if the array is aligned, that of the
// template's axis which it follows.
//
// For a folded axis it is the format that has the same effect on the ranks of
// [Layout.Grid]. CYCLIC has none if the ranks take unequal numbers of its processors:
// it is then reported as INDIRECT, without the list of owners.
func (l *Layout) Format(axis int) Format { return l.axes[axis].dim.format }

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

// String returns the shape and the mapping, such as "100x20 (BLOCK,*)". A very
// long mapping is abridged.
func (l *Layout) String() string {
	return human.Shape(l.Shape()) + " " + human.Abridge(l.mapping.String())
}
