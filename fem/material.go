package fem

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/mesh/element"
)

// moduli are a material at one place. For Poisson's equation, mu is the conductivity.
type moduli struct {
	lambda, mu float64 // Lamé's, with lambda reduced for plane stress
}

// moduli evaluates a material at a position in the mesh's frame.
func (p *problem) moduli(t *term, at vector) (moduli, error) {
	varies := varying(t.values)
	if varies {
		at = p.inSpace(at)
	}
	refuse := func(format string, value float64) (moduli, error) {
		err := fmt.Errorf(format, value)
		if varies {
			err = fmt.Errorf("%s at %s: %w", t.name(), p.namePlace(at), err)
		}
		return moduli{}, err
	}
	first := t.values[0].at(at)
	switch positive := first > 0 && finite(first); {
	case positive && !p.elastic:
		return moduli{mu: first}, nil
	case !p.elastic:
		return refuse("it is %v, but must be positive", first)
	case !positive:
		return refuse("Young's modulus is %v, but must be positive", first)
	}
	ratio := t.values[1].at(at)
	if !(ratio > -1 && ratio < 0.5) {
		return refuse("Poisson's ratio is %v, but must be above -1 and below 0.5", ratio)
	}
	mu := first / (2 * (1 + ratio))
	if p.planeStress {
		return moduli{2 * mu * ratio / (1 - ratio), mu}, nil
	}
	return moduli{2 * mu * ratio / (1 - 2*ratio), mu}, nil
}

// A stiffness is a cell's matrix: for each pair of nodes, a block of width by width, row by row.
type stiffness [element.MaxNodes][element.MaxNodes][9]float64

// stiffen sets k for a placed cell. It is symmetric to the last bit.
func (p *problem) stiffen(k *stiffness, c *cell) (err error) {
	var g [element.MaxNodes][element.MaxNodes]vector // at each sample
	var weights [element.MaxNodes]moduli
	var m moduli
	material := p.materials[c.block]
	for q := range c.Coarse {
		s := &c.Coarse[q]
		if q == 0 || varying(material.values) {
			if m, err = p.moduli(material, c.Position(s)); err != nil {
				return err
			}
		}
		measure := c.Gradients(s, &g[q])
		weights[q] = moduli{measure * m.lambda, measure * m.mu}
	}
	n := p.width
	for a := range c.Nodes {
		for b := range a + 1 {
			var block [9]float64
			diffusion := 0.0
			for q, w := range weights[:len(c.Coarse)] {
				u, v := &g[q][a], &g[q][b]
				diffusion += w.mu * (u[0]*v[0] + u[1]*v[1] + u[2]*v[2])
				if !p.elastic {
					continue
				}
				for i := range n {
					for j := range n {
						block[i*n+j] += w.lambda*u[i]*v[j] + w.mu*u[j]*v[i]
					}
				}
			}
			for i := range n {
				block[i*n+i] += diffusion
				for j := range n {
					k[a][b][i*n+j], k[b][a][j*n+i] = block[i*n+j], block[i*n+j]
				}
			}
		}
	}
	return nil
}

// stress returns xx, yy, zz, xy, yz and xz, given the gradient of each component of the displacement.
func (p *problem) stress(m moduli, g [3]vector) [6]float64 {
	swelling := m.lambda * (g[0][0] + g[1][1] + g[2][2])
	s := [6]float64{swelling + 2*m.mu*g[0][0], swelling + 2*m.mu*g[1][1], swelling + 2*m.mu*g[2][2],
		m.mu * (g[0][1] + g[1][0]), m.mu * (g[1][2] + g[2][1]), m.mu * (g[0][2] + g[2][0])}
	if p.planeStress {
		s[2] = 0
	}
	return s
}
