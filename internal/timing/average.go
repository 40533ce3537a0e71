package timing

import (
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize average.go --func average -o average_vector.go

func average(v, u *runtime.Array[float64]) error {
	return global.ForAll(v, func(out []float64, r *global.Run) {
		up, down, left, right := global.Read(r, u, -1, 0), global.Read(r, u, 1, 0), global.Read(r, u, 0, -1), global.Read(r, u, 0, 1)
		for i := range out {
			out[i] = 0.25 * ((up[i] + down[i]) + (left[i] + right[i]))
		}
	}, global.Stencil(u))
}
