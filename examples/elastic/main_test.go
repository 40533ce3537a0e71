package main

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/elastic"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	_ "github.com/trine-hpc/trine/runtime/runtest" // keeps MPICH from spinning
)

var answer = regexp.MustCompile(`converged in \d+ steps; the peak is (\S+) and the digest \w+`)

func TestResizingChangesNoBit(t *testing.T) {
	*size, *every = 31, 10
	var fixed string
	for _, c := range []struct {
		name     string
		launched int
		ranks    []int
	}{{"fixed", 1, []int{1}}, {"spare", 4, []int{2, 4, 3}}, {"spawned", 2, []int{2, 4, 3}}} {
		t.Run(c.name, func(t *testing.T) {
			if !mpibuild.CanSpawn() && c.name == "spawned" {
				t.Skip("this MPI cannot spawn")
			}
			ranks = c.ranks
			relaunch.Job(t, c.launched, func() { elastic.Main(ranks[0], solve) }, func(o relaunch.Outcome) {
				require.Zero(t, o.Status, o.Stderr)
				found := answer.FindStringSubmatch(o.Stdout)
				require.NotNil(t, found, o.Stdout)
				peak, err := strconv.ParseFloat(found[1], 64)
				require.NoError(t, err)
				assert.InDelta(t, 0.0736713, peak, 1e-4, "the centre of the continuous solution")
				if c.name == "fixed" {
					fixed = found[0]
					return
				}
				assert.Equal(t, fixed, found[0])
				for _, line := range []string{"step 0: team of 2\n", "step 10: team of 4\n", "step 20: team of 3\n"} {
					assert.Equal(t, 1, strings.Count(o.Stdout, line), o.Stdout)
				}
			})
		})
	}
}
