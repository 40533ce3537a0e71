package fem

import "slices"

// unlike is how many times stiffer than the softest a cell must be to belong to a stiff part.
const unlike = 1e4

// A mean is that of some fixed values, weighted by stiffness, along each axis.
type mean struct{ value, weight vector }

// findDatum chooses the field from which the unknowns are measured. It is uniform, except
// that each stiff part with fixed values has its own. In a stiff part, the flux or stress comes
// from tiny differences, which would otherwise be lost in the rounding of its fixed value.
func (p *problem) findDatum() {
	if !slices.ContainsFunc(p.prescribed, func(value float64) bool { return value != 0 }) {
		return
	}
	stiffnesses := p.cellStiffnesses()
	softest, _ := stiffnessRange(stiffnesses)
	parts := p.stiffParts(stiffnesses, unlike*softest)
	means, overall := map[int32]*mean{}, new(mean)
	for c := range p.allCells() {
		for _, node := range c.nodes {
			for axis := range p.width {
				if u := int(node)*p.width + axis; p.fixed[u] && stiffnesses[c.number] > 0 {
					overall.add(axis, p.prescribed[u], stiffnesses[c.number])
					if part := parts[node]; part >= 0 {
						if means[part] == nil {
							means[part] = new(mean)
						}
						means[part].add(axis, p.prescribed[u], stiffnesses[c.number])
					}
				}
			}
		}
	}
	p.datum = make([]float64, len(p.fixed))
	for u := range p.datum {
		m, axis := means[parts[u/p.width]], u%p.width
		if m == nil || m.weight[axis] == 0 {
			m = overall
		}
		p.datum[u] = m.value[axis]
	}
}

func (m *mean) add(axis int, value, weight float64) {
	m.weight[axis] += weight
	m.value[axis] += weight / m.weight[axis] * (value - m.value[axis])
}

// datumOf returns the value from which an unknown is measured.
func (p *problem) datumOf(u int) float64 {
	if p.datum == nil {
		return 0
	}
	return p.datum[u]
}
