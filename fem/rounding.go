package fem

import (
	"math"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/mpi"
)

// A roundingCheck finds whether the flux or stress of a stiff part is only rounding error. That
// happens where such a part turns or shifts by far more than it deforms.
type roundingCheck struct {
	softest, stiffest float64
	largest, noise    float64 // of a modulus times a gradient, and the rounding of that
}

func newRoundingCheck() *roundingCheck { return &roundingCheck{softest: math.Inf(1)} }

// note takes a placed cell.
func (r *roundingCheck) note(u *nodal, c *cell, m moduli, gradient [3]vector) {
	var offset, width, slope float64
	first := u.whole.Node(c.nodes[0])
	for _, node := range c.nodes {
		for i := range u.width {
			offset = max(offset, math.Abs(u.offsets[int(node)*u.width+i]))
		}
		for k, x := range u.whole.Node(node) {
			width = max(width, math.Abs(x-first[k]))
		}
	}
	for i, g := range gradient[:u.width] {
		for k, along := range g {
			if u.elastic { // a rotation is no strain
				along = (along + gradient[k][i]) / 2
			}
			slope = max(slope, math.Abs(along))
		}
	}
	r.softest, r.stiffest = min(r.softest, m.mu), max(r.stiffest, m.mu)
	r.largest, r.noise = max(r.largest, m.mu*slope), max(r.noise, 0x1p-52*m.mu*offset/width)
}

// settle fails if the noise is too large a share. Collective.
func (r *roundingCheck) settle(u *nodal) {
	// Under this ratio, noise stands out only if the body is not deformed at all.
	const leastRatio, share = 1e9, 1e-3
	all := []float64{-r.softest, r.stiffest, r.largest, r.noise}
	collective.Check(mpi.Allreduce(u.team.Comm(), all, mpi.Max))
	ratio, largest, noise := all[1]/-all[0], all[2], all[3]
	require(ratio < leastRatio || noise <= share*largest, "one material is %.2g times another, and rounding hides the flux or stress in the stiffer; "+
		"make it at most 1e8 times the other, which is as good as rigid", ratio)
}
