package mesh

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/trine-hpc/trine/internal/base/infile"
)

// Open reads the Gmsh file at a path, or builds square:N, square:N:tri, cube:N or cube:N:tet.
func Open(spec string) (*Mesh, error) {
	if isBuiltin(spec) {
		g, err := Builtin(spec)
		if err != nil {
			return nil, err
		}
		return g.Build()
	}
	var m *Mesh
	err := infile.ReadStream(spec, func(in io.Reader) (err error) {
		m, err = Read(in, spec)
		return err
	})
	if unopened := (*fs.PathError)(nil); errors.As(err, &unopened) && unopened.Op == "open" {
		return nil, fmt.Errorf("%w; a mesh is a Gmsh file, square:N or cube:N", err)
	} else if errors.Is(err, infile.ErrChanged) {
		return nil, fmt.Errorf("%s: %w", spec, err)
	}
	return m, err
}
