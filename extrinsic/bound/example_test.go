package bound_test

import (
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// This is what trine bind writes for a routine of an installed library.
func Example() {
	blas := &bound.Interface{File: "blas.hpf", Libraries: []string{"openblas"}, Text: `
INTERFACE
  EXTRINSIC(F77_SERIAL) SUBROUTINE dscal(n, alpha, x, step)
    INTEGER, INTENT(IN) :: n, step
    DOUBLE PRECISION, INTENT(IN) :: alpha
    DOUBLE PRECISION, INTENT(INOUT) :: x(:)
    !TRINE$ SUPPLY n = SIZE(x), step = 1
  END SUBROUTINE
END INTERFACE`}
	runtime.Main(func(t *runtime.Team) error {
		x := runtime.Must(global.Full(t, layout.Dist(layout.Block), []int{3}, 2.0))
		if err := blas.Routine("dscal").Call(t, bound.Value(10.0), bound.Array(x)); err != nil {
			return err
		}
		return global.Print(x)
	})
	// Output: [20 20 20]
}
