package lapack

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/lapack/internal/scalapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A grid is where ScaLAPACK works. It is only a description; see [operation.context].
type grid struct {
	procs [2]int
	ranks []int // in row-major order
	block int
}

// A tuning bounds the block size for a kind of work.
type tuning struct{ least, most int }

// blockSize is about a thirty-second of the columns, in multiples of 8: with larger blocks a
// narrow matrix would be factored mostly inside panels, which is slow.
func (t tuning) blockSize(columns int) int { return min(max((columns+128)/256*8, t.least), t.most) }

var (
	forLU       = tuning{64, 64}
	forCholesky = tuning{64, 128}
	forQR       = tuning{16, 64}
	forProduct  = tuning{128, 128}
	forSpectrum = tuning{32, 32}
)

const (
	// columnBias favours grids of more columns than rows: pivots and reflectors are
	// worked out down a column of the grid, so short columns communicate less.
	columnBias = 2
	// panel is the width of the panels that PBLAS multiplies.
	panel = 256
	// largestBlock is the most that is worth factoring in place: a block is one rank's work.
	largestBlock = 512
	// maxGrids is how many a team keeps: each holds four communicators, and MPI has few to give.
	maxGrids = 8
)

func blocksIn(n, block int) int { return max((n+block-1)/block, 1) }

// choose returns the grid for a matrix: of those that use most ranks and leave none
// empty, the one in which a rank's part has the shortest edges.
func (s *settings) choose(ranks int, t tuning, rows, columns int) grid {
	g := grid{block: t.blockSize(columns)}
	if s.block != nil {
		g.block = *s.block
		collective.Require(g.block >= 1, "the block size is %d; it must be at least 1", g.block)
	}
	g.block = min(g.block, max(rows, columns, 1))
	most := [2]int{blocksIn(rows, g.block), blocksIn(columns, g.block)}
	if s.procs != nil {
		g.procs = *s.procs
		collective.Require(min(g.procs[0], g.procs[1]) >= 1 && g.procs[0] <= ranks/g.procs[1], "a grid of %dx%d does not fit a team of %s",
			g.procs[0], g.procs[1], human.Count(ranks, "rank", "ranks"))
		g.procs = [2]int{min(g.procs[0], most[0]), min(g.procs[1], most[1])}
	} else {
		g.procs = bestShape(ranks, most, float64(rows), float64(columns)*columnBias)
	}
	for rank := range g.procs[0] * g.procs[1] {
		g.ranks = append(g.ranks, rank)
	}
	return g
}

func bestShape(ranks int, most [2]int, height, width float64) (best [2]int) {
	shape := func(rows int) [2]int { return [2]int{rows, min(ranks/rows, most[1])} }
	busiest, least := 0, math.Inf(1)
	for rows := 1; rows <= min(ranks, most[0]); rows++ {
		busiest = max(busiest, rows*shape(rows)[1])
	}
	for rows := 1; rows <= min(ranks, most[0]); rows++ {
		// A prime number of ranks would otherwise make a line.
		s := shape(rows)
		if edges := height/float64(s[0]) + width/float64(s[1]); s[0]*s[1] >= busiest-busiest/10 && edges < least {
			best, least = s, edges
		}
	}
	return best
}

// Mapping returns the block-cyclic mapping that this package would give a matrix of
// that shape, in order to factor it. With [InPlace], and no other [Onto] or
// [BlockSize], an array made with it is not copied.
//
// Not collective.
func Mapping(t *runtime.Team, rows, columns int, options ...Option) (m layout.Mapping, err error) {
	err = collective.Attempt(func() {
		var s settings
		collective.Require(t != nil, "the team is nil")
		collective.Must(option.Apply(&s, placement, options))
		collective.Require(min(rows, columns) >= 0, "the shape is %dx%d; an extent must not be negative", rows, columns)
		g := s.choose(t.Size(), forLU, rows, columns)
		m = g.mapping(2, g.square())
	})
	if err != nil {
		return m, fmt.Errorf("lapack.Mapping: %w", err)
	}
	return m, nil
}

func (g grid) square() [2]int { return [2]int{g.block, g.block} }

// mapping returns ScaLAPACK's layout for a matrix, or for a vector, which it takes
// as a matrix of one column.
func (g grid) mapping(axes int, blocks [2]int) layout.Mapping {
	m, ranks := layout.Dist(layout.Cyclic(blocks[0]), layout.Cyclic(blocks[1])).Onto(g.procs[:]...), g.ranks
	if axes == 1 {
		m, ranks = layout.Dist(layout.Cyclic(blocks[0])).Onto(g.procs[0]), nil
		for row := range g.procs[0] {
			ranks = append(ranks, g.ranks[row*g.procs[1]])
		}
	}
	if slices.IsSorted(ranks) && ranks[len(ranks)-1] == len(ranks)-1 {
		return m
	}
	return m.On(ranks...)
}

