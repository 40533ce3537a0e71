package residual

import (
	"math"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Scaled returns [Norms.Scaled] for a square matrix of which only the infinity norm and the
// product with x are known. The vectors are in blocks. Collective.
func Scaled(norm float64, ax, x, b *runtime.Array[float64]) (float64, error) {
	const ofR, ofX, ofB = 0, 1, 2
	largest, products, xs, bs := make([]float64, 3), ax.Local(), x.Local(), b.Local()
	for i := range xs.Size() {
		largest[ofR] = max(largest[ofR], math.Abs(bs.At(i)-products.At(i)))
		largest[ofX] = max(largest[ofX], math.Abs(xs.At(i)))
		largest[ofB] = max(largest[ofB], math.Abs(bs.At(i)))
	}
	err := mpi.Allreduce(x.Team().Comm(), largest, mpi.Max)
	return ratio(largest[ofR], norm*largest[ofX]+largest[ofB]) / (float64(max(x.Shape()[0], 1)) * eps), err
}
