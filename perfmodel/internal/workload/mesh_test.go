package workload

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readMesh(t *testing.T, nodes, elements []string) (Workload, error) {
	var text strings.Builder
	section := func(name string, lines []string) {
		fmt.Fprintf(&text, "$%s\n%d\n", name, len(lines))
		for i, line := range lines {
			fmt.Fprintln(&text, i+1, line)
		}
		fmt.Fprintf(&text, "$End%s\n", name)
	}
	section("Nodes", nodes)
	section("Elements", elements)
	path := filepath.Join(t.TempDir(), "a.msh")
	require.NoError(t, os.WriteFile(path, []byte("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"+text.String()), 0o600))
	return ReadMesh(path, Poisson)
}

// Four hexahedra carry a pyramid of eight tetrahedra. Node 14, in the middle of the interface, is inside.
func TestInterfaceOfTetrahedraAndHexahedraIsNoBoundary(t *testing.T) {
	var nodes, elements []string
	for i := range 18 {
		nodes = append(nodes, fmt.Sprint(i%3, i/3%3, i/9))
	}
	nodes = append(nodes, "1 1 2")
	for _, n := range []int{1, 2, 4, 5} {
		elements = append(elements, fmt.Sprint("5 0 ", n, n+1, n+4, n+3, n+9, n+10, n+13, n+12),
			fmt.Sprint("4 0 ", n+9, n+10, n+13, 19), fmt.Sprint("4 0 ", n+9, n+13, n+12, 19))
	}
	w, err := readMesh(t, nodes, elements)
	require.NoError(t, err)
	assert.Equal(t, []int32{13}, w.(*meshProblem).free)
}

func TestInvalidMeshesAreRefused(t *testing.T) {
	triangles := []string{"2 0 1 2 3", "2 0 1 2 4"}
	_, err := readMesh(t, []string{"0 0 0", "1 0 0", "0 1 0", "1 1 0"}, triangles)
	assert.ErrorContains(t, err, "overlap next to node 1")
	_, err = readMesh(t, []string{"0 0 0", "1 0 0", "0 1 0", "2 0 0"}, triangles)
	assert.ErrorContains(t, err, "is degenerate: it is flat")
}
