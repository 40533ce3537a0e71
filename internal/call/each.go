package call

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// A Loop shares the calls of EACH among the ranks. Its indices span a space of cells, with
// which every operand is aligned; a rank makes the calls for the cells that it holds.
type Loop struct {
	Indices  []string // nil for an elemental procedure, which has one for each axis of its arrays
	Operands []*Operand

	// Cells is this rank's part of the space, Counts its extents, and Calls its size.
	Cells  layout.Part
	Counts []int
	Calls  int
	// Failed is the position in Cells of the first call that failed, or -1. The first index varies fastest.
	Failed int
}

// Whole is the subscript of an axis that each call gets whole.
const Whole = -1

// An Operand is an array of which each call gets a piece.
type Operand struct {
	Name       string
	Intent     Intent
	Size       int   // of an element, in bytes
	Subscripts []int // by axis: an index, or Whole. Plan sets them for an elemental procedure
	RowMajor   bool  // the procedure wants its pieces so

	Absent bool
	Given  *layout.Layout // nil for an array that the call makes
	// Shape is needed only for such an array, and only on its Whole axes. Plan completes it.
	Shape []int
	// Declared is where Plan puts it.
	Declared *layout.Layout
}

// Plan chooses the mapping of the cells and of each operand, alike on all ranks. Not collective.
func (l *Loop) Plan(ranks, rank int) error {
	operands := slices.DeleteFunc(slices.Clone(l.Operands), func(o *Operand) bool { return o.Absent })
	find := l.indexExtents
	if l.Indices == nil {
		find = commonShape
	}
	extents, err := find(operands)
	if err != nil {
		return err
	}
	for _, o := range operands {
		if o.Given != nil {
			o.Shape = o.Given.Shape()
			continue
		}
		for axis, index := range o.Subscripts {
			if index != Whole {
				o.Shape[axis] = extents[index]
			}
		}
	}
	space, err := chooseSpace(operands, extents, ranks)
	if err != nil {
		return err
	}
	for _, o := range operands {
		if o.Declared, err = o.alignedWith(space, operands); err != nil {
			return Blame(o.Name, err)
		}
	}
	l.Cells = space.Part(rank)
	if l.Counts, l.Calls = l.Cells.Shape(), 0; l.Cells.Replica() >= 0 {
		l.Calls = l.Cells.Size()
	}
	return nil
}

// indexExtents returns the extent of each index, on which the operands must agree.
func (l *Loop) indexExtents(operands []*Operand) ([]int, error) {
	extents, from := make([]int, len(l.Indices)), make([]*Operand, len(l.Indices))
	for _, o := range operands {
		if o.Given == nil {
			continue
		}
		if o.Given.Axes() != len(o.Subscripts) {
			return nil, Blame(o.Name, fmt.Errorf("it has shape %s, but EACH gives it %s; pass an array with one axis for each",
				human.Shape(o.Given.Shape()), human.Count(len(o.Subscripts), "subscript", "subscripts")))
		}
		for axis, index := range o.Subscripts {
			if n := o.Given.Extent(axis); index != Whole && from[index] == nil {
				extents[index], from[index] = n, o
			} else if index != Whole && n != extents[index] {
				return nil, Blame(o.Name, fmt.Errorf("its shape, %s, gives the index %s an extent of %d, but that of %q, %s, gives it %d; pass arrays that agree",
					human.Shape(o.Given.Shape()), l.Indices[index], n, from[index].Name, human.Shape(from[index].Given.Shape()), extents[index]))
			}
		}
	}
	if index := slices.Index(from, nil); index >= 0 {
		return nil, fmt.Errorf("all the arrays that have the index %s are absent, so it has no extent; pass one", l.Indices[index])
	}
	return extents, nil
}

// commonShape returns the one shape of an elemental procedure's arrays. An input may have no axes instead.
func commonShape(operands []*Operand) (shape []int, err error) {
	first := slices.IndexFunc(operands, func(o *Operand) bool { return o.Given != nil && o.Given.Axes() > 0 })
	if first >= 0 {
		shape = operands[first].Given.Shape()
	}
	for _, o := range operands {
		o.Subscripts = o.Subscripts[:0]
		switch {
		case o.Given == nil:
			o.Shape = make([]int, len(shape))
		case o.Given.Axes() == 0 && !o.Intent.Written():
			continue
		case !slices.Equal(o.Given.Shape(), shape):
			found := "it has shape " + human.Shape(o.Given.Shape())
			if o.Given.Axes() == 0 {
				found = "it is one value, and is written"
			}
			return nil, Blame(o.Name, fmt.Errorf("%s, but %q has shape %s; pass arrays of one shape", found, operands[first].Name, human.Shape(shape)))
		}
		for index := range shape {
			o.Subscripts = append(o.Subscripts, index)
		}
	}
	return shape, nil
}

