package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCheckFlag(t *testing.T) {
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
	trine(t, append(call, "--check")...).fails(t, `calling ones: argument "y": rank 0:`, "never set y[0]")
	assert.Equal(t, "1\n1\n", trine(t, "run", "-n", "2", "--check", "/usr/bin/printenv", "TRINE_CHECK").succeeds(t))
}
