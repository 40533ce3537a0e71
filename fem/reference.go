package fem

import "slices"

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
