package fem

import (
	"math"
	"slices"
)

// unlike is the ratio of two materials' stiffness above which a residual may hide the softer.
const unlike = 1e4

// findDatum chooses the uniform field from which the unknowns are measured. It changes no
// flux or stress. Without it, a stiff part times its fixed value would swamp the loads in b,
// and a small residual would say nothing about them.
func (p *problem) findDatum() {
	if !slices.ContainsFunc(p.prescribed, func(value float64) bool { return value != 0 }) {
		return
	}
	var weights vector
	softest, stiffest := math.Inf(1), 0.0
	for c := range p.allCells() {
		material, centre := p.materials[c.block], vector{}
		if varying(material.values) {
			c.Place(p.framed, c.nodes)
			centre = c.Position(&c.Centre)
		}
		m, err := p.moduli(material, centre)
		if err != nil {
			continue // the assembly reports it
		}
		softest, stiffest = min(softest, m.mu), max(stiffest, m.mu)
		for _, node := range c.nodes {
			for axis := range p.width {
				if u := int(node)*p.width + axis; p.fixed[u] {
					weights[axis] += m.mu
					p.datum[axis] += m.mu / weights[axis] * (p.prescribed[u] - p.datum[axis])
				}
			}
		}
	}
	for u, fixed := range p.fixed {
		if fixed && stiffest > unlike*softest && p.prescribed[u] != p.datum[u%p.width] {
			p.warn("the fixed values differ and one material is %.2g times another, so a small residual may hide errors in the weaker; "+
				"lower the tolerance until the results settle", stiffest/softest)
			return
		}
	}
}
