package workload

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/footprint"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/assembly"
	"github.com/trine-hpc/trine/internal/mesh/domain"
)

// METIS takes too long for more parts than this, unless the mesh is small.
const maxParts, smallMesh = 1024, 16 * 1024

// An Equation returns its name, the components at a node, and a new kernel, for a mesh of some dimension.
type Equation func(dim int) (name string, components int, stiffness assembly.Kernel)

// Poisson is the [Equation] with a conductivity of 1.
func Poisson(int) (string, int, assembly.Kernel) {
	return "Poisson's equation", 1, assembly.Diffusion(assembly.Material{Moduli: assembly.Moduli{Mu: 1}})
}

// Elasticity is the [Equation] with the default material of trine fem.
func Elasticity(dim int) (string, int, assembly.Kernel) {
	material := assembly.Isotropic{Young: 1, Poisson: 0.3, PlaneStress: dim == 2}
	return "elasticity", dim, assembly.Elasticity(assembly.Material{Moduli: material.Moduli()})
}

// A meshProblem is what trine fem solves if it is given only a mesh: a uniform load, with a
// Dirichlet condition on the whole boundary.
type meshProblem struct {
	*domain.Domain
	equation Equation

	graph   mesh.Graph
	free    []int32                 // the nodes that are not constrained
	coupled pattern                 // by node; one that is constrained has only itself
	finest  func() ([]int32, error) // the partition into maxParts, which serves all larger jobs
}

// ReadMesh reads or builds a mesh, and refuses degenerate and tangled cells as package fem does.
func ReadMesh(name string, equation Equation) (Workload, error) {
	m, err := mesh.Open(name)
	if err != nil {
		return nil, err
	}
	p := &meshProblem{equation: equation, graph: m.Graph()}
	if p.Domain, err = domain.New(m); err != nil {
		return nil, err
	}
	reversed := make([]bool, m.NumCells())
	if !m.Structured { // a grid's cells are valid and positively oriented
		if reversed, err = p.Orientations(0, m.NumCells()); err != nil {
			return nil, err
		}
	}
	topology, err := p.Topology(reversed)
	if err != nil {
		return nil, err
	}
	p.finest = sync.OnceValues(func() ([]int32, error) { return p.graph.Partition(maxParts) })
	p.constrain(topology.Boundary)
	return p, nil
}

// constrain finds the free nodes, and the pattern that is left once the others are eliminated.
func (p *meshProblem) constrain(boundary []mesh.Block) {
	constrained := mesh.Used(boundary, p.NumNodes())
	c := pattern{Start: []int{0}}
	for node := range int32(p.NumNodes()) {
		c.Adjacent = append(c.Adjacent, node)
		if !constrained[node] {
			p.free = append(p.free, node)
			for _, other := range p.graph.Neighbours(int(node)) {
				if !constrained[other] {
					c.Adjacent = append(c.Adjacent, other)
				}
			}
		}
		c.Start = append(c.Start, len(c.Adjacent))
	}
	p.coupled = c
}

func (p *meshProblem) Summary() Summary {
	name, n, _ := p.equation(p.Dim)
	nodes := p.NumNodes()
	constrained := nodes - len(p.free)
	return Summary{
		Name:    name + " on " + p.Name + " with its boundary fixed",
		Rows:    nodes * n,
		Entries: (len(p.coupled.Adjacent)-constrained)*n*n + constrained*n,
		Memory:  footprint.FiniteElements(p.Bytes(), nodes, n),
	}
}

func (p *meshProblem) Parts(job *machine.Job) ([]machine.Part, error) {
	count, partition := job.Ranks, func() ([]int32, error) { return p.graph.Partition(job.Ranks) }
	if count >= maxParts && p.NumNodes() > smallMesh {
		count, partition = maxParts, p.finest
	}
	owner, err := partition()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	parts := divide(p.coupled, owner, &machine.Job{Ranks: count, PerHost: job.PerHost})
	// Smaller parts keep their number of neighbours, and their halos shrink as surfaces do.
	job.Extrapolated |= machine.ScaledPartition.If(count < job.Ranks)
	_, components, _ := p.equation(p.Dim)
	volume, n := float64(count)/float64(job.Ranks), float64(components)
	surface := math.Pow(volume, 1-1/float64(p.Dim))
	for i := range parts {
		part := &parts[i]
		part.Rows, part.Entries, part.Ragged = part.Rows*volume*n, part.Entries*volume*n*n, part.Ragged*volume
		part.OnHost.Bytes, part.OffHost.Bytes = part.OnHost.Bytes*surface*n, part.OffHost.Bytes*surface*n
	}
	return parts, nil
}

