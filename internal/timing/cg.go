package timing

import (
	"context"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

// Laplacian returns the seven-point Laplacian of a box of points in row blocks, with
// the first axis varying fastest. Collective.
func Laplacian(t *runtime.Team, box [3]int) (*sparse.Matrix, error) {
	const assemblyBytes = 7 * 52 // of a row
	inner := (*team.Team)(t)
	need := float64(box[0]) * float64(box[1]) * float64(box[2]) * assemblyBytes * float64(len(inner.Neighbours())) / float64(t.Size())
	var err error
	if limit := shm.HostLimit(); need > float64(limit.Bytes) {
		err = fmt.Errorf("a grid of %s needs %.3g GB on a host, but %v; use a smaller grid or more hosts", human.Shape(box[:]), need/1e9, limit)
	}
	if err := t.Agree(err); err != nil {
		return nil, err
	}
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
func CG(ctx context.Context, a *sparse.Matrix, repeats int, precondition func(*sparse.Matrix) (sparse.Operator, error)) (seconds []float64, result sparse.Result) {
	t, rows, size := a.Team(), a.Layout().Mapping(), a.Shape()[:1]
	x, b := runtime.Must(global.Full(t, rows, size, 1.0)), runtime.Must(global.Full(t, rows, size, 0.0))
	runtime.Check(a.Apply(b, x))
	seconds = repeat(t, repeats, 1, func() { runtime.Check(global.Fill(x, 0)) }, func() {
		m := runtime.Must(precondition(a))
		result = runtime.Must(sparse.CG(ctx, x, a, b, sparse.Precondition(m), sparse.Tolerance(1e-8)))
	})
	return seconds, result
}
