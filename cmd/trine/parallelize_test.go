package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

const smoothing = `package kernel

import "math"

// The package has its own max, so the translation cannot use Go's.
func max(x, y float64) float64 { return math.Max(x, y) }

func Smooth(steps, n int, u, v []float64) (sum float64) {
	for range steps {
		for i := 1; i < n; i++ {
			for j := 0; j < n; j++ {
				v[i*n+j] = max(u[(i-1)*n+j], u[i*n+j]) / 2
			}
		}
		copy(u, v)
	}
	for _, x := range u {
		sum += x
	}
	return sum
}
`

func TestParallelizeWritesCodeATestAndAReport(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.Write("kernel/smooth.go", smoothing)
	run := func(more string) outcome {
		cmd := command(t, nil, strings.Fields("parallelize smooth.go --func Smooth "+more)...)
		cmd.Dir = p.Path("kernel")
		return finish(t, cmd)
	}
	type verdict struct {
		Distributed   bool
		Communication string
	}
	assert.Contains(t, run("-o out.go").succeeds(t), "smooth.go:17: loop i stays serial, on every rank: it carries a flow dependence from sum (line 18)")
	printed := run("-o out.go --reassociate --test out_test.go --report r.json --json").succeeds(t)
	assert.Equal(t, verdict{true, "broadcast"}, object[verdict](t, printed, "distributed", "communication"))
	assert.Contains(t, p.Read("kernel/r.json"), `"mapping": "(*,BLOCK)"`)
	p.tool("go", "test", "-tags", mpibuild.Tag, "./kernel")

	p.Write("kernel/mine.go", "package kernel\n")
	run("-o mine.go").fails(t, "mine.go exists, and trine parallelize did not write it")
	run("-o smooth.go").fails(t, "the source and -o are the same file")
	run("-o other.go").fails(t, "out.go:", "SmoothParallel is declared here")
	run("-o missing/out.go").fails(t, "missing/out.go")
	run("-o out.txt").fails(t, "must end in .go")
	run("-o out.go --test t.go").fails(t, "must end in _test.go")
	run("-o out.go --time-limit 1ns").fails(t, "smooth.go", "raise --time-limit")
	assert.Equal(t, smoothing, p.Read("kernel/smooth.go"))
	trine(t, "parallelize", "absent.go", "--func", "F", "-o", p.Path("f.go")).fails(t, "cannot read the source", "absent.go")
}
