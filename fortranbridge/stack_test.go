package fortranbridge

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each function needs 8n bytes of stack, and returns n.
var hungry = files{"hungry.f90": `
real(8) function alone(n)
  real(8), volatile :: w(n)
  w = 1
  alone = sum(w)
end
real(8) function threaded(n)
  real(8), external :: alone
  real(8) :: s
  s = 0
  !$omp parallel num_threads(2) reduction(+:s)
  s = alone(n) / 2
  !$omp end parallel
  threaded = s
end
real(8) function nested(n) ! has code on the stack too
  real(8), external :: apply
  nested = apply(inner)
contains
  real(8) function inner()
    real(8), external :: alone
    inner = alone(n)
  end function
end`,
	"apply.f90": `
real(8) function apply(f)
  real(8), external :: f
  apply = f()
end`,
}.compile(FortranFlags("-fstack-arrays", "-fopenmp"))

func useStack() error {
	var sum float64
	err := hungry.Fortran(os.Getenv("ROUTINE")).Call(Int(5_000_000), Result(&sum))
	fmt.Print(int(sum))
	return err
}

func TestTheStackIsLargeUnderAnyLimit(t *testing.T) {
	require.NoError(t, hungry.Load())
	for _, c := range [][2]string{
		{"ulimit -s $(ulimit -Hs)", "alone"}, {"ulimit -s 256", "alone"},
		{"ulimit -s $(ulimit -Hs)", "threaded"}, {"ulimit -s 256", "threaded"},
		{"ulimit -s 8192", "nested"},
		{"export TRINE_STACK=48M", "alone"},
	} {
		plain := program(t, "stack", "ROUTINE="+c[1])
		limited := exec.CommandContext(t.Context(), "sh", "-ec", c[0]+`; exec "$0"`, plain.Path)
		limited.Env = plain.Env
		output, err := limited.CombinedOutput()
		assert.NoError(t, err, c)
		assert.Equal(t, "5000000", string(output), c)
	}
	output, err := program(t, "stack", "ROUTINE=alone", "TRINE_STACK=32M").CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(output), "SIGSEGV")
	output, _ = program(t, "stack", "ROUTINE=alone", "TRINE_STACK=lots").CombinedOutput()
	assert.Contains(t, string(output), `TRINE_STACK is "lots"`)
}
