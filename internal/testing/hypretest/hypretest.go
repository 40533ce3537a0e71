// Package hypretest lets tests do without hypre.
package hypretest

import (
	"testing"

	"github.com/trine-hpc/trine/internal/native/optional"
)

// Missing says why there is no hypre for this program's MPI, or is nil.
func Missing() error {
	_, err := optional.Hypre.Find()
	return err
}

// Require skips the test if hypre is [Missing].
func Require(t testing.TB) {
	t.Helper()
	if err := Missing(); err != nil {
		t.Skipf("it needs hypre: %v", err)
	}
}
