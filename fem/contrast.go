package fem

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/contact"
)

// cellModuli returns the conductivity or shear modulus at the centre of each cell. It is
// 0 where the material is not valid, which the assembly reports.
func (p *problem) cellModuli() []float64 {
	moduli := make([]float64, p.Cells())
	for c := range p.whole.AllCells() {
		material := &p.materials[c.Block].material
		if material.Function != nil {
			c.Place(p.whole.Local, c.Nodes)
		}
		if m, err := material.At(&c.Element, &c.Centre); err == nil {
			moduli[c.Number] = m.Mu
		}
	}
	return moduli
}

// modulusRange returns the least and the greatest that are valid.
func modulusRange(moduli []float64) (smallest, largest float64) {
	smallest = math.Inf(1)
	for _, modulus := range moduli {
		if modulus > 0 {
			smallest, largest = min(smallest, modulus), max(largest, modulus)
		}
	}
	return smallest, largest
}

// An inclusion is a connected set of cells whose moduli are above some threshold.
type inclusion struct {
	body
	inside, around float64 // the largest modulus in it, and in the cells that touch it
}

// labelInclusions returns a number for each node that is the same throughout an inclusion, and -1 elsewhere.
func (p *problem) labelInclusions(moduli []float64, threshold float64) []int32 {
	sets, labels := mesh.NewDisjointSets(p.Nodes()), slices.Repeat([]int32{-1}, p.Nodes())
	for c := range p.whole.AllCells() {
		if moduli[c.Number] > threshold {
			sets.Union(c.Nodes...)
			for _, node := range c.Nodes {
				labels[node] = node
			}
		}
	}
	for node, label := range labels {
		if label >= 0 {
			labels[node] = sets.Find(label)
		}
	}
	return labels
}

// inclusions returns them in the order of their first cells.
func (p *problem) inclusions(moduli []float64, threshold float64) (list []*inclusion) {
	labels, byLabel := p.labelInclusions(moduli, threshold), map[int32]*inclusion{}
	for c := range p.whole.AllCells() {
		for _, node := range c.Nodes {
			if labels[node] < 0 {
				continue
			}
			in := byLabel[labels[node]]
			if in == nil {
				in = &inclusion{body: body{bounds: contact.BoxOf(p.whole.Node(node))}}
				byLabel[labels[node]] = in
				list = append(list, in)
			}
			if modulus := moduli[c.Number]; modulus <= threshold {
				in.around = max(in.around, modulus)
			} else if modulus > in.inside {
				in.inside, in.cell = modulus, c.Number
			}
		}
	}
	for node, label := range labels {
		if in := byLabel[label]; in != nil {
			p.addNode(&in.body, int32(node))
		}
	}
	return list
}

// maxContrast is the ratio of two moduli from which the smaller is lost in the rounding of their sum.
const maxContrast = 1e14

// checkFloatingInclusions refuses an inclusion that only far softer material supports. Rounding in the
// assembly ties it to the ground more firmly than that material does, which no solver could detect. Not collective.
func (p *problem) checkFloatingInclusions() error {
	moduli := p.cellModuli()
	smallest, largest := modulusRange(moduli)
	if largest < maxContrast*smallest {
		return nil
	}
	step := math.Sqrt(maxContrast)
	for threshold := smallest * step; threshold < largest; threshold *= step {
		for _, in := range p.inclusions(moduli, threshold) {
			if in.around > 0 && in.inside >= maxContrast*in.around && p.rigidBodyMode(&in.body) != nil {
				return fmt.Errorf("the part of the mesh that has %s is %.2g times stiffer than the material that supports it, so rounding errors would decide its solution; "+
					"give it a Dirichlet condition, or make it at most 1e8 times stiffer, which is as good as rigid", p.whole.NameCell(in.cell), in.inside/in.around)
			}
		}
	}
	return nil
}
