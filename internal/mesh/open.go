package mesh

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/infile"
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

// BuiltinSize returns the size of a mesh without building it, if spec is a valid built-in one.
func BuiltinSize(spec string) (Size, bool) {
	if n, kind, ok := parseBuiltin(spec); ok {
		return gridSize(n, kind)
	}
	return Size{}, false
}

func parseBuiltin(spec string) (n int, kind Kind, ok bool) {
	shape, rest, _ := strings.Cut(strings.ToLower(spec), ":")
	size, cells, _ := strings.Cut(rest, ":")
	kind, ok = map[string]Kind{
		"square:": Quadrilateral, "square:quad": Quadrilateral, "square:tri": Triangle,
		"cube:": Hexahedron, "cube:hex": Hexahedron, "cube:tet": Tetrahedron,
	}[shape+":"+cells]
	n, err := strconv.Atoi(size)
	return n, kind, ok && err == nil
}

func builtin(spec string) (*Mesh, error) {
	switch n, kind, ok := parseBuiltin(spec); {
	case !ok:
		return nil, fmt.Errorf("%q is not a built-in mesh; write square:N, square:N:tri, cube:N or cube:N:tet, "+
			"with N cells along a side", human.Abridge(spec))
	case kind.Dim() == 2:
		return Square(n, kind)
	default:
		return Cube(n, kind)
	}
}