// holds reports whether l is stored as ScaLAPACK would on g.
func (g grid) holds(l *layout.Layout, blocks [2]int) bool {
	wanted, err := layout.New(g.mapping(l.Axes(), blocks), l.Ranks(), l.Shape()...)
	return err == nil && wanted.SameStorage(l)
}

// blocksOf returns the block sizes of l's divided axes, and otherwise the one given.
func blocksOf(l *layout.Layout, otherwise int) [2]int {
	blocks := [2]int{otherwise, otherwise}
	for k, procs := range hidden.Of(l).Divisions() {
		if procs > 1 && l.BlockSize(k) > 0 {
			blocks[k] = min(l.BlockSize(k), max(l.Extent(k), 1))
		}
	}
	return blocks
}

// gridUnder returns the grid that a matrix lies on, if ScaLAPACK could take it there.
func gridUnder(l *layout.Layout, block int) (g grid, ok bool) {
	if l.Axes() != 2 || l.Size() == 0 {
		return g, false
	}
	blocks := blocksOf(l, 0)
	g.block = cmp.Or(blocks[0], blocks[1], block)
	blocks = blocksOf(l, g.block)
	for k, procs := range hidden.Of(l).Divisions() {
		g.procs[k] = min(procs, blocksIn(l.Extent(k), blocks[k]))
	}
	for cell := range g.procs[0] * g.procs[1] {
		g.ranks = append(g.ranks, l.Owner(cell/g.procs[1]*blocks[0], cell%g.procs[1]*blocks[1]))
	}
	return g, g.holds(l, blocks)
}

// placeFactors chooses the operation's grid for factoring a matrix.
func (o *operation[T]) placeFactors(t tuning, a *runtime.Array[T]) {
	rows, columns := size(a)
	o.grid = o.choose(o.team.Size(), t, rows, columns)
	if own, ok := gridUnder(a.Layout(), o.grid.block); ok && o.Has(inPlace) && !o.Has(placement) &&
		own.block <= largestBlock && own.holds(a.Layout(), own.square()) {
		o.grid = own
	}
}

// placeProduct chooses the operation's grid for PBLAS, which takes any block sizes: that of
// the largest operand, if it keeps about as many ranks busy as the best would.
func (o *operation[T]) placeProduct(arrays ...*runtime.Array[T]) {
	largest := slices.MaxFunc(arrays, func(a, b *runtime.Array[T]) int { return cmp.Compare(a.Layout().Size(), b.Layout().Size()) })
	rows, columns := size(largest)
	o.grid = o.choose(o.team.Size(), forProduct, rows, columns)
	if own, ok := gridUnder(largest.Layout(), o.grid.block); ok && !o.Has(placement) && len(own.ranks) >= len(o.grid.ranks) {
		o.grid.procs, o.grid.ranks = own.procs, own.ranks
	}
	o.grid.requireInt32(largest.Shape(), o.grid.square())
}

// localExtent returns how many of n indices a row or column of the grid holds: ScaLAPACK's NUMROC.
func localExtent(n, block, procs, at int) int {
	cycle := block * procs
	return n/cycle*block + min(max(n%cycle-at*block, 0), block)
}

// largestPart returns the rows and columns that the first rank holds of a matrix.
func (g grid) largestPart(rows, columns int, blocks [2]int) (int, int) {
	return localExtent(rows, blocks[0], g.procs[0], 0), localExtent(columns, blocks[1], g.procs[1], 0)
}

func (g grid) requireInt32(shape []int, blocks [2]int) {
	rows, columns := matrixSize(shape)
	collective.Require(max(rows, columns) <= math.MaxInt32, "an extent of %d is %w", max(rows, columns), ErrTooLarge)
	rows, columns = g.largestPart(rows, columns, blocks)
	collective.Require(rows*columns <= math.MaxInt32, "a rank would hold %d elements of an array of shape %s, which is %w; use more ranks",
		rows*columns, human.Shape(shape), ErrTooLarge)
}

// context returns the BLACS context of the operation's grid, which the team keeps. Collective.
func (o *operation[T]) context() scalapack.Grid {
	const prefix = "lapack grid "
	t, key := o.Team, fmt.Sprint(prefix, o.grid.procs, o.grid.ranks)
	if _, known := t.Kept(key); !known {
		collective.Check(t.CheckGrid(o.grid.procs[0] * o.grid.procs[1]))
		o.Communicate(func(*mpi.Comm) error {
			comm, err := t.NativeComm()
			if err == nil {
				t.Evict(prefix, maxGrids-1)
				made := scalapack.NewGrid(comm, o.grid.procs[0], o.grid.procs[1], o.grid.ranks...)
				t.Keep(key, int(made), made.Free)
			}
			return err
		})
	}
	context, _ := t.Kept(key)
	return scalapack.Grid(context)
}