// chooseSpace leaves the cells where one of the operands has them, for the one that moves the fewest bytes.
// If none has whole pieces and shares them out, it deals them in blocks.
func chooseSpace(operands []*Operand, extents []int, ranks int) (best *layout.Layout, err error) {
	least, tried := math.Inf(1), map[layout.ID]bool{}
	for _, o := range operands {
		space := o.space(extents)
		if space == nil || tried[space.ID()] {
			continue
		}
		tried[space.ID()] = true
		moved := 0.0
		for _, other := range operands {
			moved += other.bytesMoved(space)
		}
		if moved < least {
			if best, least = space, moved; moved == 0 {
				break
			}
		}
	}
	if best != nil {
		return best, nil
	}
	return evenSpace(extents, ranks)
}

// space returns the layout of the cells under which o stays where it is, or nil if there is no good one.
func (o *Operand) space(extents []int) *layout.Layout {
	given := o.Given
	if given == nil || len(extents) == 0 || given.Replicas() > 1 || given.Ranks() > 1 && given.Template().Mapping().IsSerial() {
		return nil
	}
	subscripts, used := make([]layout.Subscript, len(o.Subscripts)), 0
	for axis, index := range o.Subscripts {
		if subscripts[axis] = layout.Pin(0); index != Whole {
			subscripts[axis] = layout.Follow(index, 1, 0)
			used++
		}
	}
	if used < len(extents) {
		return nil
	}
	space, err := layout.New(layout.Align(given.Mapping(), given.Shape(), subscripts...), given.Ranks(), extents...)
	if err != nil || o.bytesMoved(space) > 0 {
		return nil
	}
	return space
}

func (o *Operand) bytesMoved(space *layout.Layout) float64 {
	if o.Given == nil || o.Given.Axes() == 0 {
		return 0
	}
	if aligned, err := o.align(space, layout.ColumnMajor); err == nil && aligned.SameOwners(o.Given) {
		return 0
	}
	bytes := float64(o.Given.Size()) * float64(o.Size)
	if o.Intent == InOut {
		return 2 * bytes
	}
	return bytes
}

// evenSpace returns the blocks that give the busiest rank the fewest cells. Of equals it takes the longest runs.
func evenSpace(extents []int, ranks int) (best *layout.Layout, err error) {
	if len(extents) == 0 {
		return layout.New(layout.Serial, ranks)
	}
	choices := [][]layout.Format{}
	for index := range slices.Backward(extents) {
		formats := slices.Repeat([]layout.Format{layout.Whole}, len(extents))
		formats[index] = layout.Block
		choices = append(choices, formats)
	}
	for _, formats := range append(choices, slices.Repeat([]layout.Format{layout.Block}, len(extents))) {
		space, err := layout.New(layout.Dist(formats...), ranks, extents...)
		if err != nil {
			return nil, err
		}
		// Rank 0 has the largest block. A few cells more are not worth shorter runs.
		if best == nil || space.Part(0).Size() < best.Part(0).Size()-best.Part(0).Size()/16 {
			best = space
		}
	}
	return best, nil
}

func (o *Operand) align(space *layout.Layout, order layout.Order) (*layout.Layout, error) {
	subscripts := slices.Repeat([]layout.Subscript{layout.Everywhere}, space.Axes())
	for axis, index := range o.Subscripts {
		if index != Whole {
			subscripts[index] = layout.Follow(axis, 1, 0)
		}
	}
	return layout.New(layout.Align(space.Mapping(), space.Shape(), subscripts...).Ordered(order), space.Ranks(), o.Shape...)
}

