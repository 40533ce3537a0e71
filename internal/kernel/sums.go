package kernel

/*
#include <stddef.h>
void trine_sums32(const float *x, const double *u, const double *v, size_t n, double *sums);
void trine_sums64(const double *x, const double *u, const double *v, size_t n, double *sums);
*/
import "C"

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/raw"
)

// Sums returns, from one pass over x, the sum of its magnitudes and its dot products
// with u and v. Those are as long as x, or both nil.
func Sums[T float32 | float64](x []T, u, v []float64) (size, byU, byV float64) {
	var sums [3]C.double
	first, second, n := (*C.double)(unsafe.SliceData(u)), (*C.double)(unsafe.SliceData(v)), C.size_t(len(x))
	if values := unsafe.Pointer(unsafe.SliceData(x)); raw.Size[T]() == 4 {
		C.trine_sums32((*C.float)(values), first, second, n, &sums[0])
	} else {
		C.trine_sums64((*C.double)(values), first, second, n, &sums[0])
	}
	return float64(sums[0]), float64(sums[1]), float64(sums[2])
}
