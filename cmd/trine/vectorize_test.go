package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

const relaxing = `package kernel

import (
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func Relax(v, u *runtime.Array[float32]) error {
	return global.ForAll(v, func(out []float32, r *global.Run) {
		left, right := global.Read(r, u, -1), global.Read(r, u, 1)
		for i := range out {
			out[i] = (left[i] + right[i]) / 2
		}
	}, global.Stencil(u))
}

type Series struct{ terms []float64 }

func (s *Series) Sum() (sum float64) {
	for _, x := range s.terms {
		sum += x
	}
	return sum
}
`

const summing = `package kernel

import "testing"

func TestSum(t *testing.T) {
	var s Series
	for n := range 100 {
		if got := s.SumVector(); got != float64(n*(n-1)/2) {
			t.Fatal(n, got)
		}
		s.terms = append(s.terms, float64(n))
	}
}
`

func TestVectorizeWritesACopyAndItsAssembly(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.Write("kernel/relax.go", relaxing)
	run := func(more string) outcome {
		cmd := command(t, nil, strings.Fields("vectorize relax.go "+more)...)
		cmd.Dir = p.Path("kernel")
		return finish(t, cmd)
	}
	assert.Contains(t, run("--func Relax -o relax_vector.go").succeeds(t), "relax.go:11: the loop is vectorised, 8 iterations at a time")
	run("--func Relax -o again.go").fails(t, "RelaxVector is declared already")
	run("--func Missing -o out.go").fails(t, "no function Missing; it has Relax, Series.Sum")

	type verdict struct{ Vectorized bool }
	assert.True(t, object[verdict](t, run("--func Series.Sum -o sum.go --reassociate --json").succeeds(t), "vectorized", "notes").Vectorized)
	assert.Contains(t, run("--func Sum -o sum.go").succeeds(t), "only --reassociate changes")
	assert.NoFileExists(t, p.Path("kernel/sum.s"))
	p.Write("kernel/sum.s", "// mine\n")
	run("--func Sum -o sum.go --reassociate").fails(t, "sum.s exists, and trine vectorize did not write it")
	assert.NoError(t, os.Remove(p.Path("kernel/sum.s")))

	p.Write("kernel/native.go", "package kernel\n\nimport \"C\"\n")
	run("--func Relax -o relax_vector.go").succeeds(t)
	assert.Contains(t, run("--func Sum -o sum.go --reassociate").succeeds(t), "internal/sum_kernels/kernels.s")
	p.Write("kernel/sum_test.go", summing)
	p.tool("go", "test", "-vet=off", "-tags", mpibuild.Tags, "./kernel")
}
