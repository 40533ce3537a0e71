package interpret_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestComplexArraysAsPairsOfReals(t *testing.T) {
	const spread = "COMPLEX(8), INTENT(INOUT) :: c(:); !HPF$ DISTRIBUTE c(BLOCK); !TRINE$ SUPPLY n = LOCAL_SIZE(c)"
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		call := func(kind, name, lines string, n int) error {
			c := runtime.Must(global.FromFunc(team, layout.Dist(layout.Block), []int{n}, func(i []int) complex128 { return complex(1, float64(i[0]+1)) }))
			err := routineOf(windowed, kind, name+"(n, c)", "INTEGER, INTENT(IN) :: n; !TRINE$ PAIRS c; "+lines).Call(team, bound.Array(c))
			for i := 0; i < n && err == nil; i++ {
				assert.Equal(t, complex(1, -float64(i+1)), runtime.Must(global.Get(c, i)), "%s: %s", name, lines)
			}
			return err
		}
		require.NoError(t, extrinsic.RequireInPlace(team, true))
		for _, c := range [][2]string{{"F77", "conjugate"}, {"F77", "conjugate_rows"}, {"FORTRAN", "conjugate_shape"}, {"C", "conjugate_c"}} {
			for _, n := range []int{0, 2, 7} {
				assert.NoError(t, call(c[0]+"_LOCAL", c[1], spread, n), c[1])
			}
			if c[0] == "F77" {
				assert.ErrorContains(t, call("F77_LOCAL", c[1], spread+"+1", 3*team.Size()), "go past its end")
			}
		}
		require.NoError(t, extrinsic.RequireInPlace(team, false))
		const reals = "REAL(8), INTENT(INOUT) :: c(2*n); !TRINE$ SUPPLY n = SIZE(c)"
		assert.NoError(t, call("F77_SERIAL", "conjugate", reals, 6))
		assert.ErrorContains(t, call("F77_SERIAL", "conjugate", reals+"/2", 6), "which gives 3")

		c := runtime.Must(global.Full(team, layout.Dist(layout.Block, layout.Whole), []int{3, 4}, 1+2i))
		columns := routineOf(windowed, "F77_SERIAL", "conjugate(n, c)", "INTEGER, INTENT(IN) :: n; !TRINE$ PAIRS c; !TRINE$ EACH c(:, j); "+reals)
		assert.NoError(t, columns.Call(team, bound.Array(c)))
		assert.Equal(t, 12-24i, runtime.Must(global.Sum(c)))
	})
}
