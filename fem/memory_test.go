package fem_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestMemoryIsCheckedFirst(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		j := job{t, team}
		defer func(limit func() shm.Limit) { shm.HostLimit = limit }(shm.HostLimit)
		allow := func(bytes int) { shm.HostLimit = func() shm.Limit { return shm.Limit{Bytes: bytes, Cgroup: true} } }

		// Each of these meshes would fit by itself.
		allow(4 << 30)
		_, err := fem.ReadMesh(team, "cube:200")
		assert.ErrorContains(t, err, "a solve on cube:200 needs about")
		_, err = fem.Box(team, []float64{1, 1}, []int{4000, 3000})
		assert.ErrorContains(t, err, "but the job's cgroup allows 4.0 GiB")

		allow(team.Size()*45<<20 + 30<<20)
		m := j.open("cube:20")
		_, err = fem.Elasticity(t.Context(), m, fem.Manufactured, fem.Material(fem.AllCells, 1, 0.3))
		assert.ErrorContains(t, err, "a solve on cube:20 needs about")
		_, err = fem.Poisson(t.Context(), m, fem.Manufactured)
		assert.NoError(t, err)

		_, err = fem.ReadMesh(team, "cube:20", fem.ForElasticity)
		assert.ErrorContains(t, err, "a solve on cube:20 needs about")
		allow(team.Size()*45<<20 + 13<<20)
		j.open("cube:20")
		_, err = fem.ReadMesh(team, "cube:20", fem.ForAMG)
		assert.ErrorContains(t, err, "a solve on cube:20 needs about")

		allow(1 << 20)
		_, err = fem.ReadMesh(team, "testdata/joined.msh")
		assert.ErrorContains(t, err, "more hosts cannot help")
	})
}
