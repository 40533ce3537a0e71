package optional

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

func TestSaysHowToInstall(t *testing.T) {
	absent := &Library{Name: METIS.Name, Version: METIS.Version, File: "libabsent.so", NeededBy: METIS.NeededBy, Package: METIS.Package}
	_, err := absent.Load()
	assert.ErrorContains(t, err, "METIS is not installed, and dividing a mesh among ranks needs it; install METIS 5 (Debian: libmetis-dev)")
}

func TestUnusableLibrariesAreRefused(t *testing.T) {
	_, err := (&Library{Name: "METIS", File: "./optional.go"}).Load()
	assert.ErrorContains(t, err, "optional.go is not a readable shared library")

	otherMPI := "MPIR_Dup_fn"
	if mpibuild.MPICH {
		otherMPI = "ompi_mpi_comm_world"
	}
	for _, c := range []struct {
		source, want string
		linksMPI     bool
	}{
		{source: "void work(void) {}"},
		{source: "int work;", want: "it has no routine work"},
		{source: "void absent(void); void work(void) { absent(); }", want: "undefined symbol: absent"},
		{source: "void work(void) {}", linksMPI: true, want: "it was built without MPI"},
		{source: "int " + otherMPI + "; void work(void) {}", want: "but this program uses " + mpibuild.Name},
	} {
		l := &Library{Name: "mock", File: filepath.Join(t.TempDir(), "libmock.so"), Functions: []string{"work"}, LinksMPI: c.linksMPI}
		gcc := exec.Command("gcc", "-shared", "-fPIC", "-xc", "-", "-o", l.File)
		gcc.Stdin = strings.NewReader(c.source)
		output, err := gcc.CombinedOutput()
		require.NoError(t, err, "%s", output)
		handle, err := l.Load()
		if c.want == "" {
			require.NoError(t, err)
			assert.NotNil(t, handle.Function("work"))
			continue
		}
		assert.ErrorContains(t, err, "the mock in "+l.File+" cannot be used: ")
		assert.ErrorContains(t, err, c.want)
	}
}
