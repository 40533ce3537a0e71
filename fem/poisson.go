package fem

import (
	"context"
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/assembly"
	"github.com/trine-hpc/trine/internal/mesh/element"
	"github.com/trine-hpc/trine/internal/mesh/plot"
)

// Poisson assembles -div(k grad u) = f. A boundary that has no condition is insulated.
//
// Collective: all ranks pass the same conditions. It stops on all if ctx ends on any.
func Poisson(ctx context.Context, m *Mesh, conditions ...Condition) (*System, error) {
	return newSystem(ctx, "fem.Poisson", m, conditions, func() equation { return diffusion{} })
}

// diffusion is Poisson's [equation].
type diffusion struct{}

func (diffusion) components() int                            { return 1 }
func (diffusion) kernel(m assembly.Material) assembly.Kernel { return assembly.Diffusion(m) }
func (diffusion) strain(gradient tensor) tensor              { return gradient }

func (diffusion) refuses(kind conditionKind) error {
	if kind == materialKind || kind == pressureKind || kind == planeStrainKind {
		return errors.New("that is for elasticity, not Poisson's equation")
	}
	return nil
}

func (diffusion) moduli(values []field, at vector) (assembly.Moduli, error) {
	k := values[0].at(at)
	if k <= 0 || !finite(k) {
		return assembly.Moduli{}, fmt.Errorf("it is %v, but must be positive", k)
	}
	return assembly.Moduli{Mu: k}, nil
}

func (diffusion) manufacturedLoad(m assembly.Moduli, hessian tensor) vector {
	return vector{-m.Mu * trace(hessian)}
}

// fluxes returns -k grad u for each of this rank's cells. Collective.
func (diffusion) fluxes(o *collective.Operation, u *nodalField) (rows []float64) {
	u.atCentres(o, func(m assembly.Moduli, gradient tensor) {
		flux := u.whole.DirectionToFile(element.Scale(-m.Mu, gradient[0]))
		rows = append(rows, flux[:]...)
	})
	return rows
}

func (d diffusion) fields(o *collective.Operation, u *nodalField) (mesh.Field, []mesh.Field) {
	return mesh.Field{Name: "u", Components: 1, Values: u.values},
		[]mesh.Field{{Name: "flux", Components: 3, Values: u.gather(d.fluxes(o, u))}}
}

func (diffusion) picture(_ *collective.Operation, u *nodalField) ([]float64, plot.Options) {
	return u.values, plot.Options{Title: "u"}
}
