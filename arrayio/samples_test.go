package arrayio_test

import (
	"math"
	"math/cmplx"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestSamplesAgreeWithTheirFacts(t *testing.T) {
	facts := env.DataPath(t, "facts.tsv")
	runtest.Run(t, []int{1, 2, 7}, func(t *testing.T, team *runtime.Team) {
		checked := 0
		for row := range strings.Lines(contents(t, facts)) {
			f := strings.Split(row, "\t")
			if f[1] != "matrix" {
				continue
			}
			a := runtime.Must(arrayio.Read[complex128](team, tiles, env.DataPath(t, f[0])))
			require.Equal(t, []int{runtime.Must(strconv.Atoi(f[3])), runtime.Must(strconv.Atoi(f[4]))}, a.Shape(), f[0])
			sums := make([]float64, 2)
			for _, z := range a.Local().Data() {
				if z != 0 {
					sums[0]++
					sums[1] += real(z)*real(z) + imag(z)*imag(z)
				}
			}
			a.Free()
			require.NoError(t, mpi.Allreduce(team.Comm(), sums, mpi.Sum))
			require.Equal(t, f[6], strconv.Itoa(int(sums[0])), "the non-zeros of %s", f[0])
			if want, got := runtime.Must(strconv.ParseFloat(f[7], 64)), math.Sqrt(sums[1]); got != want {
				require.InEpsilon(t, want, got, 1e-12, "the norm of %s", f[0])
			}
			checked++
		}
		require.Greater(t, checked, 60)
	})
}

// Norms cannot show a lost sign or conjugate.
func TestSamplesAreMirroredRightly(t *testing.T) {
	twins := runtime.Must(filepath.Glob(filepath.Join(env.DataPath(t, "mm-forms/fmm"), "*_general.mtx")))
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		compare := func(path, other string, f func(at func(...int) complex128, i, j int) complex128) {
			b := runtime.Must(arrayio.Read[complex128](team, layout.Replicated, other))
			expect(t, team, tiles, path, b.Shape(), func(i []int) complex128 { return f(b.Local().At, i[0], i[1]) })
		}
		for _, twin := range twins {
			if !strings.HasPrefix(filepath.Base(twin), "matrix_") {
				compare(strings.TrimSuffix(twin, "_general.mtx")+".mtx", twin, func(at func(...int) complex128, i, j int) complex128 { return at(i, j) })
			}
		}
		skew, hermitian := env.DataPath(t, "matrices/plsk1919.mtx"), env.DataPath(t, "matrices/mhd1280b.mtx")
		compare(skew, skew, func(at func(...int) complex128, i, j int) complex128 { return -at(j, i) })
		compare(hermitian, hermitian, func(at func(...int) complex128, i, j int) complex128 { return cmplx.Conj(at(j, i)) })

		// Its banner says integer, but it holds infinities.
		require.Equal(t, "float64", runtime.Must(arrayio.Stat(team, env.DataPath(t, "mm-forms/lagraph/matrix_fp64.mtx"))).Type)
	})
}
