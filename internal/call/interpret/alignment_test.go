package interpret_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var staggered = fstest.MapFS{"staggered.f90": {Data: []byte(`
subroutine by_index(lo, last, flux, d)
  real(8) flux(lo:last+1), d(lo:last)
  d = flux(lo+1:) - flux(:last)
end
subroutine by_count(lo, n, flux, d)
  real(8) flux(n+1), d(n)
  d = flux(2:) - flux(:n)
end
subroutine by_shape(lo, last, flux, d)
  real(8) flux(lo:), d(lo:)
  d = flux(lo+1:last+1) - flux(lo:last)
end
subroutine to_nodes(lo, last, cell, node)
  real(8) cell(lo-1:last+1), node(lo:last+1)
  node = cell(:last) + cell(lo:)
end
subroutine coarsen(lo, last, fine, coarse)
  real(8) fine(2*lo-1:2*last), coarse(lo:last)
  coarse = fine(::2) + fine(2*lo::2)
end
subroutine with_work(lo, n, x, work)
  real(8) x(n), work(n)
  work = x
end
subroutine blocks(n, a, x)
  real(8) a(n,n), x(n)
  a = spread(x, 1, n)
end
module state
  real(8) :: factor = 0
contains
  subroutine init(f); real(8) f; factor = f; end
  subroutine apply(x); real(8) x(:); x = factor*x; end
end module
subroutine reset; use state; factor = 0; end
`)}}

// kernel declares one of those routines, with an input p and an output q.
func kernel(kind, name, directives string) *bound.Routine {
	text := fmt.Sprintf(`INTERFACE
EXTRINSIC(%s_LOCAL) SUBROUTINE %s(i, j, p, q)
INTEGER, INTENT(IN) :: i, j
REAL(8), INTENT(IN) :: p(:)
REAL(8), INTENT(OUT) :: q(:)
%s
END SUBROUTINE
END INTERFACE`, kind, name, strings.ReplaceAll(directives, "; ", "\n"))
	return (&bound.Interface{File: "kernel.hpf", Text: text, Sources: staggered}).Routine(name)
}

func vector(team *runtime.Team, n int, f func(i float64) float64) *runtime.Array[float64] {
	return runtime.Must(global.FromFunc(team, layout.Replicated, []int{n}, func(i []int) float64 { return f(float64(i[0] + 1)) }))
}

func square(i float64) float64 { return i * i }

// run passes 1, 4, 9 and so on, and checks the result unless the call is refused.
func run(t *testing.T, team *runtime.Team, r *bound.Routine, m, n int, want func(i float64) float64) error {
	q := vector(team, n, square)
	err := r.Call(team, bound.Array(vector(team, m, square)), bound.Array(q))
	if err == nil {
		assert.Equal(t, vector(team, n, want).Local().Data(), q.Local().Data(), "%d from %d", n, m)
	}
	return err
}

const (
	blocks  = "!HPF$ DISTRIBUTE (BLOCK) :: p, q; "
	aligned = "!HPF$ DISTRIBUTE p(BLOCK); !HPF$ ALIGN q(k) WITH p(k); "
	indices = "!TRINE$ SUPPLY i = LOCAL_LBOUND(q,1), j = LOCAL_UBOUND(q,1)"
	counts  = "!TRINE$ SUPPLY i = 1, j = LOCAL_SIZE(q)"
)

func TestStaggeredArraysAreRightOrRefused(t *testing.T) {
	runtest.Run(t, []int{1, 2, 3}, func(t *testing.T, team *runtime.Team) {
		odd := func(i float64) float64 { return 2*i + 1 }
		for _, c := range [][3]string{{"F77", "by_index", indices}, {"F77", "by_count", counts}, {"FORTRAN", "by_shape", indices}} {
			declare := func(mapping string) *bound.Routine { return kernel(c[0], c[1], mapping+c[2]) }
			right, naive := declare(aligned+"!HPF$ SHADOW p(0:1); "), declare(blocks+"!HPF$ SHADOW p(0:1); ")
			wide, whole := declare(blocks+"!HPF$ SHADOW p(0:2); "), declare("!HPF$ DISTRIBUTE q(BLOCK); ")
			for n := range 14 {
				require.NoError(t, run(t, team, right, n+1, n, odd), "%s, %d", c[1], n)
				// The parts start together unless one more element makes a longer block.
				apart := team.Size() > 1 && n%team.Size() == 0 && n > 0
				for _, r := range []*bound.Routine{naive, wide} {
					if err := run(t, team, r, n+1, n, odd); apart {
						assert.Error(t, err, "%s, %d", c[1], n)
					} else {
						assert.NoError(t, err, "%s, %d", c[1], n)
					}
				}
				assert.Equal(t, team.Size() > 1 && n > 1, run(t, team, whole, n+1, n, odd) != nil, "%s, %d", c[1], n)
			}
			if c[1] != "by_shape" {
				assert.ErrorContains(t, run(t, team, declare(aligned+"!HPF$ SHADOW p(1); "), 10, 9, odd), "write !TRINE$ BOUNDS p(")
				assert.ErrorContains(t, run(t, team, declare(aligned), 9, 9, odd), "go past its end")
			}
		}
	})
}

