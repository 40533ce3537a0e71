package fem

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/assembly"
	"github.com/trine-hpc/trine/internal/mesh/plot"
)

// Elasticity assembles the equilibrium of an isotropic solid under small displacements. Every
// cell needs a [Material]. A boundary that has no condition is free of traction. A 2-D mesh has
// unit thickness, and is in plane stress unless [PlaneStrain] is given.
//
// Collective: all ranks pass the same conditions. It stops on all if ctx ends on any.
func Elasticity(ctx context.Context, m *Mesh, conditions ...Condition) (*System, error) {
	return newSystem(ctx, "fem.Elasticity", m, conditions, func() equation {
		collective.Require(!m.whole.Rotated(), "%s does not lie in a plane of constant z, as a 2-D mesh for elasticity must", m.whole.Name)
		return elasticity{dim: m.Dim(), planeStress: m.Dim() == 2 && !has(conditions, planeStrainKind)}
	})
}

// elasticity is the [equation] of a linear isotropic solid.
type elasticity struct {
	dim         int
	planeStress bool
}

func (e elasticity) components() int                          { return e.dim }
func (elasticity) kernel(m assembly.Material) assembly.Kernel { return assembly.Elasticity(m) }

func (e elasticity) refuses(kind conditionKind) error {
	switch {
	case kind == conductivityKind:
		return errors.New("that is for Poisson's equation; elasticity takes a Material")
	case kind == planeStrainKind && e.dim != 2:
		return errors.New("that is for 2-D meshes, and this one is 3-D")
	}
	return nil
}

func (e elasticity) moduli(values []field, at vector) (assembly.Moduli, error) {
	young, poisson := values[0].at(at), values[1].at(at)
	switch {
	case young <= 0 || !finite(young):
		return assembly.Moduli{}, fmt.Errorf("the Young's modulus is %v, but must be positive", young)
	case !(poisson > -1 && poisson < 0.5):
		return assembly.Moduli{}, fmt.Errorf("the Poisson's ratio is %v, but must be above -1 and below 0.5", poisson)
	}
	return assembly.Isotropic{Young: young, Poisson: poisson, PlaneStress: e.planeStress}.Moduli(), nil
}

func (elasticity) strain(gradient tensor) (symmetric tensor) {
	for i := range gradient {
		for j := range gradient {
			symmetric[i][j] = (gradient[i][j] + gradient[j][i]) / 2
		}
	}
	return symmetric
}

// manufacturedLoad returns -μΔu - (λ+μ) grad div u.
func (e elasticity) manufacturedLoad(m assembly.Moduli, hessian tensor) (f vector) {
	for i := range e.dim {
		gradDiv := floats.Dot(amplitudes[:e.dim], hessian[i][:e.dim])
		f[i] = -m.Mu*amplitudes[i]*trace(hessian) - (m.Lambda+m.Mu)*gradDiv
	}
	return f
}

// stresses returns xx, yy, zz, xy, yz and xz for each of this rank's cells. Collective.
func (e elasticity) stresses(o *collective.Operation, u *nodalField) (rows []float64) {
	u.atCentres(o, func(m assembly.Moduli, g tensor) {
		volumetric := m.Lambda * trace(g)
		xx, yy, zz := volumetric+2*m.Mu*g[0][0], volumetric+2*m.Mu*g[1][1], volumetric+2*m.Mu*g[2][2]
		if e.planeStress {
			zz = 0
		}
		rows = append(rows, xx, yy, zz, m.Mu*(g[0][1]+g[1][0]), m.Mu*(g[1][2]+g[2][1]), m.Mu*(g[0][2]+g[2][0]))
	})
	return rows
}

func vonMises(stresses []float64) []float64 {
	equivalents := make([]float64, 0, len(stresses)/6)
	for s := range slices.Chunk(stresses, 6) {
		normal, shear := vector{s[0] - s[1], s[1] - s[2], s[2] - s[0]}, vector(s[3:])
		equivalents = append(equivalents, math.Hypot(floats.Norm(normal[:], 2)/math.Sqrt2, floats.Norm(shear[:], 2)*math.Sqrt(3)))
	}
	return equivalents
}

func (e elasticity) fields(o *collective.Operation, u *nodalField) (mesh.Field, []mesh.Field) {
	stresses := u.gather(e.stresses(o, u))
	return mesh.Field{Name: "displacement", Components: e.dim, Values: u.values},
		[]mesh.Field{{Name: "von_mises", Components: 1, Values: vonMises(stresses)}, {Name: "stress", Components: 6, Values: stresses}}
}

func (e elasticity) picture(o *collective.Operation, u *nodalField) (onNodes []float64, _ plot.Options) {
	onCells := u.gather(vonMises(e.stresses(o, u)))
	if u.rank() == 0 {
		onNodes = u.atNodes(onCells)
	}
	return onNodes, plot.Options{Title: "von Mises stress", Displacement: u.values}
}
