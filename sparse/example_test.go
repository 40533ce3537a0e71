package sparse_test

import (
	"context"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

// Find how far a chain of unit springs, fixed at both ends, sags under a unit load on
// each joint. It runs on any number of ranks.
func Example() {
	runtime.Main(func(t *runtime.Team) error {
		const n = 99
		rows := layout.Dist(layout.Block)
		x := runtime.Must(runtime.NewArray[float64](t, rows, n))
		b := runtime.Must(global.Full(t, rows, []int{n}, 1.0))

		var entries sparse.Triplets
		for _, i := range x.Part().Indices(0).All() {
			entries.Add(i, i, 2)
			if i > 0 {
				entries.Add(i, i-1, -1)
				entries.Add(i-1, i, -1) // this row may be another rank's
			}
		}
		a := runtime.Must(sparse.Assemble(t, rows, n, n, &entries))
		m := runtime.Must(sparse.IncompleteCholesky(a))

		result, err := sparse.CG(context.Background(), x, a, b, sparse.Precondition(m), sparse.Tolerance(1e-10))
		if err != nil {
			return err
		}
		t.Printf("%s: the middle sags by %.1f\n", result.Stop, runtime.Must(global.Max(x)))
		return nil
	})
	// Output: converged: the middle sags by 1250.0
}

// Solve a convection-diffusion equation on a line. The matrix is not symmetric, so Solve chooses GMRES.
// It prints "gmres with jacobi converged: the peak is 44.41".
func ExampleSolve() {
	runtime.Main(func(t *runtime.Team) error {
		const n = 50
		rows := layout.Dist(layout.Block)
		x := runtime.Must(runtime.NewArray[float64](t, rows, n))
		b := runtime.Must(global.Full(t, rows, []int{n}, 1.0))

		var entries sparse.Triplets
		for _, i := range x.Part().Indices(0).All() {
			entries.Add(i, i, 3)
			if i > 0 {
				entries.Add(i, i-1, -2)
				entries.Add(i-1, i, -1)
			}
		}
		a := runtime.Must(sparse.Assemble(t, rows, n, n, &entries))

		report, err := sparse.Solve(context.Background(), x, a, b)
		if err != nil {
			return err
		}
		t.Printf("%s with %s %s: the peak is %.2f\n", report.Method, report.Preconditioner, report.Stop, runtime.Must(global.Max(x)))
		return nil
	})
}
