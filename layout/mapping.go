// Package layout says where the elements of a distributed array live.
//
// A [Mapping] is what a program declares: HPF's DISTRIBUTE and SHADOW
// directives and a storage order, free of any shape or rank count.
//
//	rows := layout.Dist(layout.Block, layout.Whole)
//	tiles := layout.Dist(layout.Cyclic(64), layout.Cyclic(64)).Onto(2, 3)
//
// [Align] places one array by another, or by a template.
//
// [New] applies a mapping to a shape and a rank count. The resulting [Layout]
// answers who owns an element, and each rank's [Part] converts between local
// and global indices.
//
// Indices, axes and ranks count from 0, ranges are half-open, and ranks fill a
// processor grid in row-major order. Nothing in this package is collective or
// needs MPI, and all its values are immutable.
package layout

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
)

// MaxAxes is the most axes that an array can have.
const MaxAxes = index.MaxAxes

// A Format distributes one axis of an array.
type Format struct {
	kind  formatKind
	size  int
	sizes []int
}

type formatKind int

const (
	whole formatKind = iota
	block
	sizedBlock
	cyclic
	genBlock
	indirect
)

var (
	// Whole is HPF's *: the axis is not distributed.
	Whole = Format{kind: whole}
	// Block is HPF's BLOCK: each of p processors takes the next ceil(n/p)
	// indices, so the last ones may get fewer, or none.
	Block = Format{kind: block}
)

// BlockOf is HPF's BLOCK(size). The blocks must cover the axis.
func BlockOf(size int) Format { return Format{kind: sizedBlock, size: size} }

// Cyclic is HPF's CYCLIC(size): blocks of that size are distributed round the processors.
func Cyclic(size int) Format { return Format{kind: cyclic, size: size} }

// GenBlock is HPF's GEN_BLOCK: processor k takes the next sizes[k] indices. The
// sizes must cover the axis; a surplus is cut off.
func GenBlock(sizes ...int) Format { return Format{kind: genBlock, sizes: slices.Clone(sizes)} }

// Indirect is HPF's INDIRECT: index i belongs to processor owners[i]. It alone
// among the formats costs each rank time and memory for every index.
func Indirect(owners ...int) Format { return Format{kind: indirect, sizes: slices.Clone(owners)} }

// Name returns HPF's name for the format: "BLOCK", "CYCLIC", "GEN_BLOCK", "INDIRECT",
// or "COLLAPSED" for [Whole].
func (f Format) Name() string {
	return [...]string{"COLLAPSED", "BLOCK", "BLOCK", "CYCLIC", "GEN_BLOCK", "INDIRECT"}[f.kind]
}

// An Order is the order of a rank's elements in its memory.
type Order int

const (
	// ColumnMajor is Fortran's order, and the default: the first index varies fastest.
	ColumnMajor Order = iota
	// RowMajor is the order of C and gonum: the last index varies fastest.
	RowMajor
)

// A Shadow is the room, along one axis, for copies of the elements just below
// and just above a rank's own.
type Shadow struct{ Low, High int }

// A Mapping says how an array of any shape is spread over ranks and stored on
// them. Its methods return changed copies, and [New] reports any mistake. The
// zero value is [Replicated].
type Mapping struct {
	kind     mappingKind
	formats  []Format
	grid     []int
	ranks    []int
	order    Order
	shadows  []Shadow
	periodic []int
	align    *alignment // with the template, which the first four fields then map
	link     *alignment // with the target that was named
	invalid  error
}

type mappingKind int

const (
	replicated mappingKind = iota
	serial
	distributed
	inherited
)

var (
	// Replicated gives every rank a copy of the whole array.
	Replicated = Mapping{kind: replicated}
	// Serial puts the whole array on rank 0, or on the rank given to [Mapping.On].
	Serial = Mapping{kind: serial}
)

