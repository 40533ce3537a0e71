package fem_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// The checks share their launches, which cost more than they do.
func TestProblems(t *testing.T) {
	runtest.Run(t, []int{1, 2, 3, 6}, func(t *testing.T, team *runtime.Team) {
		j := job{t, team}
		j.referenceTableIsReproduced()
		j.tinyMeshesLeaveRanksIdle()
		if team.Size() == 2 {
			j.ordersAreTwoAndOne()
			j.pressureMatchesLame()
		}
		if team.Size() == 1 || team.Size() == 3 {
			j.patchTestsPass()
			j.twoMaterialsInSeries()
			j.dirichletValuesDoNotSwampLoads()
			j.inclusionsKeepTheirFlux()
			j.floatingInclusionsAreSolvedOrRefused()
			j.extremeFloatingInclusionsAreRefused()
			j.stressThatIsRoundingIsRefused()
			j.unitsDoNotMatter()
			j.functionsVary()
			j.pointLoadsBalance()
			j.tiltedPlanesServe()
			j.boxesAreScaledGrids()
			j.filesAreWritten()
			j.invalidMeshesAreRefused()
			j.mistakesAreNamed()
			j.touchingGroupsGiveWarnings()
			j.underConstrainedProblemsAreRefused()
			j.oneRankStopsAll()
		}
	})
}

func TestSampleMeshes(t *testing.T) {
	dir := env.DataPath(t, "meshes")
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		j := job{t, team}
		paths := runtime.Must(filepath.Glob(filepath.Join(dir, "*.msh")))
		require.NotEmpty(t, paths)
		for _, path := range paths {
			m := j.open(path)
			j.linearFieldsAreExact(m)
			for _, u := range []*fem.Solution{j.poisson(m, fem.Manufactured), j.elasticity(m, fem.Manufactured, fem.Material(fem.AllCells, 1, 0.3))} {
				assert.Less(t, runtime.Must(u.ErrorNorms()).RelativeL2, 0.2, path)
			}
		}
		ring := j.open(filepath.Join(dir, "annulus.msh"))
		j.matches(ring, j.poisson(ring, fem.Fix("inter", 1), fem.Fix("exter", 0)), 0.03, betweenCircles(0.1, 0.5))
	})
}
