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

// planCrowds times local work while one, some and all ranks of the first host do it,
// since they share its cache and memory.
func (c *calibration) planCrowds() {
	host := c.hosts[0]
	counts := distinct(1, 1, len(host)/4, len(host)/2, len(host))
	c.profile.Crowds = make([]machine.Crowd, len(counts))
	c.alone = collective.Must(c.team.Split(c.team.Rank()))
	problems := &problems{team: c.alone, made: map[problemKey]*problem{}}
	var memory [2][]float64
	for i, ranks := range counts {
		g, crowd := c.group(host[:ranks]), &c.profile.Crowds[i]
		crowd.Ranks = ranks
		most := max(c.hostBytes/ranks, c.rankBytes)
		c.within(g, func() { c.planMoves(g, &crowd.Moves, &memory, most/2) })
		c.within(g, func() { c.planSolver(g, &crowd.Narrow, problems, narrow, most) })
		c.within(g, func() { c.planSolver(g, &crowd.Wide, problems, wide, most/2) })
		c.within(g, func() { c.planSolver(g, &crowd.Ragged, problems, ragged, most/2) })
	}
}

const widestBlock = 56

// planMoves times matrices of all sizes in the same two stretches of memory, with up to so
// many bytes on a rank. Collective over the group.
func (c *calibration) planMoves(g *group, m *machine.Moves, memory *[2][]float64, most int) {
	ranks := g.team.Size()
	shapeFor := func(bytes int) (rows, columns int) {
		columns = ranks * max(int(math.Sqrt(float64(bytes/8/ranks))), 1)
		return ranks * max(bytes/8/columns, 1), columns
	}
	rows, columns := shapeFor(most)
	room := (rows/ranks + widestBlock) * columns * 9 / 8
	for k := range memory {
		var err error
		if len(memory[k]) < room {
			memory[k], err = shared(c.alone, room)
		}
		collective.Check(g.team.Agree(err))
	}
	add := func(curve *fit.Curve, from, to layout.Mapping) {
		c.add(g, series{curve, ladder(256, most, c.step*c.step), 1, 1, func(bytes int) (func(), int) {
			rows, columns := shapeFor(bytes)
			src, _ := over(g.team, from, memory[0], rows, columns)
			dst, largest := over(g.team, to, memory[1], rows, columns)
			return func() { collective.Check(global.Copy(dst, src)) }, 8 * largest
		}})
	}
	byRows, byColumns := layout.Dist(layout.Block, layout.Whole), layout.Dist(layout.Whole, layout.Block)
	dealt := func(n int) layout.Mapping { return layout.Dist(layout.Cyclic(n), layout.Whole) }
	add(&m.Copy, byColumns, byColumns)
	add(&m.LongRuns, byColumns, byRows)
	add(&m.ShortRuns, dealt(24), dealt(widestBlock))
	add(&m.Elements, dealt(2), dealt(7))
	add(&m.Reorder, byColumns.Ordered(layout.RowMajor), byColumns)
}

// over returns an array in the given memory, and the size of its largest part.
func over(t *runtime.Team, m layout.Mapping, memory []float64, shape ...int) (*runtime.Array[float64], int) {
	l := collective.Must(layout.New(m, t.Size(), shape...))
	part := l.Part(t.Rank())
	view, err := storage.WrapPart(memory[:part.Size()], part)
	collective.Check(t.Agree(err))
	return (*runtime.Array[float64])(dist.Over((*team.Team)(t), l, view)), l.Part(0).Size()
}

// shared returns memory that peers can map, with its pages touched.
func shared(alone *runtime.Team, elements int) ([]float64, error) {
	a, err := global.Full(alone, layout.Serial, []int{elements}, 1.0)
	if err != nil {
		return nil, err
	}
	return a.Local().Data(), nil
}
