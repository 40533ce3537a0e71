package sparse_test

import (
	"testing"

	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// The checks share their launches, which cost more than they do.
func TestMatricesAndSolvers(t *testing.T) {
	runtest.Run(t, []int{1, 2, 3, 6}, func(t *testing.T, team *runtime.Team) {
		j := newJob(t, team)
		j.productsMatchDense()
		j.longProductOnSections()
		j.gonumBlocksAreAdded()
		j.rawMatricesAreAdded()
		j.filesAreRead()
		j.badFilesAreRefused()
		j.compressedRowsMatchDense()
		j.symmetryIsJudged()
		j.badMatricesAreRefused()
		j.solversFindTheSolution()
		j.trivialSystemsEndAtOnce()
		j.indefiniteIsReported()
		j.failuresAreHonest()
		j.scaleDoesNotMatter()
		j.incompleteCholeskyShifts()
		j.usersOperatorsServe()
		j.localProceduresServe()
		j.oneRankCanCancel()
		j.badSolvesAreRefused()
		j.solveChoosesFromTheMatrix()
		j.solveFallsBackFromTheFirstGuess()
		j.solveTakesSeveralColumns()
		j.solveWeighsRowsBesideAnEmptyRank()
		j.solveSaysWhyItFailed()
	})
}
