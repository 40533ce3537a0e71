package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCallCanBeCheckedAndProfiled(t *testing.T) {
	source := file(t, "ones.c", "void ones(double *y, int n) { for (int i = 1; i < n; i++) y[i] = 1; }\n")
	call := []string{"call", "-n", "2", "--src", source, "--shape", "y=4", file(t, "ones.hpf", `INTERFACE
  EXTRINSIC(C_LOCAL) SUBROUTINE ones(y, n)
    REAL(8), INTENT(OUT) :: y(:)
    INTEGER, INTENT(IN) :: n
    !HPF$ DISTRIBUTE y(BLOCK)
    !TRINE$ SUPPLY n = LOCAL_SIZE(y)
  END SUBROUTINE
END INTERFACE
`), "ones"}
	trine(t, append(call, "--check=false")...).succeeds(t)
	profile := filepath.Join(t.TempDir(), "p.json")
	assert.Zero(t, finish(t, command(t, []string{"TRINE_PROFILE=" + profile}, call...)).status)
	stored, err := os.ReadFile(profile)
	assert.NoError(t, err)
	assert.NotContains(t, string(stored), ".go:", "the command's own lines would help no user")
	trine(t, append(call, "--check")...).fails(t, `calling ones: argument "y": rank 0:`, "never set y[0]")
	assert.Equal(t, "1\n1\n", trine(t, "run", "-n", "2", "--check", "/usr/bin/printenv", "TRINE_CHECK").succeeds(t))
}
