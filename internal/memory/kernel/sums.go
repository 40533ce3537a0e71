package kernel

/*
#include <stddef.h>
void trine_sums32(const float *x, const double *u, double *y, double factor, size_t n, double *sums);
void trine_sums64(const double *x, const double *u, double *y, double factor, size_t n, double *sums);
*/
import "C"

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
)

// Sums returns Σ|x|, Σx·u and Σ|x·u|, and adds factor·x to y, all in one pass over x.
// Both u and y are as long as x, or both are nil.
func Sums[T float32 | float64](x []T, u, y []float64, factor float64) (size, dot, weight float64) {
	var sums [3]C.double
	in, out, n := (*C.double)(unsafe.SliceData(u)), (*C.double)(unsafe.SliceData(y)), C.size_t(len(x))
	if values := unsafe.Pointer(unsafe.SliceData(x)); raw.Size[T]() == 4 {
		C.trine_sums32((*C.float)(values), in, out, C.double(factor), n, &sums[0])
	} else {
		C.trine_sums64((*C.double)(values), in, out, C.double(factor), n, &sums[0])
	}
	return float64(sums[0]), float64(sums[1]), float64(sums[2])
}
