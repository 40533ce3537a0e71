package fem

import (
	"context"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/sparse"
)

// An assembly makes the rows of one rank's nodes, from all cells that touch them. Cells on
// a cut are thus integrated twice, but nothing is sent, and each sum has the same order on
// any number of ranks.
type assembly struct {
	*problem
	ctx   context.Context
	bar   *progress.Bar
	steps int

	own        []int32
	local      []int32 // each node's index in own, or -1
	starts     []int   // of each own node's neighbours
	neighbours []int32 // ascending, with the node itself
	blocks     []float64
	rhs        []float64
}

// assemble returns this rank's entries and right-hand side. Not collective.
func (p *problem) assemble(ctx context.Context) (*sparse.Triplets, []float64, error) {
	steps := p.Cells()
	for _, l := range p.loads {
		for _, b := range l.blocks {
			steps += b.Len()
		}
	}
	a := &assembly{problem: p, ctx: ctx, bar: progress.Start("assembling", int64(steps)), local: make([]int32, p.Nodes())}
	defer a.bar.Close()
	for node, owner := range p.owners {
		if a.local[node] = -1; int(owner) == p.rank() {
			a.local[node], a.own = int32(len(a.own)), append(a.own, int32(node))
		}
	}
	a.connect()
	a.blocks, a.rhs = make([]float64, len(a.neighbours)*p.width*p.width), make([]float64, len(a.own)*p.width)
	if err := a.addCells(); err != nil {
		return nil, nil, err
	}
	for _, l := range p.loads {
		if err := a.addLoad(l); err != nil {
			return nil, nil, err
		}
	}
	return a.eliminate(), a.rhs, nil
}

// step counts an element, and now and then looks up from the work.
func (a *assembly) step() error {
	if a.steps++; a.steps%4096 != 1 {
		return nil
	}
	a.team.Beat()
	a.bar.Set(int64(a.steps))
	return a.ctx.Err()
}

func (a *assembly) touches(nodes []int32) bool {
	return slices.ContainsFunc(nodes, func(node int32) bool { return a.local[node] >= 0 })
}

// connect finds the neighbours of this rank's nodes.
func (a *assembly) connect() {
	type address struct{ block, index int32 }
	each := func(visit func(i int32, c *cell)) {
		for c := range a.allCells() {
			for _, node := range c.nodes {
				if i := a.local[node]; i >= 0 {
					visit(i, c)
				}
			}
		}
	}
	next := make([]int, len(a.own)+1)
	each(func(i int32, _ *cell) { next[i+1]++ })
	for i := range a.own {
		next[i+1] += next[i]
	}
	around := make([]address, next[len(a.own)])
	each(func(i int32, c *cell) {
		around[next[i]] = address{int32(c.block), int32(c.index)}
		next[i]++
	})
	a.starts = make([]int, len(a.own)+1)
	seenBy, start := make([]int32, a.Nodes()), 0
	for i, end := range next[:len(a.own)] {
		for _, c := range around[start:end] {
			for _, node := range a.whole.Blocks[c.block].Element(int(c.index)) {
				if seenBy[node] != int32(i+1) {
					seenBy[node], a.neighbours = int32(i+1), append(a.neighbours, node)
				}
			}
		}
		slices.Sort(a.neighbours[a.starts[i]:])
		a.starts[i+1], start = len(a.neighbours), end
	}
}

func (a *assembly) addCells() error {
	var k stiffness
	size := a.width * a.width
	for c := range a.allCells() {
		if err := a.step(); err != nil {
			return err
		}
		if !a.touches(c.nodes) {
			continue
		}
		c.Place(a.framed, c.nodes)
		if err := a.stiffen(&k, c); err != nil {
			return err
		}
		for r, node := range c.nodes {
			i := a.local[node]
			if i < 0 {
				continue
			}
			row := a.neighbours[a.starts[i]:a.starts[i+1]]
			for s, other := range c.nodes {
				slot, _ := slices.BinarySearch(row, other)
				block := a.blocks[(a.starts[i]+slot)*size:][:size]
				for e := range block {
					block[e] += k[r][s][e]
				}
			}
		}
	}
	return nil
}

// eliminate moves the columns of fixed unknowns to the right-hand side. Their rows keep the
// diagonal and get 0 on the right, so they add nothing to a residual or to its scale.
func (a *assembly) eliminate() *sparse.Triplets {
	var entries sparse.Triplets
	n := a.width
	for i, node := range a.own {
		for axis := range n {
			row, rhs := int(node)*n+axis, &a.rhs[i*n+axis]
			for slot := a.starts[i]; slot < a.starts[i+1]; slot++ {
				for k, value := range a.blocks[(slot*n+axis)*n:][:n] {
					column := int(a.neighbours[slot])*n + k
					if column == row || !a.fixed[row] && !a.fixed[column] {
						entries.Add(row, column, value)
					}
					// A uniform field exerts no force, so only differences from this node's datum count.
					known := a.datumOf(column)
					if a.fixed[column] {
						known = a.prescribed[column]
					}
					*rhs -= value * (known - a.datumOf(int(node)*n+k))
				}
			}
			if a.fixed[row] {
				*rhs = 0
			}
		}
	}
	return &entries
}
