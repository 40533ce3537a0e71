package workload

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/internal/mesh"
)

// METIS takes too long for more parts than this, unless the mesh is small.
const maxParts, smallMesh = 1024, 16 * 1024

// A body is what trine fem solves if it is given only a mesh: the whole boundary is fixed,
// and the load is uniform.
type body struct {
	*mesh.Mesh
	graph   mesh.Graph
	width   int                     // unknowns at a node
	free    []int32                 // the nodes that are not fixed
	coupled pattern                 // by node; one that is fixed has only itself
	finest  func() ([]int32, error) // the partition into maxParts, which serves all larger jobs
}

// ReadMesh reads or builds a mesh, for Poisson's equation or elasticity.
func ReadMesh(name string, elastic bool) (Workload, error) {
	m, err := mesh.Open(name)
	if err != nil {
		return nil, err
	}
	b := &body{Mesh: m, graph: m.Graph(), width: 1, coupled: pattern{Start: []int{0}}}
	b.finest = sync.OnceValues(func() ([]int32, error) { return b.graph.Partition(maxParts) })
	if elastic {
		b.width = m.Dim
	}
	if err := b.flatten(); err != nil {
		return nil, err
	}
	fixed := make([]bool, m.NumNodes())
	for _, node := range m.BoundaryNodes() {
		fixed[node] = true
	}
	for node := range int32(len(fixed)) {
		c := &b.coupled
		if c.Adjacent = append(c.Adjacent, node); !fixed[node] {
			b.free = append(b.free, node)
			for _, other := range b.graph.Neighbours(int(node)) {
				if !fixed[other] {
					c.Adjacent = append(c.Adjacent, other)
				}
			}
		}
		c.Start = append(c.Start, len(c.Adjacent))
	}
	return b, nil
}

func (b *body) Summary() Summary {
	nodes, w := b.NumNodes(), b.width
	fixed := nodes - len(b.free)
	s := Summary{
		Name: []string{"Poisson's equation", "elasticity"}[min(w-1, 1)] + " on " + b.Name + " with its boundary fixed",
		Rows: nodes * w, Entries: (len(b.coupled.Adjacent)-fixed)*w*w + fixed*w,
		// Every rank has the whole mesh, and the owner and any fixed value of each unknown.
		FixedBytes: float64(nodes * (36 + 25*w)),
		Triplets:   1.25, // they are made from a rank's summed blocks
	}
	for _, block := range b.Blocks {
		s.FixedBytes += float64(4*len(block.Nodes) + 8*len(block.Tags))
	}
	return s
}

func (b *body) Shares(job *machine.Job) ([]machine.Share, error) {
	parts, partition := job.Ranks, func() ([]int32, error) { return b.graph.Partition(job.Ranks) }
	if parts >= maxParts && b.NumNodes() > smallMesh {
		parts, partition = maxParts, b.finest
	}
	owner, err := partition()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.Name, err)
	}
	shares := divide(b.coupled, owner, &machine.Job{Ranks: parts, PerHost: job.PerHost})
	// Smaller parts keep their number of neighbours, and their halos shrink as surfaces do.
	job.Doubts |= machine.GuessedPartition.If(parts < job.Ranks)
	volume, w := float64(parts)/float64(job.Ranks), float64(b.width)
	surface := math.Pow(volume, 1-1/float64(b.Dim))
	for i := range shares {
		s := &shares[i]
		s.Rows, s.Entries, s.Ragged = s.Rows*volume*w, s.Entries*volume*w*w, s.Ragged*volume
		s.Near.Bytes, s.Far.Bytes = s.Near.Bytes*surface*w, s.Far.Bytes*surface*w
	}
	return shares, nil
}

// Iterations counts them if that is quick. Otherwise it solves on the heart of the mesh, with
// the rest fixed. Iterations grow as 1/h, and so as the number of layers round the heart.
func (b *body) Iterations(ctx context.Context, tolerance float64) (fit.Range, error) {
	nodes := b.free
	heart, layers := b.deepest(nodes)
	depth, perNode := layers, float64(b.Summary().Entries)/float64(b.NumNodes())
	// This guess at the iterations is generous, so that the trial ends within its bounds.
	for radius := b.NumNodes(); float64(len(nodes))*perNode*float64(50+10*depth) > maxVisits && radius > 1; {
		nodes, radius = b.spread([]int32{heart}, radius, nil)
		_, depth = b.deepest(nodes)
		radius = radius * 4 / 5
	}
	s, err := b.assemble(nodes)
	if err != nil {
		return fit.Range{}, err
	}
	r, err := s.iterations(ctx, tolerance)
	if len(nodes) < len(b.free) {
		r = fit.Range{Low: 0.7 * r.Low, Mid: r.Mid, High: 1.5 * r.High}.Times(float64(layers) / float64(depth))
	}
	return r, err
}

// deepest returns the node of a set that lies farthest from its edge, and in which layer.
func (b *body) deepest(nodes []int32) (node int32, layer int) {
	outside := slices.Repeat([]bool{true}, b.NumNodes())
	for _, node := range nodes {
		outside[node] = false
	}
	var edge []int32
	for _, node := range nodes {
		if slices.ContainsFunc(b.graph.Neighbours(int(node)), func(other int32) bool { return outside[other] }) {
			edge = append(edge, node)
		}
	}
	if edge == nil {
		return 0, 1
	}
	reached, layers := b.spread(edge, len(nodes), outside)
	return reached[len(reached)-1], layers
}

// spread returns a first layer of free nodes and those round it, up to so many layers in all.
// It avoids the nodes that are seen.
func (b *body) spread(reached []int32, most int, seen []bool) (_ []int32, layers int) {
	if seen == nil {
		seen = make([]bool, b.NumNodes())
	}
	for _, node := range reached {
		seen[node] = true
	}
	for start := 0; start < len(reached); {
		if layers++; layers >= most {
			break
		}
		layer := reached[start:]
		start = len(reached)
		for _, node := range layer {
			for _, other := range b.coupled.Neighbours(int(node)) {
				if !seen[other] {
					seen[other], reached = true, append(reached, other)
				}
			}
		}
	}
	return reached, layers
}
