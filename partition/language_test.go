package partition_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/partition"
)

func TestEachConstructGivesTheOriginalsResults(t *testing.T) {
	t.Parallel()
	p := newProject(t).copy("language").translate().build()
	output := p.check(1, 3, 4)
	assert.Contains(t, output, "checked side effects happen once")
	assert.Contains(t, output, "warning: Doubled runs on one rank, because rows of a share memory")
	assert.Contains(t, output, "warning: Halved runs on one rank, because from and to share memory")
	p.tool("vet", "-tags", mpibuild.Tags, ".")
}

// usualArguments are those of functions that do not say how to try them.
var usualArguments = map[string]string{"n": "n+4", "wrap": "true", "idx": "indices(n+4, n+4)",
	"x": "vector(n+4)", "y": "vector(n+4)", "a": "matrix(n+4, n+4)", "b": "matrix(n+4, n+4)"}

func TestTrickyFunctionsGiveTheOriginalsResults(t *testing.T) {
	t.Parallel()
	p := newProject(t).copy("tricky")
	p.usual = usualArguments
	output := p.translate().build().check(1, 3)
	assert.Contains(t, output, "checked ranks with different inputs")
	assert.Contains(t, output, "warning: Scale runs on one rank, because x and Table share memory")

	cases := 0
	for _, k := range p.kernels {
		for range k.says["Panics"] {
			output, err := p.launch(2, []string{"TRINE_TIMEOUT=60s"}, "-panic", strconv.Itoa(cases))
			assert.Error(t, err, k.name)
			assert.Regexp(t, "panic.*(out of range|too large)", output, k.name)
			cases++
		}
	}
}

func TestTilesGridsAndWrappedShadowsGiveTheOriginalsBits(t *testing.T) {
	t.Parallel()
	newProject(t).copy("tiles").translate().build().check(1, 2, 6)
}

func TestArraysInStructsAndMatricesAreUnpacked(t *testing.T) {
	t.Parallel()
	p := newProject(t).copy("packed")
	for name, refusal := range map[string]string{
		"Grid.Step": "", "Copy": "", "Shorten": "Shorten assigns the field g.U", "Aliased": "it uses the global current",
		"Hidden": "its caller has another min", "Own": "swapOwn assigns fields of its own copy of g",
		"Scaled": "a call may change a matrix", "Captured": "absorb has another at", "Ping": "Ping assigns fields, and is recursive",
		"Levels": "it follows the field coarse", "Pooled": "it uses the global pool", "Lit": "it uses the global sun",
		"Member": "may lead into a slice of them",
	} {
		result, err := partition.Translate(t.Context(), p.Path("kernels.go"), name)
		switch {
		case refusal == "" && assert.NoError(t, err):
			p.Write(name+".go", string(result.Code))
		case err == nil:
			assert.Contains(t, result.Report.String(), refusal)
		default:
			assert.ErrorContains(t, err, refusal)
		}
	}
	output := p.translate().build().check(3)
	assert.Contains(t, output, "checked a method")
	assert.Contains(t, output, "checked overlapping records")
}