// Dist is HPF's DISTRIBUTE, with one format for each axis. Unless [Mapping.Onto]
// says otherwise, the distributed axes share the ranks as evenly as possible,
// larger counts first. If all formats are [Whole], the array is replicated.
func Dist(formats ...Format) Mapping {
	return Mapping{kind: distributed, formats: slices.Clone(formats)}
}

// Onto sets the processor grid: one extent for each distributed axis. Ranks
// beyond the grid hold nothing.
//
// A grid with more processors than there are ranks is folded, as is a [GenBlock] with
// more sizes. Blocks are cut as for the full grid, and along each axis a rank takes
// those of neighbouring processors.
func (m Mapping) Onto(grid ...int) Mapping {
	m.grid = slices.Clone(grid)
	return m
}

// On restricts the mapping to the given ranks, which fill the grid in that order.
func (m Mapping) On(ranks ...int) Mapping {
	m.ranks = append([]int{}, ranks...)
	return m
}

// Ranks returns the ranks given to [Mapping.On], or nil if there are none.
func (m Mapping) Ranks() []int { return slices.Clone(m.ranks) }

// Ordered sets the storage order.
func (m Mapping) Ordered(order Order) Mapping {
	m.order = order
	return m
}

// Shadow gives each axis a shadow of that width on both sides. A [Cyclic] or
// [Indirect] axis cannot have one.
func (m Mapping) Shadow(widths ...int) Mapping {
	m.shadows = nil
	for _, w := range widths {
		m.shadows = append(m.shadows, Shadow{w, w})
	}
	return m
}

// UnevenShadow is [Mapping.Shadow] with a separate width for each side.
func (m Mapping) UnevenShadow(shadows ...Shadow) Mapping {
	m.shadows = slices.Clone(shadows)
	return m
}

// Periodic makes the shadows of those axes wrap round the array. Other shadow
// cells beyond its edge hold zero.
func (m Mapping) Periodic(axes ...int) Mapping {
	m.periodic = slices.Compact(slices.Sorted(slices.Values(axes)))
	return m
}

// IsSerial reports whether m was made from [Serial], without [Align].
func (m Mapping) IsSerial() bool { return m.kind == serial && m.align == nil }

// check finds the mistakes that do not depend on the shape or the rank count.
func (m Mapping) check() error {
	if m.invalid != nil {
		return m.invalid
	}
	spread := 0
	for axis, f := range m.formats {
		if f.kind != whole {
			spread++
		}
		switch {
		case (f.kind == sizedBlock || f.kind == cyclic) && f.size < 1:
			return fmt.Errorf("axis %d has block size %d; it must be at least 1", axis, f.size)
		case f.kind == genBlock && (len(f.sizes) == 0 || slices.Min(f.sizes) < 0):
			return fmt.Errorf("GEN_BLOCK on axis %d needs one size, 0 or more, for each processor", axis)
		}
	}
	for axis, s := range m.shadows {
		if min(s.Low, s.High) < 0 || max(s.Low, s.High) > maxShadow {
			return fmt.Errorf("the shadow of axis %d is %d:%d; widths run from 0 to %d", axis, s.Low, s.High, maxShadow)
		}
	}
	switch {
	case len(m.formats) > MaxAxes:
		return fmt.Errorf("it has %d axes; the limit is %d", len(m.formats), MaxAxes)
	case len(m.grid) > 0 && len(m.grid) != spread:
		return fmt.Errorf("ONTO needs one extent for each distributed axis: %d, not %d", spread, len(m.grid))
	case len(m.grid) > 0 && slices.Min(m.grid) < 1:
		return fmt.Errorf("ONTO has an extent of %d; each must be at least 1", slices.Min(m.grid))
	case m.ranks != nil && len(m.ranks) == 0:
		return fmt.Errorf("ON names no rank")
	case m.kind == serial && len(m.ranks) > 1:
		return fmt.Errorf("SERIAL has one owner, not %d; use REPLICATED for several", len(m.ranks))
	case m.order != ColumnMajor && m.order != RowMajor:
		return fmt.Errorf("storage order %d is neither ColumnMajor nor RowMajor", m.order)
	}
	return nil
}
