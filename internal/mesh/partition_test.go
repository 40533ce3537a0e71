package mesh

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/native/optional"
)

func needMETIS(t testing.TB) {
	if _, err := optional.METIS.Load(); err != nil {
		t.Skip(err)
	}
}

func TestPartsAreEvenAndRepeatable(t *testing.T) {
	needMETIS(t)
	for _, m := range []*Mesh{open(t, "square:1"), open(t, "square:20:tri"), open(t, "cube:7"), islands(open(t, "square:2"), 50)} {
		n := m.NumNodes()
		for _, parts := range []int{1, 2, 3, 6, 25, 100, n - 1, n, n + 1, 65536} {
			owner, err := Partition(m, parts)
			require.NoError(t, err)
			again, err := Partition(m, parts)
			require.NoError(t, err)
			require.Equal(t, owner, again)
			require.Len(t, owner, n)
			sizes := make([]int, min(parts, n))
			for _, part := range owner {
				sizes[part]++
			}
			assert.Positive(t, slices.Min(sizes), "%d nodes in %d parts", n, parts)
			assert.LessOrEqual(t, slices.Max(sizes), n*11/10/parts+2, "%d nodes in %d parts", n, parts)
		}
	}
	_, err := Partition(open(t, "square:1"), 0)
	assert.ErrorContains(t, err, "cannot be divided into 0 parts")
}

func TestPartsAreCompact(t *testing.T) {
	needMETIS(t)
	g := open(t, "square:63").Graph()
	owner, err := g.Partition(16)
	require.NoError(t, err)
	cut := 0
	for i := range g.Len() {
		for _, j := range g.Neighbours(i) {
			if owner[i] < owner[j] {
				cut++
			}
		}
	}
	// A straight cut crosses 3*64 edges. Squares take 6 cuts, and strips 15.
	assert.Less(t, cut, 8*3*64)
}

// If METIS's handling of signals leaks out, the process dies here.
func TestSignalsStillArriveAfterMETIS(t *testing.T) {
	needMETIS(t)
	arrived := make(chan os.Signal, 1)
	signal.Notify(arrived, syscall.SIGTERM)
	defer signal.Stop(arrived)
	_, err := Partition(open(t, "square:20"), 2)
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
	assert.Equal(t, syscall.SIGTERM, <-arrived)
}
