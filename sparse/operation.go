package sparse

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

func inner(a *runtime.Array[float64]) *dist.Array[float64] { return (*dist.Array[float64])(a) }

// begin returns an operation on the matrix, which may be nil.
func (a *Matrix) begin(name string) *collective.Operation {
	if a == nil || a.team == nil {
		return collective.Begin(name, nil).Refuse(errNoMatrix)
	}
	return collective.Begin(name, a.team).On("matrix", a.number, a)
}

func (a *Matrix) requireSquare() {
	require(a.rows == a.columns, "the matrix is %dx%d; it must be square", a.rows.Size(), a.columns.Size())
}

// checkRoom refuses n vectors that the host cannot hold, before the kernel kills a rank
// for them. Not collective.
func checkRoom(t *team.Team, l *layout.Layout, n int) error {
	need, limit := float64(n)*float64(dist.OnHost[float64](t, l)), shm.HostLimit()
	if need > float64(limit.Bytes) {
		return fmt.Errorf("%d vectors of %v need %s, but %v; use more hosts", n, l, human.Bytes(int(min(need, 1<<62))), limit)
	}
	return nil
}

func requireShape(name string, a *runtime.Array[float64], l *layout.Layout) {
	have, want := human.Shape(a.Shape()), human.Shape(l.Shape())
	require(have == want, "%s has shape %s; it must be %s", name, have, want)
}

// apply runs a kernel whose vectors have the given layouts, moving only those that must. Collective.
func apply(o *collective.Operation, y *runtime.Array[float64], to *layout.Layout, x *runtime.Array[float64], from *layout.Layout, kernel func(y, x []float64)) {
	requireShape("y", y, to)
	requireShape("x", x, from)
	in := collective.Fetch(o, collective.Unaliased(o, inner(x), inner(y)), from, collective.Dense)
	collective.Store(o, inner(y), to, collective.Dense, collective.Overwrite, func(out *dist.Array[float64]) {
		kernel(collective.Elements(out), collective.Elements(in))
	})
}
