package fem

import (
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/runtime"
)

// Adopt is OpenMesh for a mesh that a test has made.
func Adopt(t *runtime.Team, m *mesh.Mesh) (*Mesh, error) {
	return newMesh(t, "fem.OpenMesh", m.Name, func() (*mesh.Mesh, error) { return m, nil })
}