// alignedWith returns the layout in which the procedure gets o.
func (o *Operand) alignedWith(space *layout.Layout, operands []*Operand) (*layout.Layout, error) {
	if !slices.ContainsFunc(o.Subscripts, func(index int) bool { return index != Whole }) && !o.Intent.Written() {
		return layout.New(layout.Replicated, space.Ranks(), o.Shape...)
	}
	// An array that moves anyway can turn on its way, so that its pieces are contiguous.
	order := layout.ColumnMajor
	if last := len(o.Subscripts) - 1; last > 0 && o.Subscripts[last] == Whole && (o.RowMajor || o.Subscripts[0] != Whole) {
		order = layout.RowMajor
	}
	aligned, err := o.align(space, order)
	if err != nil {
		return nil, err
	}
	// The mapping of an array with the same owners reads better, and keeps a loop's arrays in one order.
	for _, like := range slices.Concat([]*Operand{o}, operands) {
		if g := like.Given; g != nil && slices.Equal(like.Subscripts, o.Subscripts) && aligned.SameOwners(g) {
			return layout.New(hidden.Of(g).AsArgument(layout.Inherit.Ordered(g.Order())), g.Ranks(), o.Shape...)
		}
	}
	return aligned, nil
}

// Next steps the local indices of a cell to those of the next.
func (l *Loop) Next(cell []int) {
	for k, n := range l.Counts {
		if cell[k]++; cell[k] < n {
			return
		}
		cell[k] = 0
	}
}

// index returns the global indices of the cell at a position in this rank's part.
func (l *Loop) index(position int) []int {
	index := make([]int, len(l.Counts))
	for k, n := range l.Counts {
		index[k], position = l.Cells.Indices(k).Global(position%n), position/n
	}
	return index
}

// ErrCell marks the error of a rank one of whose calls has failed.
var ErrCell = errors.New("a call of EACH failed")

// LowestFailure returns the global indices of the first call that failed, and the rank that made it.
// It follows a Run whose error is ErrCell. Collective.
func (l *Loop) LowestFailure(t *team.Team) (index []int, rank int, err error) {
	space, lowest := l.Cells.Layout(), []int{math.MaxInt}
	if l.Failed >= 0 {
		lowest[0] = 0
		for k, i := range slices.Backward(l.index(l.Failed)) {
			lowest[0] = lowest[0]*space.Extent(k) + i
		}
	}
	if err := t.Do("finding the first failure", 0, nil, nil, func() error { return mpi.Allreduce(t.Comm(), lowest, mpi.Min) }); err != nil {
		return nil, 0, err
	}
	for _, n := range space.Shape() {
		index, lowest[0] = append(index, lowest[0]%n), lowest[0]/n
	}
	return index, space.Owner(index...), nil
}

// ErrorOf returns one rank's error on all. Collective.
func ErrorOf(t *team.Team, rank int, own error) (shared error) {
	if t.Comm().Rank() != rank {
		own = nil
	}
	err := t.Do("fetching the first failure", 0, nil, nil, func() error {
		shared = t.Share(own)
		return nil
	})
	return cmp.Or(err, shared)
}

// Uniform returns an array with no axes that holds a value. Not collective.
func Uniform[T storage.Element](t *team.Team, value T) *dist.Array[T] {
	// Neither can fail, with no axes and one element.
	l, _ := layout.New(layout.Replicated, t.Comm().Size())
	view, _ := storage.WrapPart([]T{value}, l.Part(t.Comm().Rank()))
	return dist.Temporary(t, l, view)
}

// NoteUniform makes the ranks compare the value of a uniform input, as they do a scalar.
func NoteUniform[T storage.Element](c *Call, a *dist.Array[T], intent Intent) {
	if l := a.Layout(); l.Axes() == 0 && l.Replicas() == l.Ranks() && intent.Read() {
		view := a.View()
		c.Step = c.Step.Bytes(raw.Cast[byte](view.Data()[view.Origin():][:1]))
	}
}

// Where names a cell for a message, with its indices counted from origin.
func (l *Loop) Where(index []int, origin int) string {
	parts := make([]string, len(index))
	for k, i := range index {
		if parts[k] = fmt.Sprint(i + origin); l.Indices != nil {
			parts[k] = l.Indices[k] + " = " + parts[k]
		}
	}
	switch {
	case len(index) == 0:
		return "for its one element"
	case l.Indices == nil:
		return fmt.Sprintf("at element (%s), counting from %d", strings.Join(parts, ", "), origin)
	}
	return fmt.Sprintf("at %s, counting from %d", strings.Join(parts, ", "), origin)
}
