package fem

import (
	"math"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh/domain"
	"github.com/trine-hpc/trine/mpi"
)

// A roundingCheck finds whether the flux or stress of an inclusion is only rounding error. That
// happens where it rotates or translates by far more than it deforms.
type roundingCheck struct {
	minModulus, maxModulus float64
	maxFlux, maxError      float64 // of a modulus times a strain, and the rounding error of that
}

func newRoundingCheck() *roundingCheck { return &roundingCheck{minModulus: math.Inf(1)} }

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
