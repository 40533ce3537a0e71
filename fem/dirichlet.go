package fem

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh"
)

// A constraint is the Dirichlet values that one term gives one component of its nodes.
type constraint struct {
	*term
	axis   int
	nodes  []int32
	values []float64
}

// constrain records the Dirichlet values. Groups may disagree where they only touch, as at the
// corners of a heated lid, since no mesh could avoid that.
func (p *problem) constrain(terms []*term) {
	constraints, largest := p.evaluateConstraints(generalFirst(terms))
	d := &p.dirichlet
	setBy := make([]int32, p.dofs()) // the latest constraint on each degree of freedom
	for k, c := range constraints {
		conflicts := map[int32][]int32{} // the nodes where it disagrees with each earlier one
		for i, node := range c.nodes {
			dof := p.dof(node, c.axis)
			earlier := setBy[dof]
			if d.Constrained[dof] && constraints[earlier].general == c.general && math.Abs(d.Values[dof]-c.values[i]) > 1e-9*largest {
				conflicts[earlier] = append(conflicts[earlier], node)
			}
			d.Constrained[dof], d.Values[dof], setBy[dof] = true, c.values[i], int32(k)
		}
		for earlier := range int32(k) {
			if nodes := conflicts[earlier]; nodes != nil {
				p.reportConflict(constraints[earlier], c, nodes)
			}
		}
	}
}

// evaluateConstraints also returns the largest magnitude of any value.
func (p *problem) evaluateConstraints(terms []*term) (constraints []constraint, largest float64) {
	for _, t := range terms {
		nodes := mesh.NodesIn(t.blocks, p.Nodes())
		for _, c := range t.components {
			values := make([]float64, len(nodes))
			for i, node := range nodes {
				values[i] = c.at(p.whole.Node(node))
				if !finite(values[i]) {
					collective.Check(fmt.Errorf("%s is %v at %s", t.name(), values[i], p.whole.NameNode(node)))
				}
				largest = max(largest, math.Abs(values[i]))
			}
			constraints = append(constraints, constraint{term: t, axis: c.axis, nodes: nodes, values: values})
		}
	}
	return constraints, largest
}

// reportConflict takes the nodes where two constraints disagree. That is an error if their groups
// overlap, and a warning if they only touch.
func (p *problem) reportConflict(earlier, later constraint, nodes []int32) {
	what, example := later.name(), p.whole.NameNode(nodes[0])
	if p.components > 1 {
		what += " along " + axisNames[later.axis]
	}
	shared := 0
	for _, node := range later.nodes {
		if _, found := slices.BinarySearch(earlier.nodes, node); found {
			shared++
		}
	}
	nested := shared == min(len(earlier.nodes), len(later.nodes))
	shareElements := slices.ContainsFunc(later.indices, func(b int) bool { return slices.Contains(earlier.indices, b) })
	collective.Require(!nested && !shareElements, "%s contradicts that of %s, which overlaps it, at %s", what, earlier.where(), example)
	p.warn("%s replaces that of %s at %s where they touch, such as %s", what, earlier.where(), human.Count(len(nodes), "node", "nodes"), example)
}
