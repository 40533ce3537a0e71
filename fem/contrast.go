package fem

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/contact"
	"github.com/trine-hpc/trine/internal/mesh/domain"
	"github.com/trine-hpc/trine/mpi"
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
func (p *problem) checkFloatingInclusions() {
	moduli := p.cellModuli()
	smallest, largest := modulusRange(moduli)
	if largest < maxContrast*smallest {
		return
	}
	step := math.Sqrt(maxContrast)
	for threshold := smallest * step; threshold < largest; threshold *= step {
		for _, in := range p.inclusions(moduli, threshold) {
			if in.around > 0 && in.inside >= maxContrast*in.around && p.rigidBodyMode(&in.body) != nil {
				collective.Check(fmt.Errorf("the part of the mesh that has %s is %.2g times stiffer than the material that supports it, so rounding errors would decide its solution; "+
					"give it a Dirichlet condition, or make it at most 1e8 times stiffer, which is as good as rigid", p.whole.NameCell(in.cell), in.inside/in.around))
			}
		}
	}
}

// inclusionContrast is how many times the smallest modulus a cell's must be for it to belong to an inclusion.
const inclusionContrast = 1e4

// A weightedMean is that of some Dirichlet values along each axis, weighted by their cells' moduli.
type weightedMean struct{ value, weight vector }

func (m *weightedMean) add(axis int, value, weight float64) {
	m.weight[axis] += weight
	m.value[axis] += weight / m.weight[axis] * (value - m.value[axis])
}

// chooseReference sets the field that is subtracted from the solution. It is the mean of the Dirichlet
// values, except that each inclusion that has such values takes the mean of its own. The flux or stress
// in an inclusion comes from tiny differences, which would otherwise be lost in the rounding of its value.
func (p *problem) chooseReference() {
	d := &p.dirichlet
	if !slices.ContainsFunc(d.Values, func(value float64) bool { return value != 0 }) {
		return
	}
	moduli := p.cellModuli()
	smallest, _ := modulusRange(moduli)
	labels := p.labelInclusions(moduli, inclusionContrast*smallest)
	means, overall := map[int32]*weightedMean{}, new(weightedMean)
	for c := range p.whole.AllCells() {
		weight := moduli[c.Number]
		for _, node := range c.Nodes {
			for axis := range p.components {
				dof := p.dof(node, axis)
				if !d.Constrained[dof] || weight == 0 {
					continue
				}
				overall.add(axis, d.Values[dof], weight)
				if label := labels[node]; label >= 0 {
					if means[label] == nil {
						means[label] = new(weightedMean)
					}
					means[label].add(axis, d.Values[dof], weight)
				}
			}
		}
	}
	d.Reference = make([]float64, p.dofs())
	for dof := range d.Reference {
		mean, axis := means[labels[dof/p.components]], dof%p.components
		if mean == nil || mean.weight[axis] == 0 {
			mean = overall
		}
		d.Reference[dof] = mean.value[axis]
	}
}

// A roundingCheck finds whether the flux or stress of an inclusion is only rounding error. That
// happens where it rotates or translates by far more than it deforms.
type roundingCheck struct {
	minModulus, maxModulus float64
	maxFlux, maxError      float64 // of a modulus times a strain, and the rounding error of that
}

// add takes a cell, with the modulus and the strain at its centre.
func (r *roundingCheck) add(u *nodalField, c *domain.Cell, modulus float64, strain tensor) {
	var maxDeviation, cellSize, maxStrain float64
	first := u.whole.Node(c.Nodes[0])
	for _, node := range c.Nodes {
		for _, deviation := range u.deviations[u.dof(node, 0):][:u.components] {
			maxDeviation = max(maxDeviation, math.Abs(deviation))
		}
		for k, x := range u.whole.Node(node) {
			cellSize = max(cellSize, math.Abs(x-first[k]))
		}
	}
	for _, row := range strain[:u.components] {
		maxStrain = max(maxStrain, math.Abs(row[0]), math.Abs(row[1]), math.Abs(row[2]))
	}
	const epsilon = 0x1p-52
	r.minModulus, r.maxModulus = min(r.minModulus, modulus), max(r.maxModulus, modulus)
	r.maxFlux = max(r.maxFlux, modulus*maxStrain)
	r.maxError = max(r.maxError, epsilon*modulus*maxDeviation/cellSize)
}

// require stops if the error is too large a fraction of the flux. Collective.
func (r *roundingCheck) require(o *collective.Operation) {
	// Below this contrast, the error stands out only if the body is not deformed at all.
	const minContrast, fraction = 1e9, 1e-3
	all := []float64{-r.minModulus, r.maxModulus, r.maxFlux, r.maxError}
	collective.Check(mpi.Allreduce(o.Comm(), all, mpi.Max))
	contrast, maxFlux, maxError := all[1]/-all[0], all[2], all[3]
	collective.Require(contrast < minContrast || maxError <= fraction*maxFlux, "one material is %.2g times another, and rounding hides the flux or stress in the stiffer; "+
		"make it at most 1e8 times the other, which is as good as rigid", contrast)
}
