package timing

import (
	"context"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

// Laplacian returns the seven-point Laplacian of a box of points in row blocks, with
// the first axis varying fastest. Collective.
func Laplacian(t *runtime.Team, box [3]int) (*sparse.Matrix, error) {
	size, rows := box[0]*box[1]*box[2], layout.Dist(layout.Block)
	l, err := layout.New(rows, t.Size(), size)
	if err != nil {
		return nil, err
	}
	var entries sparse.Triplets
	for _, row := range l.Part(t.Rank()).Indices(0).All() {
		entries.Add(row, row, 6)
		stride := 1
		for _, n := range box {
			at := row / stride % n
			if at > 0 {
				entries.Add(row, row-stride, -1)
			}
			if at < n-1 {
				entries.Add(row, row+stride, -1)
			}
			stride *= n
		}
	}
	return sparse.Assemble(t, rows, size, size, &entries)
}

// CG returns the seconds that each repeat took to make a preconditioner and solve for
// a vector of ones from zero, to 1e-8. The solver checks its own residual. Collective.
func CG(ctx context.Context, a *sparse.Matrix, repeats int, precondition func(*sparse.Matrix) (sparse.Operator, error)) (seconds []float64, result sparse.Result, err error) {
	t, rows, size := a.Team(), a.Layout().Mapping(), a.Shape()[:1]
	x, b := runtime.Must(global.Full(t, rows, size, 1.0)), runtime.Must(global.Full(t, rows, size, 0.0))
	if err := a.Apply(b, x); err != nil {
		return nil, result, err
	}
	seconds, err = repeat(t, repeats, 1, func() error { return global.Fill(x, 0) }, func() error {
		m, err := precondition(a)
		if err == nil {
			result, err = sparse.CG(ctx, x, a, b, sparse.Precondition(m), sparse.Tolerance(1e-8))
		}
		return err
	})
	return seconds, result, err
}
