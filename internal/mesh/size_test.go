package mesh

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/internal/memory/shm"
)

func TestSizesPredictTheMesh(t *testing.T) {
	for _, name := range []string{"square:80", "square:80:tri", "cube:20", "cube:20:tet"} {
		m := open(t, name)
		grid, _ := Builtin(name)
		size := grid.Size()
		assert.Equal(t, m.Size(), size, name)
		assert.InEpsilon(t, m.NumNodes()+len(m.Graph().Adjacent), size.Couplings(), 0.05, name)
		assert.InEpsilon(t, 32*m.NumNodes()+8*m.NumCells()+4*len(m.Blocks[0].Nodes), size.Bytes(), 0.05, name)
	}
}

func TestReadingStopsAtTheLimitOfMemory(t *testing.T) {
	defer func(limit func() shm.Limit) { shm.HostLimit = limit }(shm.HostLimit)
	shm.HostLimit = func() shm.Limit { return shm.Limit{Bytes: 100 << 10} }
	var nodes strings.Builder
	for tag := range 5000 {
		fmt.Fprintln(&nodes, tag+1, "0 0 0")
	}
	_, err := parse("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n5000\n" + nodes.String())
	assert.ErrorContains(t, err, "f.msh:2053: reading the mesh this far needs about 200.0 KiB")
}
