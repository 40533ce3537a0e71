package interpret_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var configured = fstest.MapFS{"configured.f90": {Data: []byte(`
module settings
  real(8) :: factor = 0
  integer :: calls = 0
end module
subroutine configure; use settings; factor = 2; end
subroutine multiply(x); use settings; real(8) x; x = factor*x; calls = calls + 1; end
subroutine show; use settings; if (factor < 0) print *, factor; end
subroutine tick; use settings; calls = calls + 1; end
`)}}

func TestModuleDataSetOnAnotherTeam(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		declare := func(name, rest string) *bound.Routine {
			text := "INTERFACE\nEXTRINSIC(F77_LOCAL) SUBROUTINE " + name + rest + "\nEND\nEND INTERFACE"
			return (&bound.Interface{File: name + ".hpf", Text: text, Sources: configured}).Routine(name)
		}
		configure, tick, multiply := declare("configure", "()"), declare("tick", "()"), declare("multiply", "(x)\nREAL(8), INTENT(INOUT) :: x")
		show := extrinsic.NativeLocal(fortranbridge.Compile(configured).Fortran("show"))
		part := runtime.Must(team.Split(min(team.Rank(), 1)))
		defer func() { assert.NoError(t, part.Close()) }()
		onFirstRank := func(r *bound.Routine) {
			if team.Rank() == 0 {
				require.NoError(t, r.Call(part))
			}
		}

		x := 0.0
		onFirstRank(tick)
		require.NoError(t, multiply.Call(team, bound.Variable(&x)), "a counter may differ")

		onFirstRank(configure)
		for _, err := range []error{multiply.Call(team, bound.Variable(&x)), show.Call(team)} {
			assert.ErrorContains(t, err, "with module, COMMON or SAVE data from configure but rank 1 is at the call")
			assert.ErrorContains(t, err, "first call the routines that set it on this team too")
		}

		x = 3
		require.NoError(t, configure.Call(team))
		require.NoError(t, multiply.Call(team, bound.Variable(&x)))
		assert.Equal(t, 6.0, x)
		assert.NoError(t, show.Call(team))
	})
}