// Iterations counts them if that is quick. Otherwise it solves on a subdomain round the innermost
// node, with the rest constrained. Iterations grow as 1/h, and so as the depth of that node.
func (p *meshProblem) Iterations(ctx context.Context, tolerance float64) (fit.Range, error) {
	nodes := p.free
	centre, fullDepth := p.innermost(nodes)
	depth, entriesPerNode := fullDepth, float64(p.Summary().Entries)/float64(p.NumNodes())
	// This guess at the iterations is generous, so that the trial solve ends within its bounds.
	for radius := p.NumNodes(); float64(len(nodes))*entriesPerNode*float64(50+10*depth) > maxVisits && radius > 1; {
		nodes, radius = p.breadthFirst([]int32{centre}, radius, make([]bool, p.NumNodes()))
		_, depth = p.innermost(nodes)
		radius = radius * 4 / 5
	}
	s, err := p.assemble(ctx, slices.Sorted(slices.Values(nodes)))
	if err != nil {
		return fit.Range{}, err
	}
	r, err := s.Iterations(ctx, tolerance)
	if len(nodes) < len(p.free) {
		r = fit.Range{Low: 0.7 * r.Low, Mid: r.Mid, High: 1.5 * r.High}.Times(float64(fullDepth) / float64(depth))
	}
	return r, err
}

// assemble returns the system of some ascending nodes, with all others constrained to 0.
func (p *meshProblem) assemble(ctx context.Context, nodes []int32) (*system, error) {
	_, n, stiffness := p.equation(p.Dim)
	var unitLoad assembly.Load
	unitLoad.Value[n-1] = 1
	source := assembly.Source(unitLoad)
	form := assembly.Form{Components: n}
	for _, cells := range p.Cells() {
		form.Terms = append(form.Terms, assembly.Term{Name: "the load", Block: cells, Matrix: stiffness, Vector: source})
	}
	rows, err := assembly.Assemble(p.Domain, form, nodes, func(int) error { return ctx.Err() })
	if err != nil {
		return nil, err
	}
	dofs := n * p.NumNodes()
	dirichlet := assembly.Dirichlet{Constrained: slices.Repeat([]bool{true}, dofs), Values: make([]float64, dofs)}
	unknown := make([]int32, dofs) // the number of each free degree of freedom
	for i, node := range nodes {
		for k := range n {
			dirichlet.Constrained[int(node)*n+k] = false
			unknown[int(node)*n+k] = int32(i*n + k)
		}
	}
	s := &system{pattern: pattern{Start: []int{0}}, b: rows.RHS}
	s.Adjacent, s.values = make([]int32, 0, rows.Entries()), make([]float64, 0, rows.Entries())
	rows.Eliminate(&dirichlet, func(_ int, columns []int, values []float64) {
		for _, column := range columns {
			s.Adjacent = append(s.Adjacent, unknown[column])
		}
		s.values = append(s.values, values...)
		s.Start = append(s.Start, len(s.values))
	})
	return s, s.prepare()
}

// innermost returns the node of a set that lies farthest from the set's border, and its depth in layers.
func (p *meshProblem) innermost(nodes []int32) (node int32, depth int) {
	outside := slices.Repeat([]bool{true}, p.NumNodes())
	for _, node := range nodes {
		outside[node] = false
	}
	var border []int32
	for _, node := range nodes {
		if slices.ContainsFunc(p.graph.Neighbours(int(node)), func(other int32) bool { return outside[other] }) {
			border = append(border, node)
		}
	}
	if border == nil {
		return 0, 1
	}
	reached, layers := p.breadthFirst(border, len(nodes), outside)
	return reached[len(reached)-1], layers
}

// breadthFirst extends a first layer of free nodes by further layers, up to maxLayers in all.
// It skips the nodes that are marked as visited.
func (p *meshProblem) breadthFirst(reached []int32, maxLayers int, visited []bool) (_ []int32, layers int) {
	for _, node := range reached {
		visited[node] = true
	}
	for start := 0; start < len(reached); {
		layers++
		if layers >= maxLayers {
			break
		}
		layer := reached[start:]
		start = len(reached)
		for _, node := range layer {
			for _, other := range p.coupled.Neighbours(int(node)) {
				if !visited[other] {
					visited[other] = true
					reached = append(reached, other)
				}
			}
		}
	}
	return reached, layers
}
