package hypre

import (
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	bridge "github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/native/optional"
	"github.com/trine-hpc/trine/internal/solver/csr"
	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestUnusableLibrariesAreRefused(t *testing.T) {
	hypre := &optional.Library{Name: optional.Hypre.Name, File: "libAbsentHYPRE.so", Package: optional.Hypre.Package, LinksMPI: optional.Hypre.LinksMPI}
	_, err := open(hypre)
	assert.ErrorContains(t, err, "hypre is not installed")
	assert.ErrorContains(t, err, "libhypre-dev")

	other := "MPIR_Dup_fn"
	if mpibuild.MPICH {
		other = "ompi_mpi_comm_world"
	}
	for flags, phrase := range map[string]string{
		"-DINT=long -DBIG=long":      "its HYPRE_Int has 8 bytes, not 4",
		"-DBIG=long":                 "its HYPRE_BigInt has 8 bytes, not 4",
		"-DREAL=float -DVALUE=float": "its HYPRE_Real has 4 bytes, not 8",
		"-DVALUE=_Complex":           "its HYPRE_Complex has 16 bytes, not 8",
		"-DSEQUENTIAL":               "built without MPI",
		"-DOTHER_MPI=" + other:       "but this program uses " + mpibuild.Name,
		"":                           "has no routine",
	} {
		path := filepath.Join(t.TempDir(), "libHYPRE.so")
		args := strings.Fields("-w -shared -fPIC testdata/mock.c -DINT=int -DBIG=int -DREAL=double -DVALUE=double " + flags)
		output, err := exec.Command("gcc", append(args, "-o", path)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
		hypre.File = path
		_, err = open(hypre)
		assert.ErrorContains(t, err, phrase)
		assert.ErrorContains(t, err, path)
	}
}

func TestMemoryIsReturned(t *testing.T) {
	env.RequireHypre(t)
	runtest.Run(t, []int{1}, func(t *testing.T, team *runtime.Team) {
		const n = 20_000
		rows := csr.NewBlock(n, 3*n)
		for i := range n {
			for k := max(i-1, 0); k <= min(i+1, n-1); k++ {
				rows.Add(k, []float64{-1, 2, -1}[k-i+1])
			}
			rows.EndRow()
		}
		library, counter := runtime.Must(Load()), bridge.Compile(os.DirFS("testdata/heap")).C("heap_in_use")
		inUse := func() (bytes int64) {
			require.NoError(t, counter.Call(bridge.Result(&bytes)))
			return bytes
		}
		before := inUse()
		solver := runtime.Must(library.Setup(team.Comm(), n, 0, &rows))
		size := inUse() - before
		require.Greater(t, size, int64(12*3*n))
		solver.Free()
		assert.Less(t, inUse()-before, size/10)

		runtime.Must(library.Setup(team.Comm(), n, 0, &rows))
		assert.Eventually(t, func() bool {
			goruntime.GC()
			return inUse()-before < size/10
		}, time.Minute, time.Millisecond)
	})
}
