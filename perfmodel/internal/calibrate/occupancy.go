package calibrate

import (
	"math"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// planOccupancies times local work while one, some and all ranks of the first host do it,
// since they share its cache and memory.
func (c *calibration) planOccupancies() {
	host := c.hosts[0]
	counts := distinct(1, 1, len(host)/4, len(host)/2, len(host))
	c.profile.Occupancies = make([]machine.Occupancy, len(counts))
	c.self = c.split(c.team, c.team.Rank())
	var memory [2][]float64
	for i, ranks := range counts {
		g, occupancy := c.group(host[:ranks]), &c.profile.Occupancies[i]
		occupancy.Ranks = ranks
		most := max(c.hostBytes/ranks, c.rankBytes)
		c.onMembers(g, func() { c.planMoves(g, &occupancy.Moves, &memory, most/2) })
		c.onMembers(g, func() { c.planSolver(g, &occupancy.Narrow, narrow, most) })
		c.onMembers(g, func() { c.planSolver(g, &occupancy.Wide, wide, most/2) })
		c.onMembers(g, func() { c.planSolver(g, &occupancy.Ragged, ragged, most/2) })
	}
}

const widestBlock = 56

// planMoves times matrices of all sizes in the same two buffers, with up to most
// bytes on a rank. Collective over the group.
func (c *calibration) planMoves(g *group, m *machine.Moves, memory *[2][]float64, most int) {
	ranks := g.team.Size()
	shapeFor := func(bytes int) (rows, columns int) {
		columns = ranks * max(int(math.Sqrt(float64(bytes/8/ranks))), 1)
		return ranks * max(bytes/8/columns, 1), columns
	}
	rows, columns := shapeFor(most)
	elements := (rows/ranks + widestBlock) * columns * 9 / 8
	for k := range memory {
		g.agree(func() {
			if len(memory[k]) < elements { // an array's memory can be mapped by peers, and filling it touches its pages
				memory[k] = collective.Must(global.Full(c.self, layout.Serial, []int{elements}, 1.0)).Local().Data()
			}
		})
	}
	add := func(curve *fit.Curve, from, to layout.Mapping) {
		c.add(g, series{curve, geometricSizes(256, most, c.step*c.step), 1, 1, func(bytes int) (func(), int) {
			rows, columns := shapeFor(bytes)
			src, _ := arrayIn(g.team, from, memory[0], rows, columns)
			dst, largest := arrayIn(g.team, to, memory[1], rows, columns)
			return func() { collective.Check(global.Copy(dst, src)) }, 8 * largest
		}})
	}
	byRows, byColumns := layout.Dist(layout.Block, layout.Whole), layout.Dist(layout.Whole, layout.Block)
	cyclicRows := func(n int) layout.Mapping { return layout.Dist(layout.Cyclic(n), layout.Whole) }
	add(&m.Copy, byColumns, byColumns)
	add(&m.LongRuns, byColumns, byRows)
	add(&m.ShortRuns, cyclicRows(24), cyclicRows(widestBlock))
	add(&m.Elements, cyclicRows(2), cyclicRows(7))
	add(&m.Reorder, byColumns.Ordered(layout.RowMajor), byColumns)
}

// arrayIn returns an array in the given memory, and the size of its largest part.
func arrayIn(t *runtime.Team, m layout.Mapping, memory []float64, shape ...int) (*runtime.Array[float64], int) {
	l := collective.Must(layout.New(m, t.Size(), shape...))
	part := l.Part(t.Rank())
	view, err := storage.WrapPart(memory[:part.Size()], part)
	collective.Check(t.Agree(err))
	return (*runtime.Array[float64])(dist.Over((*team.Team)(t), l, view)), l.Part(0).Size()
}
