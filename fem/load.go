package fem

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/element"
)

// A load is something to integrate against the shape functions.
type load struct {
	name   string
	blocks []mesh.Block
	varies bool
	// share returns the part of it that a sample stands for.
	share func(*element.Element, *element.Sample) vector
}

func scaled(a float64, v vector) vector { return vector{a * v[0], a * v[1], a * v[2]} }

func (p *problem) loadOf(t *term) load {
	return load{t.name(), t.blocks, varying(t.values), func(e *element.Element, s *element.Sample) (f vector) {
		at := p.inSpace(e.Position(s))
		if t.role == pressing {
			return scaled(-t.values[0].at(at), e.Normal(s))
		}
		for _, c := range t.components {
			f[c.axis] = c.at(at)
		}
		return scaled(e.Measure(s), f)
	}}
}

func (a *assembly) addLoad(l load) error {
	for _, b := range l.blocks {
		e := element.Element{Reference: element.Of(b.Kind)}
		rule := e.Coarse
		if l.varies {
			rule = e.Fine
		}
		for i := range b.Len() {
			if err := a.step(); err != nil {
				return err
			}
			nodes := b.Element(i)
			if !a.touches(nodes) {
				continue
			}
			e.Place(a.framed, nodes)
			var sums [element.MaxNodes]vector
			for q := range rule {
				s := &rule[q]
				f := l.share(&e, s)
				if !finite(f[0] + f[1] + f[2]) {
					return fmt.Errorf("%s is NaN or infinite at %s", l.name, a.namePlace(a.inSpace(e.Position(s))))
				}
				for k, n := range s.N[:e.Nodes] {
					sums[k][0] += n * f[0]
					sums[k][1] += n * f[1]
					sums[k][2] += n * f[2]
				}
			}
			for k, node := range nodes {
				for axis := 0; axis < a.width && a.local[node] >= 0; axis++ {
					a.rhs[int(a.local[node])*a.width+axis] += sums[k][axis]
				}
			}
		}
	}
	return nil
}
