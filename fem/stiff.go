package fem

import (
	"fmt"
	"math"
	"slices"
)

// cellStiffnesses returns the conductivity or shear modulus at the centre of each cell. It is
// 0 where the material is not valid, which the assembly reports.
func (p *problem) cellStiffnesses() []float64 {
	stiffnesses := make([]float64, p.Cells())
	for c := range p.allCells() {
		material, centre := p.materials[c.block], vector{}
		if varying(material.values) {
			c.Place(p.framed, c.nodes)
			centre = c.Position(&c.Centre)
		}
		if m, err := p.moduli(material, centre); err == nil {
			stiffnesses[c.number] = m.mu
		}
	}
	return stiffnesses
}

// stiffnessRange returns the least and the greatest that are valid.
func stiffnessRange(stiffnesses []float64) (softest, stiffest float64) {
	softest = math.Inf(1)
	for _, stiffness := range stiffnesses {
		if stiffness > 0 {
			softest, stiffest = min(softest, stiffness), max(stiffest, stiffness)
		}
	}
	return softest, stiffest
}

// stiffParts returns a number for each node that is the same throughout a connected set of
// cells above some stiffness, and -1 elsewhere.
func (p *problem) stiffParts(stiffnesses []float64, above float64) []int32 {
	joined, parts := newSets(p.Nodes()), slices.Repeat([]int32{-1}, p.Nodes())
	for c := range p.allCells() {
		if stiffnesses[c.number] > above {
			for _, node := range c.nodes {
				parts[node] = node
				joined.join(node, c.nodes[0])
			}
		}
	}
	for node, part := range parts {
		if part >= 0 {
			parts[node] = joined.root(part)
		}
	}
	return parts
}

// lostRatio is that of two stiffnesses from which the lesser is lost in the rounding of their sum.
const lostRatio = 1e14

// A stiffPart is a body of stiff cells, and the stiffest material in it and round it.
type stiffPart struct {
	body
	inside, around float64
}

// checkStiffParts refuses a part that only far softer ones hold. Rounding in the assembly ties
// such a part to the ground more firmly than they do, which no solver could tell. Not collective.
func (p *problem) checkStiffParts() error {
	stiffnesses := p.cellStiffnesses()
	softest, stiffest := stiffnessRange(stiffnesses)
	if stiffest < lostRatio*softest {
		return nil
	}
	l, step := &linkage{problem: p, modes: p.width * (p.width + 1) / 2}, math.Sqrt(lostRatio)
	for level := softest * step; level < stiffest; level *= step {
		for _, part := range p.partsAbove(stiffnesses, level) {
			if part.around > 0 && part.inside >= lostRatio*part.around && l.freeMotion(&part.body) != nil {
				return fmt.Errorf("the part of the mesh that has %s is %.2g times stiffer than the material that holds it, so rounding hides its place; "+
					"fix it too, or make it at most 1e8 times stiffer, which is as good as rigid", p.nameCell(part.cell), part.inside/part.around)
			}
		}
	}
	return nil
}

// partsAbove returns the parts of [problem.stiffParts], in the order of their first cells.
func (p *problem) partsAbove(stiffnesses []float64, level float64) (parts []*stiffPart) {
	numbers, known := p.stiffParts(stiffnesses, level), map[int32]*stiffPart{}
	for c := range p.allCells() {
		for _, node := range c.nodes {
			if numbers[node] < 0 {
				continue
			}
			part := known[numbers[node]]
			if part == nil {
				part = &stiffPart{body: body{low: p.whole.Node(node), high: p.whole.Node(node)}}
				known[numbers[node]], parts = part, append(parts, part)
			}
			if stiffness := stiffnesses[c.number]; stiffness <= level {
				part.around = max(part.around, stiffness)
			} else if stiffness > part.inside {
				part.inside, part.cell = stiffness, c.number
			}
		}
	}
	for node, number := range numbers {
		if part := known[number]; part != nil {
			part.cover(p.whole.Node(int32(node)))
			for axis := range p.width {
				if p.fixed[node*p.width+axis] {
					part.pins = append(part.pins, pin{int32(node), axis})
				}
			}
		}
	}
	return parts
}
