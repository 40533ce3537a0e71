package examples

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/internal/native/program"
)

// Open MPI's jobs can trip over each other's session directory if they start together.
const sessionVariable = "OMPI_MCA_orte_tmpdir_base"

func build(t *testing.T, example string) string {
	p, err := program.Prepare(t.Context(), []string{"./" + example})
	require.NoError(t, err)
	t.Cleanup(p.Remove)
	return p.Path
}

func canSpawn(t *testing.T, path string) bool {
	file, err := elf.Open(path)
	require.NoError(t, err)
	defer func() { _ = file.Close() }() // it was only read
	symbols, err := file.Symbols()
	require.NoError(t, err)
	return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return strings.HasSuffix(s.Name, "/mpi.Spawn") })
}

func TestExamplesRunAloneOrCheckedOnThreeRanksWithoutSpawning(t *testing.T) {
	for example, args := range map[string][]string{
		"capacitor": {"-side=3"}, "coupled": {"-size=6", "-steps=2"}, "heat": {"-size=6"}, "jacobi": {"-size=150", "-steps=9"}, "minpack": nil, "parpack": nil,
		"particles": {"-side=16", "-steps=40"},
		"multigrid": {"-depth=4"},
	} {
		t.Run(example, func(t *testing.T) {
			if example == "parpack" && mpibuild.MPICH {
				t.Skip("Debian builds PARPACK for Open MPI only")
			}
			t.Parallel()
			path := build(t, example)
			assert.False(t, canSpawn(t, path))
			launched, err := launch.Job{Ranks: 3, Program: path, Args: args, Crowded: true, Env: []string{"TRINE_CHECK=1"}}.Command(t.Context())
			require.NoError(t, err)
			for _, cmd := range []*exec.Cmd{exec.CommandContext(t.Context(), path, args...), launched} {
				cmd.Env = append(cmd.Environ(), sessionVariable+"="+filepath.Dir(path))
				output, err := cmd.CombinedOutput()
				if bytes.Contains(output, []byte(`cannot find library`)) {
					t.Skipf("%s", output)
				}
				require.NoError(t, err, "%s", output)
				assert.NotEmpty(t, output)
				if example == "multigrid" {
					assert.Regexp(t, `converged after [78] iterations, .* error \S+e-1[12];`, string(output))
				}
			}
			if example == "coupled" {
				t.Run("by the other MPI's launcher", func(t *testing.T) { isRefused(t, path) })
			}
		})
	}
}

func isRefused(t *testing.T, coupled string) {
	other := []string{"mpirun.mpich"}
	if mpibuild.MPICH {
		other = []string{"mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"}
	}
	if _, err := exec.LookPath(other[0]); err != nil {
		t.Skip("only one MPI is installed")
	}
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), other[0], append(other[1:], "-n", "4",
		"sh", "-c", sessionVariable+`=$0.$$ exec "$0" "$@"`, coupled, "-png", dir+"/air.png")...)
	cmd.Env = append(cmd.Environ(), sessionVariable+"="+filepath.Dir(coupled))
	output, err := cmd.CombinedOutput()
	require.Error(t, err)
	if !bytes.Contains(output, []byte("unsupported PMI version PMIx")) { // MPICH 5's own refusal, within MPI_Init
		assert.Equal(t, 1, strings.Count(string(output), "trine: the launcher started 4 ranks, but each is alone"), "%s", output)
	}
	written, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, written)
}
