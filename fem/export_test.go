package fem

import (
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/runtime"
)

// Adopt is ReadMesh for a mesh that a test has made.
func Adopt(t *runtime.Team, m *mesh.Mesh) (*Mesh, error) {
	m.Structured = false // the test may have changed it
	return newMesh(collective.Begin("fem.ReadMesh", (*team.Team)(t)), m.Name, mesh.Size{}, func() (*mesh.Mesh, error) { return m, nil }, nil)
}
