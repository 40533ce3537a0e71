// Package hypretest lets tests do without hypre.
package hypretest

import (
	"testing"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// Missing says why there is no hypre for this program's MPI, or is nil.
func Missing() error {
	path, err := solib.Find("HYPRE")
	if err == nil {
		_, err = solib.CheckMPI(path)
	}
	return err
}

// Require skips the test if hypre is [Missing].
func Require(t testing.TB) {
	t.Helper()
	if err := Missing(); err != nil {
		t.Skipf("it needs hypre: %v", err)
	}
}
