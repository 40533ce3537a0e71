package fem

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh/contact"
	"github.com/trine-hpc/trine/internal/mesh/element"
)

// maxLinkage is the most bodies that may depend on each other's nodes for their constraints.
const maxLinkage = 100

// A body is a set of cells that are joined by facets. Only its rigid-body modes cost no energy.
type body struct {
	bounds contact.Box
	cell   int // its first
	// supports has its constrained degrees of freedom, and all that it shares with a constrained body.
	supports    []support
	joints      []int32 // the nodes that it shares with other bodies
	constrained bool    // it has no rigid-body mode left
	visited     bool
}

// A support is a degree of freedom that cannot move.
type support struct {
	node int32
	axis int
}

func (p *problem) addNode(b *body, node int32) {
	b.bounds = b.bounds.Union(contact.BoxOf(p.whole.Node(node)))
	for axis := range p.components {
		if p.dirichlet.Constrained[p.dof(node, axis)] {
			b.supports = append(b.supports, support{node, axis})
		}
	}
}

// A linkage is the bodies of a mesh, which touch only at single nodes or along edges.
type linkage struct {
	*problem
	bodies   []body
	bodiesAt map[int32][]int32 // for each joint
}

// checkConstrained finds out from the geometry alone whether the matrix is singular. Not collective.
func (p *problem) checkConstrained() {
	collective.Require(slices.Contains(p.dirichlet.Constrained, true), "%w: it has no Dirichlet condition; fix a group", ErrUnderConstrained)
	l := &linkage{problem: p, bodiesAt: map[int32][]int32{}}
	l.findBodies()
	l.propagateConstraints()
	for b := range l.bodies {
		if !l.bodies[b].constrained && !l.bodies[b].visited {
			l.checkCluster(l.cluster(int32(b)))
		}
	}
}

func (l *linkage) findBodies() {
	firstBody := slices.Repeat([]int32{-1}, l.Nodes())
	for c := range l.whole.AllCells() {
		id := int32(0)
		if len(l.topology.Bodies) > 0 {
			id = l.topology.Bodies[c.Number]
		}
		if int(id) == len(l.bodies) {
			l.bodies = append(l.bodies, body{cell: c.Number, bounds: contact.BoxOf(l.whole.Node(c.Nodes[0]))})
		}
		for _, node := range c.Nodes {
			switch first := firstBody[node]; {
			case first < 0:
				firstBody[node] = id
			case first == id || slices.Contains(l.bodiesAt[node], id):
				continue
			default:
				if l.bodiesAt[node] == nil {
					l.addJoint(first, node)
				}
				l.addJoint(id, node)
			}
			l.addNode(&l.bodies[id], node)
		}
	}
}

func (l *linkage) addJoint(id, node int32) {
	l.bodiesAt[node] = append(l.bodiesAt[node], id)
	l.bodies[id].joints = append(l.bodies[id].joints, node)
}

// propagateConstraints marks the bodies that are constrained by their own supports, or through constrained neighbours.
func (l *linkage) propagateConstraints() {
	var queue []int32
	for id := range int32(len(l.bodies)) {
		queue = append(queue, id)
	}
	queued := slices.Repeat([]bool{true}, len(l.bodies))
	for ; len(queue) > 0; queue = queue[1:] {
		b := &l.bodies[queue[0]]
		queued[queue[0]] = false
		b.constrained = l.rigidBodyMode(b) == nil
		if !b.constrained {
			continue
		}
		for _, node := range b.joints {
			for _, id := range l.bodiesAt[node] {
				other := &l.bodies[id]
				for axis := range l.components {
					other.supports = append(other.supports, support{node, axis})
				}
				if !other.constrained && !queued[id] {
					queued[id] = true
					queue = append(queue, id)
				}
			}
			delete(l.bodiesAt, node)
		}
	}
}

// cluster returns an under-constrained body, and all such that are linked to it.
func (l *linkage) cluster(start int32) []int32 {
	members := []int32{start}
	l.bodies[start].visited = true
	for i := 0; i < len(members); i++ {
		for _, node := range l.bodies[members[i]].joints {
			for _, id := range l.bodiesAt[node] {
				if !l.bodies[id].visited {
					l.bodies[id].visited = true
					members = append(members, id)
				}
			}
		}
	}
	return members
}

