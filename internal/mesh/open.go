package mesh

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/internal/infile"
)

// IsBuiltin reports whether [Open] takes spec as a built-in mesh and not as a path.
func IsBuiltin(spec string) bool {
	shape, _, ok := strings.Cut(strings.ToLower(spec), ":")
	return ok && (shape == "square" || shape == "cube")
}

// Open reads the Gmsh file at a path, or builds square:N, square:N:tri, cube:N or cube:N:tet.
func Open(spec string) (*Mesh, error) {
	if IsBuiltin(spec) {
		return builtin(spec)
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

func builtin(spec string) (*Mesh, error) {
	shape, rest, _ := strings.Cut(strings.ToLower(spec), ":")
	size, cells, _ := strings.Cut(rest, ":")
	if n, err := strconv.Atoi(size); err == nil {
		switch shape + ":" + cells {
		case "square:", "square:quad":
			return Square(n, Quadrilateral)
		case "square:tri":
			return Square(n, Triangle)
		case "cube:", "cube:hex":
			return Cube(n, Hexahedron)
		case "cube:tet":
			return Cube(n, Tetrahedron)
		}
	}
	return nil, fmt.Errorf("%q is not a built-in mesh; write square:N, square:N:tri, cube:N or cube:N:tet, "+
		"with N cells along a side", human.Abridge(spec))
}
