package env

import (
	"testing"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/native/optional"
)

// HypreMissing says why there is no hypre for this program's MPI, or is nil.
func HypreMissing() error {
	_, err := optional.Hypre.Find()
	return err
}

// RequireHypre skips the test if hypre is [HypreMissing].
func RequireHypre(t testing.TB) {
	t.Helper()
	if err := HypreMissing(); err != nil {
		t.Skipf("it needs hypre: %v", err)
	}
}

// ScaLAPACK returns the linker's flag for the one that goes with this program's MPI.
func ScaLAPACK() string {
	if mpibuild.Site {
		return "-lscalapack"
	}
	return "-lscalapack-" + mpibuild.Tag
}