// checkCluster refuses bodies that can move as one, or as a mechanism.
func (l *linkage) checkCluster(members []int32) {
	together := l.bodies[members[0]]
	together.supports = nil
	for _, id := range members {
		together.bounds = together.bounds.Union(l.bodies[id].bounds)
		together.supports = append(together.supports, l.bodies[id].supports...)
	}
	part := "the part of the mesh that has " + l.whole.NameCell(together.cell)
	if len(members) == len(l.bodies) {
		part = "the mesh"
	}
	collective.Require(len(together.supports) > 0, "%w: there is no Dirichlet condition on %s, which is not joined to any constrained part; "+
		"fix it too or, if they should be joined, have Gmsh merge their nodes", ErrUnderConstrained, part)
	if mode := l.rigidBodyMode(&together); mode != nil {
		collective.Check(fmt.Errorf("%w: %s can %s, which is a rigid-body mode; fix more nodes or components", ErrUnderConstrained, part, l.nameMode(together.supports, mode)))
	}
	collective.Require(len(members) <= maxLinkage, "%s is one of %d that are joined only by corners or edges, "+
		"and at most %d can be checked for a mechanism; join them by whole facets", part, len(members), maxLinkage)
	if mode := l.mechanism(members); mode != nil {
		largest := slices.IndexFunc(mode, func(x float64) bool { return math.Abs(x) == floats.Norm(mode, math.Inf(1)) })
		moving := l.bodies[members[largest/l.rigidModes()]]
		collective.Check(fmt.Errorf("%w: the part of the mesh that has %s is joined to the rest only by corners or edges, "+
			"which makes a mechanism; fix it, or join it by whole facets", ErrUnderConstrained, l.whole.NameCell(moving.cell)))
	}
}

// rigidModes returns how many a free body has: the translations and the rotations, or for one
// component just the constant.
func (p *problem) rigidModes() int { return p.components * (p.components + 1) / 2 }

// modesAt returns how far each rigid-body mode moves a degree of freedom: the translations, and
// then the rotations about the body's centre, which are scaled to be as large.
func (p *problem) modesAt(b *body, at support) (r [6]float64) {
	var along vector
	r[at.axis] = 1
	along[at.axis] = 2 / b.bounds.Diagonal()
	arm := element.Sub(p.whole.Node(at.node), b.bounds.Centre())
	moment, rotations := element.Cross(arm, along), p.rigidModes()-p.components
	copy(r[p.components:], moment[3-rotations:]) // a plane body rotates only about z
	return r
}

// A gram is CᵀC, where C has a row for each constraint and a column for each rigid-body mode of
// some bodies. A null vector is a motion that no constraint resists.
type gram struct {
	modes, order int
	values       []float64 // row by row
}

func (p *problem) newGram(bodies int) gram {
	order := bodies * p.rigidModes()
	return gram{modes: p.rigidModes(), order: order, values: make([]float64, order*order)}
}

// addOuter adds sign·u·vᵀ to the block of two bodies.
func (g gram) addOuter(row, column int, sign float64, u, v [6]float64) {
	for i := range g.modes {
		for j := range g.modes {
			g.values[(row*g.modes+i)*g.order+column*g.modes+j] += sign * u[i] * v[j]
		}
	}
}

func (g gram) nullVector() []float64 {
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(g.order, g.values), true) {
		return nil // the solver's residual remains as a guard
	}
	// These are squares, so supports count as collinear to within a millionth of the body's size.
	if values := eigen.Values(nil); values[0] > 1e-13*values[g.order-1] {
		return nil
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	return mat.Col(nil, 0, &vectors)
}

func (p *problem) addSupports(g gram, index int, b *body) {
	for _, at := range b.supports {
		r := p.modesAt(b, at)
		g.addOuter(index, index, 1, r, r)
	}
}

// rigidBodyMode returns one that no support resists, or nil.
func (p *problem) rigidBodyMode(b *body) []float64 {
	g := p.newGram(1)
	p.addSupports(g, 0, b)
	return g.nullVector()
}

// mechanism returns a rigid-body mode for each of some bodies, such that no support resists and
// no joint opens, or nil.
func (l *linkage) mechanism(members []int32) []float64 {
	g := l.newGram(len(members))
	for i, id := range members {
		b := &l.bodies[id]
		l.addSupports(g, i, b)
		for _, node := range b.joints {
			for _, other := range l.bodiesAt[node] {
				if other == id {
					continue
				}
				for axis := range l.components {
					own, others := l.modesAt(b, support{node, axis}), l.modesAt(&l.bodies[other], support{node, axis})
					g.addOuter(i, i, 1, own, own)
					g.addOuter(i, slices.Index(members, other), -1, own, others)
				}
			}
		}
	}
	return g.nullVector()
}

func (p *problem) nameMode(supports []support, mode []float64) string {
	var free []string
	for axis, name := range axisNames[:p.components] {
		if !slices.ContainsFunc(supports, func(s support) bool { return s.axis == axis }) {
			free = append(free, name)
		}
	}
	if free != nil {
		return "translate along " + strings.Join(free, " and ")
	} else if p.components == 2 {
		return "rotate"
	}
	axis := vector(mode[3:])
	scale := 1 / element.Norm(axis)
	if -slices.Min(axis[:]) > slices.Max(axis[:]) {
		scale = -scale
	}
	for k := range axis {
		axis[k] = math.Round(100*scale*axis[k])/100 + 0 // adding 0 turns -0 into 0
	}
	return "rotate about the direction " + p.whole.NamePoint(axis)
}
