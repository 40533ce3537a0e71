package fem

import (
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/runtime"
)

// Adopt is ReadMesh for a mesh that a test has made.
func Adopt(t *runtime.Team, m *mesh.Mesh) (*Mesh, error) {
	m.Regular = false // the test may have changed it
	return newMesh(t, "fem.ReadMesh", m.Name, mesh.Size{}, func() (*mesh.Mesh, error) { return m, nil })
}
