package arrayio

import (
	"io"
	"iter"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/files/mtx"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// pieceSize is the most elements that a rank turns into text at a time.
const pieceSize = 16 << 10

// A tiling cuts a matrix into pieces that are consecutive in the file: several
// whole columns, or part of one. The cuts depend on the shape alone, so each piece
// can be a gzip member and the bytes still be the same for any team. The pieces
// are distributed cyclically over a grid, so that each round writes the next range of the file.
type tiling struct {
	rows, cols    int
	height, width int // of a piece
	down, across  int // the grid
}

func newTiling(rows, cols, ranks int) tiling {
	g := tiling{rows: rows, cols: cols, height: max(min(rows, pieceSize), 1)}
	g.width = pieceSize / g.height
	g.down = max(min((rows+g.height-1)/g.height, ranks), 1)
	g.across = ranks / g.down
	return g
}

func (g tiling) layout(ranks int, shape []int) (*layout.Layout, error) {
	formats := []layout.Format{layout.Cyclic(g.height), layout.Cyclic(g.width)}
	grid := []int{g.down, g.across}
	return layout.New(layout.Dist(formats[:len(shape)]...).Onto(grid[:len(shape)]...), ranks, shape...)
}

// position returns the place of a rank's piece among those of a round.
func (g tiling) position(rank int) int {
	if rank >= g.down*g.across {
		return rank
	}
	return rank%g.across*g.down + rank/g.across
}

// rounds yields the size of a rank's piece in each round, which may be 0.
func (g tiling) rounds(rank int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for col := 0; col < g.cols && g.rows > 0; col += g.across * g.width {
			width := min(max(g.cols-col-rank%g.across*g.width, 0), g.width)
			for row := 0; row < g.rows; row += g.down * g.height {
				height := min(max(g.rows-row-rank/g.across*g.height, 0), g.height)
				if !yield(height * width) {
					return
				}
			}
		}
	}
}

func writeMtx[T runtime.Element](path string, a *dist.Array[T], f format) {
	c, shape := a.Team().Comm(), a.Layout().Shape()
	collective.Require(len(shape) == 1 || len(shape) == 2,
		"the array has %s, but Matrix Market holds 1 or 2; use .npy", human.Count(len(shape), "axis", "axes"))
	rows, cols := shape[0], 1
	if len(shape) == 2 {
		cols = shape[1]
	}
	g := newTiling(rows, cols, c.Size())
	to := collective.Must(g.layout(c.Size(), shape))
	bar := writingBar(path, to.Part(c.Rank()).Size())
	defer bar.Close()
	collective.Check(teamfile.Replace(a.Team(), path, func(w io.WriterAt) {
		withElements(a, to, func(mine []T) {
			out := teamfile.Appender{File: w, Team: a.Team(), Position: g.position(c.Rank()), Compress: f == formatGzip}
			var text []byte
			if c.Rank() == 0 {
				text = mtx.ArrayHeader[T](rows, cols)
			}
			out.Append(text)
			for n := range g.rounds(c.Rank()) {
				text, mine = mtx.AppendValues(text[:0], mine[:n]), mine[n:]
				out.Append(text)
				bar.Add(int64(n))
			}
			out.Finish()
		})
	}))
}
