package fem

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/assembly"
	"github.com/trine-hpc/trine/internal/mesh/plot"
)

// An equation is all that differs between Poisson's equation and elasticity.
type equation interface {
	// components returns how many degrees of freedom a node has.
	components() int
	// refuses returns why the equation does not take a kind of condition, or nil.
	refuses(conditionKind) error
	// moduli checks and converts the values of a material's condition at a position.
	moduli(values []field, at vector) (assembly.Moduli, error)
	// kernel returns the element kernel of the stiffness matrix.
	kernel(assembly.Material) assembly.Kernel
	// strain returns the part of a gradient that stores energy.
	strain(gradient tensor) tensor
	// manufacturedLoad returns the source for which the solution is [amplitudes] times a
	// function that has these second derivatives.
	manufacturedLoad(m assembly.Moduli, hessian tensor) vector

	// fields returns what a VTU file holds. The values on cells are on rank 0 only. Collective.
	fields(*collective.Operation, *nodalField) (onNodes mesh.Field, onCells []mesh.Field)
	// picture returns the values on the nodes that a plot shows, on rank 0 only. Collective.
	picture(*collective.Operation, *nodalField) ([]float64, plot.Options)
}

// material checks a condition for a material: at once if it is constant, and otherwise wherever it is evaluated.
func (p *problem) material(c Condition) assembly.Material {
	if !varying(c.values) {
		return assembly.Material{Moduli: collective.Must(p.equation.moduli(c.values, vector{}))}
	}
	return assembly.Material{Function: func(local vector) (assembly.Moduli, error) {
		at := p.whole.ToFile(local)
		moduli, err := p.equation.moduli(c.values, at)
		if err != nil {
			err = fmt.Errorf("%s at %s: %w", c.name(), p.whole.NamePoint(at), err)
		}
		return moduli, err
	}}
}

// addLoad adds the integral of a vector kernel over some blocks to the right-hand side.
func (p *problem) addLoad(name string, blocks []mesh.Block, kernel assembly.Kernel) {
	for _, b := range blocks {
		p.form.Terms = append(p.form.Terms, assembly.Term{Name: name, Block: b, Vector: kernel})
	}
}

// loadKernel returns the vector kernel of a Load or a Pressure.
func (p *problem) loadKernel(t *term) assembly.Kernel {
	load := assembly.Load{Function: func(local vector) (f vector) {
		at := p.whole.ToFile(local)
		for _, c := range t.components {
			f[c.axis] = c.at(at)
		}
		return f
	}}
	if !varying(t.values) {
		load = assembly.Load{Value: load.Function(vector{})}
	}
	if t.kind == pressureKind {
		return assembly.Pressure(load)
	}
	return assembly.Source(load)
}
