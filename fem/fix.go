package fem

import (
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
)

// A setting is the values that one term gives one component of its nodes.
type setting struct {
	*term
	axis   int
	nodes  []int32
	values []float64
}

// fix notes the fixed values. Groups may disagree where they only touch, as at the corners
// of a hot lid, since no mesh could avoid that.
func (p *problem) fix(terms []*term) {
	settings, largest := p.settings(generalFirst(terms))
	last := make([]int32, len(p.fixed)) // the setting of each fixed unknown
	for k, s := range settings {
		clashes := map[int32][]int32{}
		for i, node := range s.nodes {
			u := int(node)*p.width + s.axis
			if p.fixed[u] && settings[last[u]].general == s.general && math.Abs(p.prescribed[u]-s.values[i]) > 1e-9*largest {
				clashes[last[u]] = append(clashes[last[u]], node)
			}
			p.fixed[u], p.prescribed[u], last[u] = true, s.values[i], int32(k)
		}
		for earlier := range int32(k) {
			if nodes := clashes[earlier]; nodes != nil {
				p.judge(settings[earlier], s, nodes)
			}
		}
	}
}

func (p *problem) settings(terms []*term) (settings []setting, largest float64) {
	for _, t := range terms {
		nodes := t.nodes()
		for _, c := range t.components {
			s := setting{t, c.axis, nodes, make([]float64, len(nodes))}
			for i, node := range nodes {
				if s.values[i] = c.at(p.whole.Node(node)); !finite(s.values[i]) {
					require(false, "%s is %v at %s", t.name(), s.values[i], p.nameNode(node))
				}
				largest = max(largest, math.Abs(s.values[i]))
			}
			settings = append(settings, s)
		}
	}
	return settings, largest
}

// judge tells groups that overlap from those that touch, given the nodes where they disagree.
func (p *problem) judge(earlier, later setting, nodes []int32) {
	what := later.name()
	if p.elastic {
		what += " along " + axisNames[later.axis]
	}
	shared := 0
	for _, node := range later.nodes {
		if _, found := slices.BinarySearch(earlier.nodes, node); found {
			shared++
		}
	}
	overlap := shared == min(len(earlier.nodes), len(later.nodes)) || slices.ContainsFunc(later.indices, func(b int) bool { return slices.Contains(earlier.indices, b) })
	require(!overlap, "%s contradicts that of %s, which overlaps it, at %s", what, earlier.where(), p.nameNode(nodes[0]))
	p.warn("%s replaces that of %s at %s where they touch, such as %s", what, earlier.where(), human.Count(len(nodes), "node", "nodes"), p.nameNode(nodes[0]))
}
