package workload

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/mesh/element"
)

// flatten turns a plane mesh so that it lies at z = 0.
func (b *body) flatten() error {
	if b.Dim == 3 {
		return nil
	}
	u, v, flat := b.Plane()
	if !flat {
		return fmt.Errorf("%s is a curved surface, with no solid cells, which trine fem cannot solve", b.Name)
	}
	for p := range slices.Chunk(b.Coords, 3) {
		p[0], p[1], p[2] = element.Dot(u, element.Vector(p)), element.Dot(v, element.Vector(p)), 0
	}
	return nil
}

// assemble returns the system in which only some nodes are free. Package fem would need MPI.
func (b *body) assemble(nodes []int32) (*system, error) {
	w, place := b.width, slices.Repeat([]int32{-1}, b.NumNodes())
	nodes = slices.Sorted(slices.Values(nodes))
	for i, node := range nodes {
		place[node] = int32(i)
	}
	s := &system{pattern: pattern{Start: []int{0}}, b: make([]float64, w*len(nodes))}
	var columns []int32
	for _, node := range nodes {
		columns = columns[:0]
		for _, other := range b.coupled.Neighbours(int(node)) {
			for k := 0; k < w && place[other] >= 0; k++ {
				columns = append(columns, place[other]*int32(w)+int32(k))
			}
		}
		slices.Sort(columns)
		for range w {
			s.Adjacent = append(s.Adjacent, columns...)
			s.Start = append(s.Start, len(s.Adjacent))
		}
	}
	s.values = make([]float64, len(s.Adjacent))
	for _, block := range b.Cells() {
		e := element.Element{Reference: element.Of(block.Kind)}
		for i := range block.Len() {
			var places [element.MaxNodes]int32
			for k, node := range block.Element(i) {
				places[k] = place[node]
			}
			if slices.Max(places[:e.Nodes]) < 0 {
				continue
			}
			e.Place(b.Coords, block.Element(i))
			if _, err := e.Reversed(); err != nil {
				return nil, fmt.Errorf("%v %d %w; mend the mesh there", block.Kind, block.Tags[i], err)
			}
			b.addCell(s, &e, places[:e.Nodes])
		}
	}
	return s, s.prepare()
}

func (b *body) addCell(s *system, e *element.Element, places []int32) {
	// Lamé's first modulus over the second, at a Poisson's ratio of 0.3; a plate is in plane stress.
	w, lambda := b.width, [...]float64{2: 0.6 / 0.7, 3: 0.6 / 0.4}[b.Dim]
	var g [element.MaxNodes][element.MaxNodes]element.Vector // at each sample
	var measures [element.MaxNodes]float64
	for q := range e.Coarse {
		measures[q] = e.Gradients(&e.Coarse[q], &g[q])
	}
	for m, row := range places {
		if row < 0 {
			continue
		}
		first := int(row) * w
		for q := range e.Coarse {
			s.b[first+w-1] += measures[q] * e.Coarse[q].N[m]
		}
		for n, column := range places {
			slot, found := slices.BinarySearch(s.Neighbours(first), column*int32(w))
			for i := 0; found && i < w; i++ {
				values := s.values[s.Start[first+i]+slot:]
				for q := range e.Coarse {
					u, v := &g[q][m], &g[q][n]
					values[i] += measures[q] * element.Dot(*u, *v)
					for j := 0; w > 1 && j < w; j++ {
						values[j] += measures[q] * (lambda*u[i]*v[j] + u[j]*v[i])
					}
				}
			}
		}
	}
}