func TestOtherWindows(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		toNodes := kernel("F77", "to_nodes", "!HPF$ DISTRIBUTE q(BLOCK); !HPF$ ALIGN p(k) WITH q(k); !HPF$ SHADOW p(1), q(0:1); "+strings.ReplaceAll(indices, "q", "p"))
		coarsen := kernel("F77", "coarsen", "!HPF$ DISTRIBUTE p(BLOCK(2*((SIZE(q)+NRANKS()-1)/NRANKS()))); !HPF$ DISTRIBUTE q(BLOCK); "+indices)
		withWork := kernel("F77", "with_work", blocks+strings.ReplaceAll(counts, "q", "p"))
		for n := 1; n < 10; n++ {
			assert.NoError(t, run(t, team, toNodes, n, n+1, func(i float64) float64 {
				if int(i) > n {
					return square(i - 1)
				}
				return square(i-1) + square(i)
			}), n)
			assert.NoError(t, run(t, team, coarsen, 2*n, n, func(i float64) float64 { return square(2*i-1) + square(2*i) }), n)
			assert.NoError(t, withWork.Call(team, bound.Array(vector(team, n, square)), bound.Array(vector(team, 40, square))), n)
		}
	})
}

func TestModuleDataIsSetOnEveryRank(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		declare := func(model, name, rest string) *bound.Routine {
			text := "INTERFACE\nEXTRINSIC(FORTRAN_" + model + ") SUBROUTINE " + name + rest + "\n!TRINE$ MODULE state\nEND\nEND INTERFACE"
			return (&bound.Interface{File: name + ".hpf", Text: text, Sources: staggered}).Routine(name)
		}
		const scalar = "(f)\nREAL(8), INTENT(IN) :: f"
		x := vector(team, 7, square)
		require.NoError(t, declare("LOCAL", "init", scalar).Call(team, bound.Value(2.0)))
		require.NoError(t, declare("LOCAL", "apply", "(x)\nREAL(8), INTENT(INOUT) :: x(:)\n!HPF$ DISTRIBUTE x(BLOCK)").Call(team, bound.Array(x)))
		assert.Equal(t, []float64{2, 8, 18, 32, 50, 72, 98}, x.Local().Data())
		assert.ErrorContains(t, declare("SERIAL", "init", scalar).Call(team, bound.Value(3.0)), "make init LOCAL")
		assert.ErrorContains(t, extrinsic.NativeSerial(fortranbridge.Compile(staggered).Fortran("reset")).Call(team), "make reset LOCAL")
	})
}

func TestSquareBlocksShareOneSize(t *testing.T) {
	runtest.Run(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		for _, size := range []string{"LOCAL_SIZE(a,1)", "LOCAL_SIZE(x)"} {
			blocks := (&bound.Interface{File: "blocks.hpf", Sources: staggered, Text: `INTERFACE
EXTRINSIC(F77_LOCAL) SUBROUTINE blocks(n, a, x)
INTEGER, INTENT(IN) :: n
REAL(8), INTENT(OUT) :: a(:,:)
REAL(8), INTENT(IN) :: x(:)
!HPF$ DISTRIBUTE a(BLOCK, BLOCK)
!HPF$ ALIGN x(j) WITH a(*, j)
!TRINE$ SUPPLY n = ` + size + "\nEND\nEND INTERFACE"}).Routine("blocks")
			a := runtime.Must(runtime.NewArray[float64](team, layout.Replicated, 4, 4))
			require.NoError(t, blocks.Call(team, bound.Array(a), bound.Array(vector(team, 4, square))))
			assert.Equal(t, []float64{1, 1, 1, 1, 4, 4, 4, 4, 9, 9, 9, 9, 16, 16, 16, 16}, a.Local().Data())
		}
	})
}
