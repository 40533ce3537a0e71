package interpret_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// Each routine named stamp shows what its window holds, and then writes its rank and each cell's place there.
var windowed = fstest.MapFS{"windowed.f90": {Data: []byte(`
subroutine stamp(ref, a, b, c, d, m, n, me, u, seen)
  integer a, b, c, d
  real(8) ref(*), u(m,n), seen(m,n)
  seen = u
  u = reshape([(10000*(me+1) + k, k = 0, m*n-1)], [m,n])
end
subroutine stamp_shape(ref, a, b, c, d, m, n, me, u, seen)
  integer a, b, c, d
  real(8) ref(*), u(:,:), seen(m,n)
  seen = u
  u = reshape([(10000*(me+1) + k, k = 0, m*n-1)], [m,n])
end
subroutine look(ref, a, b, c, d, m, n, me, u, seen)
  integer a, b, c, d
  real(8) ref(*), u(m,n), seen(m,n)
  seen = u
end
subroutine relax(i0, i1, j0, j1, cell, node)
  real(8) cell(i0-2:i1+2,j0-2:j1+2), node(i0-2:i1+3,j0-2:j1+3)
  node(i0:i1+1,j0:j1+1) = node(i0:i1+1,j0:j1+1)/2 + cell(i0-1:i1,j0-1:j1) - cell(i0:i1+1,j0:j1+1)
  cell(i0:i1,j0:j1) = node(i0:i1,j0:j1) + node(i0+1:i1+1,j0+1:j1+1)
end
subroutine bump(lo, last, u)
  real(8) u(lo:*)
  u(lo:last) = 7
end
subroutine fill(i0, i1, j0, j1, x, u)
  real(8) x, u(i0:i1+1,j0:j1+1)
  u(i0:i1,j0:j1) = x
end
subroutine members(a, me, comm, ranks)
  use mpi
  real(8) a(*)
  integer comm, ranks(*)
  call mpi_allgather(me, 1, mpi_integer, ranks, 1, mpi_integer, comm, ierr)
end
subroutine conjugate(n, c)
  real(8) c(2*n)
  c(2::2) = -c(2::2)
end
subroutine conjugate_rows(n, c)
  real(8) c(2,n)
  c(2,:) = -c(2,:)
end
subroutine conjugate_shape(n, c)
  real(8) c(:)
  c(2::2) = -c(2::2)
end
`)}, "windowed.c": {Data: []byte(`
#include <mpi.h>
void members_c(const double *a, int me, MPI_Comm comm, int *ranks) { MPI_Allgather(&me, 1, MPI_INT, ranks, 1, MPI_INT, comm); }
void conjugate_c(int n, double c[2*n]) {
  for (int i = 0; i < n; i++) c[2*i+1] = -c[2*i+1];
}
void stamp_c(const double *ref, int a, int b, int c, int d, int m, int n, int me, double *u, double *seen) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      seen[i + m*j] = u[i*n + j];
      u[i*n + j] = 10000*(me+1) + i + m*j;
    }
}
`)}}

func routineOf(sources fstest.MapFS, kind, header, body string) *bound.Routine {
	text := fmt.Sprintf("INTERFACE\nEXTRINSIC(%s) SUBROUTINE %s\n%s\nEND SUBROUTINE\nEND INTERFACE", kind, header, strings.ReplaceAll(body, "; ", "\n"))
	name, _, _ := strings.Cut(header, "(")
	return (&bound.Interface{File: "windowed.hpf", Text: text, Sources: sources}).Routine(name)
}

type stamper struct {
	*bound.Routine
	intent   string
	periodic bool
}

func stampers() (list []stamper) {
	for i, c := range [][3]string{
		{"F77", "look", "IN"}, {"F77", "look", "IN"}, {"F77", "stamp", "INOUT"}, {"F77", "stamp", "INOUT"}, {"F77", "stamp", "ACCUMULATE"}, {"F77", "stamp", "ACCUMULATE"},
		{"FORTRAN", "stamp_shape", "INOUT"}, {"C", "stamp_c", "INOUT"},
	} {
		intent, lines := c[2], ""
		if intent == "ACCUMULATE" {
			intent, lines = "INOUT", "!TRINE$ ACCUMULATE u; "
		}
		if i%2 == 1 {
			lines += "!TRINE$ PERIODIC u(1); "
		}
		list = append(list, stamper{routineOf(windowed, c[0]+"_LOCAL", c[1]+"(ref, a, b, c, d, m, n, me, u, seen)", lines+`INTEGER, INTENT(IN) :: a, b, c, d, m, n, me
			REAL(8), INTENT(IN) :: ref(*,*); REAL(8), INTENT(`+intent+`) :: u(0:,:); REAL(8), INTENT(OUT) :: seen(*)
			!HPF$ INHERIT ref; !TRINE$ PRIVATE seen
			!TRINE$ SUPPLY m = MAX(0, LOCAL_SIZE(ref,1)+a+b), n = MAX(0, LOCAL_SIZE(ref,2)+c+d), me = RANK()
			!TRINE$ BOUNDS u(LOCAL_LBOUND(ref,1)-a : LOCAL_UBOUND(ref,1)+b, LOCAL_LBOUND(ref,2)-c : LOCAL_UBOUND(ref,2)+d)`), c[2], i%2 == 1})
	}
	return list
}

// A scene says, by brute force, what each rank's window is.
type scene struct {
	stamper
	ref   *layout.Layout
	shape []int
	reach [2][2]int
}

func (s *scene) window(rank, k int) (lo, hi int) {
	lo, hi, _ = s.ref.Part(rank).Indices(k).Bounds()
	origin := 1 - k // the first axis is declared from 0, and that of ref from 1
	return lo - s.reach[k][0] + origin, hi + s.reach[k][1] + origin
}

// cells calls f for each cell of a window, with its element or nil, and for each axis how weak its claim to that is.
func (s *scene) cells(rank int, f func(position int, element []int, weakness [2]int)) {
	x0, x1 := s.window(rank, 0)
	y0, y1 := s.window(rank, 1)
	for j := y0; j < y1; j++ {
		for i := x0; i < x1; i++ {
			element, weakness := []int{i, j}, [2]int{}
			for k, inside := range [2]int{min(i-x0, x1-1-i), min(j-y0, y1-1-j)} {
				if beyond := min(s.reach[k][0], s.reach[k][1]) - inside; beyond > 0 {
					weakness[k] = 200 + beyond
				}
			}
			if n := s.shape[0]; s.periodic && n > 0 && (i < 0 || i >= n) {
				element[0], weakness[0] = (i%n+n)%n, weakness[0]+100
			}
			if element[0] < 0 || element[0] >= s.shape[0] || j < 0 || j >= s.shape[1] {
				element = nil
			}
			f(i-x0+(x1-x0)*(j-y0), element, weakness)
		}
	}
}

// after returns the array's elements after a call, the first index fastest.
func (s *scene) after(before []float64) []float64 {
	after, best := slices.Clone(before), map[int]int{}
	for rank := range s.ref.Ranks() {
		idle := s.ref.Part(rank).Size() == 0 && s.ref.Size() > 0
		s.cells(rank, func(position int, element []int, weakness [2]int) {
			if element == nil {
				return
			}
			i, value := element[0]+s.shape[0]*element[1], float64(10000*(rank+1)+position)
			if least, claimed := best[i]; s.intent == "ACCUMULATE" {
				after[i] += value
			} else if s.intent != "IN" && !idle && (!claimed || weakness[0]+weakness[1] < least) {
				after[i], best[i] = value, weakness[0]+weakness[1]
			}
		})
	}
	return after
}

func elementsOf(t *runtime.Team, a *runtime.Array[float64]) []float64 {
	whole := runtime.Must(runtime.NewArray[float64](t, layout.Replicated, a.Shape()...))
	runtime.Check(global.Copy(whole, a))
	return whole.Local().Data()
}

func numbered(t *runtime.Team, m layout.Mapping, shape ...int) *runtime.Array[float64] {
	return runtime.Must(global.FromFunc(t, m, shape, func(i []int) float64 { return float64(1 + i[0]*i[0] + 100*i[1]) }))
}

func TestWindowsMatchABruteForceModel(t *testing.T) {
	routines := stampers()
	runtest.Run(t, []int{3, 4}, func(t *testing.T, team *runtime.Team) {
		testOverlappingCores(t, team)
		r := rand.New(rand.NewPCG(18, uint64(team.Size())))
		tiles, columns := layout.Dist(layout.Block, layout.Block), layout.Dist(layout.Whole, layout.Block)
		refs := []layout.Mapping{tiles, tiles, columns, layout.Dist(layout.GenBlock(0, 1, 200), layout.Whole).Onto(3), layout.Dist(layout.Block, layout.Whole).On(team.Size() - 1)}
		for trial := range 160 {
			s, most := &scene{stamper: routines[trial%len(routines)]}, 7
			if trial%21 == 0 { // enough for shared memory
				most = 190
			}
			ref := numbered(team, refs[r.IntN(len(refs))], most/2+r.IntN(most/2+3)-3, most/2+r.IntN(most/2+3)-2)
			s.ref, s.shape = ref.Layout(), []int{max(ref.Shape()[0]+r.IntN(4)-1, 0), ref.Shape()[1] + r.IntN(3) - 1}
			s.reach = [2][2]int{{r.IntN(5) - 1, r.IntN(5) - 1}, {r.IntN(4), r.IntN(4) - 1}}
			mappings := []layout.Mapping{tiles, tiles.Shadow(4, 3), columns.Shadow(0, 4), tiles.Ordered(layout.RowMajor), layout.Replicated, layout.Serial,
				layout.Dist(layout.Cyclic(2), layout.Cyclic(1)), layout.Replicated.Shadow(4, 4).Periodic(1), layout.Dist(layout.Cyclic(2), layout.Whole)}
			choice := r.IntN(len(mappings))
			u := numbered(team, mappings[choice], s.shape...)
			if choice == len(mappings)-1 {
				u = runtime.Must(numbered(team, mappings[choice], 3*s.shape[0], s.shape[1]).Section(layout.Span(0, 3*s.shape[0], 3), layout.All))
			}
			require.NoError(t, extrinsic.FitWindows(team, r.IntN(3) == 0))
			name := fmt.Sprintf("trial %d: %s of %v by %v, reach %v", trial, s.intent, u, ref, s.reach)
			for range 2 {
				require.NoError(t, global.Map(u, u, func(x float64) float64 { return x + 0.5 })) // so that every stamp is a change
				before, seen := elementsOf(team, u), make([]float64, (most+9)*(most+9))
				require.NoError(t, s.Call(team, bound.Array(ref), bound.Value(s.reach[0][0]), bound.Value(s.reach[0][1]), bound.Value(s.reach[1][0]), bound.Value(s.reach[1][1]),
					bound.Array(u), bound.Private(seen)), name)
				want := make([]float64, len(seen))
				s.cells(team.Rank(), func(position int, element []int, _ [2]int) {
					if element != nil && s.intent != "ACCUMULATE" {
						want[position] = before[element[0]+s.shape[0]*element[1]]
					}
				})
				assert.True(t, slices.Equal(want, seen), "the window in %s", name)
				assert.True(t, slices.Equal(s.after(before), elementsOf(team, u)), "the array in %s", name)
			}
		}
	})
}

// relax keeps its arrays' outer shadows as elements, as a serial code does.
func relax(kind, lines string) *bound.Routine {
	return routineOf(windowed, kind, "relax(i0, i1, j0, j1, cell, node)", lines+`; INTEGER, INTENT(IN) :: i0, i1, j0, j1
		REAL(8), INTENT(INOUT) :: cell(-1:,-1:), node(-1:,-1:)
		!TRINE$ BOUNDS cell(i0-2:i1+2, j0-2:j1+2), node(i0-2:i1+3, j0-2:j1+3)`)
}

func TestATimeLoopStaysInPlaceOnceFitted(t *testing.T) {
	const byArray = `!TRINE$ SUPPLY i0 = MAX(1, LOCAL_LBOUND(cell,1)), i1 = MIN(SIZE(cell,1)-4, LOCAL_UBOUND(cell,1))
		!TRINE$ SUPPLY j0 = MAX(1, LOCAL_LBOUND(cell,2)), j1 = MIN(SIZE(cell,2)-4, LOCAL_UBOUND(cell,2))`
	const byTemplate = `!TRINE$ SUPPLY i0 = LOCAL_LBOUND(t,1), i1 = LOCAL_UBOUND(t,1), j0 = LOCAL_LBOUND(t,2), j1 = LOCAL_UBOUND(t,2)
		!HPF$ TEMPLATE, DISTRIBUTE(BLOCK, BLOCK) :: t(SIZE(cell,1)-4, SIZE(cell,2)-4)`
	locals := []*bound.Routine{relax("F77_LOCAL", "!HPF$ DISTRIBUTE cell(BLOCK, BLOCK); "+byArray), relax("F77_LOCAL", byTemplate)}
	serial := relax("F77_SERIAL", byArray)
	runtest.Run(t, []int{1, 3, 4}, func(t *testing.T, team *runtime.Team) {
		tiles := layout.Dist(layout.Block, layout.Block)
		for i, n := range []int{1, 1, 2, 2, 5, 8, 150, 150} {
			cell, node := numbered(team, tiles, n+4, n+5), numbered(team, tiles, n+5, n+6)
			wantCell, wantNode := numbered(team, tiles, n+4, n+5), numbered(team, tiles, n+5, n+6)
			step := func() error { return locals[i%2].Call(team, bound.Array(cell), bound.Array(node)) }
			require.NoError(t, extrinsic.RequireInPlace(team, true))
			if err := step(); team.Size() > 1 {
				require.ErrorContains(t, err, "call extrinsic.FitWindows first")
			} else {
				require.NoError(t, serial.Call(team, bound.Array(wantCell), bound.Array(wantNode)))
			}
			require.NoError(t, extrinsic.FitWindows(team, true))
			require.NoError(t, step(), n)
			require.NoError(t, extrinsic.FitWindows(team, false))
			require.NoError(t, extrinsic.Explain(team, func(m extrinsic.Movement) { assert.False(t, m.Moves, m.String()) }))
			require.NoError(t, step(), n)
			require.NoError(t, extrinsic.Explain(team, nil))
			require.NoError(t, extrinsic.RequireInPlace(team, false))
			for range 2 {
				require.NoError(t, serial.Call(team, bound.Array(wantCell), bound.Array(wantNode)))
			}
			assert.Equal(t, elementsOf(team, wantCell), elementsOf(team, cell), n)
			assert.Equal(t, elementsOf(team, wantNode), elementsOf(team, node), n)
			assert.Equal(t, runtime.Must(global.Sum(wantNode)), runtime.Must(global.Sum(node)), n)
			require.NoError(t, node.Redistribute(layout.Replicated))
			assert.Equal(t, elementsOf(team, wantNode), node.Local().Data(), n)
		}
	})
}

func bump(intent, lines string) *bound.Routine {
	return routineOf(windowed, "F77_LOCAL", "bump(lo, last, u)", "INTEGER, INTENT(IN) :: lo, last; REAL(8), INTENT("+intent+") :: u(:); !HPF$ DISTRIBUTE u(BLOCK); "+
		"!TRINE$ SUPPLY lo = LOCAL_LBOUND(u,1), last = LOCAL_UBOUND(u,1); "+lines)
}

// Where cores overlap, a rank that leaves an element alone must not undo what another has set.
func testOverlappingCores(t *testing.T, team *runtime.Team) {
	tiles := layout.Dist(layout.Block, layout.Block)
	for _, intent := range []string{"INOUT", "OUT"} {
		for _, lines := range []string{"", "!TRINE$ PERIODIC u(1, 2); "} {
			last := map[bool]string{true: "-1"}[lines == ""]
			fill := routineOf(windowed, "F77_LOCAL", "fill(i0, i1, j0, j1, x, u)", lines+`INTEGER, INTENT(IN) :: i0, i1, j0, j1
				REAL(8), INTENT(IN) :: x; REAL(8), INTENT(`+intent+`) :: u(:,:); !HPF$ TEMPLATE, DISTRIBUTE(BLOCK, BLOCK) :: t(SIZE(u,1)`+last+`, SIZE(u,2)`+last+`)
				!TRINE$ SUPPLY i0 = LOCAL_LBOUND(t,1), i1 = LOCAL_UBOUND(t,1), j0 = LOCAL_LBOUND(t,2), j1 = LOCAL_UBOUND(t,2)
				!TRINE$ BOUNDS u(i0:i1+1, j0:j1+1)`)
			for i, m := range []layout.Mapping{tiles, tiles, layout.Replicated, layout.Dist(layout.Block, layout.Whole).Shadow(2, 1), layout.Dist(layout.Cyclic(1), layout.Whole)} {
				require.NoError(t, extrinsic.FitWindows(team, i == 1))
				u := numbered(team, m, 5, 6)
				want := elementsOf(team, u)
				for x := range 2 {
					require.NoError(t, fill.Call(team, bound.Value(float64(x)), bound.Array(u)))
					for k := range want {
						if last == "" || k%5 < 4 && k/5 < 5 {
							want[k] = float64(x)
						}
					}
					assert.Equal(t, want, elementsOf(team, u), "%s, %s%v", intent, lines, m)
				}
			}
		}
	}
	// The lowest rank supplies an output even if it sets the value that was there.
	mine, u := routineOf(windowed, "F77_LOCAL", "fill(i0, i1, j0, j1, x, u)", `INTEGER, INTENT(IN) :: i0, i1, j0, j1; REAL(8), INTENT(IN) :: x; REAL(8), INTENT(OUT) :: u(:,:)
		!TRINE$ SUPPLY i0 = 1, i1 = 1, j0 = 1, j1 = 1, x = RANK(); !TRINE$ BOUNDS u(1:2, 1:2)`), numbered(team, tiles, 2, 2)
	for range 2 {
		require.NoError(t, mine.Call(team, bound.Array(u)))
		assert.Equal(t, []float64{0, 2, 101, 102}, elementsOf(team, u))
	}
}

func TestTheCheckingModeFindsUnsetCells(t *testing.T) {
	t.Setenv("TRINE_CHECK", "1")
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		call := func(r *bound.Routine) ([]float64, error) {
			u := vector(team, 6, square)
			err := r.Call(team, bound.Array(u))
			return u.Local().Data(), err
		}
		u, err := call(bump("INOUT", "!TRINE$ BOUNDS u(lo:last+1)"))
		assert.NoError(t, err)
		assert.Equal(t, []float64{7, 7, 7, 7, 7, 7}, u)
		u, err = call(bump("OUT", "!TRINE$ BOUNDS u(lo:last+1)"))
		assert.ErrorContains(t, err, "never set u(3), where the window is (1:3)")
		assert.Equal(t, []float64{7, 7, 7, 7, 7, 7}, u)
		for _, intent := range []string{"INOUT", "OUT"} {
			u, err = call(bump(intent, "!TRINE$ BOUNDS u(lo:last+1); !HPF$ SHADOW u(0:1)"))
			assert.NoError(t, err)
			assert.Equal(t, []float64{7, 7, 7, 7, 7, 7}, u)
		}
	})
}

func TestWindowsThatFormNoGrid(t *testing.T) {
	diagonal := func(reach string) *bound.Routine {
		return routineOf(windowed, "F77_LOCAL", "stamp(ref, a, b, c, d, m, n, me, u, seen)", `INTEGER, INTENT(IN) :: a, b, c, d, m, n, me
			REAL(8), INTENT(IN) :: ref(:); REAL(8), INTENT(INOUT) :: u(:,:), seen(m,n); !TRINE$ SCRATCH seen; !HPF$ DISTRIBUTE ref(BLOCK)
			!TRINE$ SUPPLY a = LOCAL_LBOUND(ref,1), b = LOCAL_UBOUND(ref,1)`+reach+`, c = 0, d = 0, m = STORED_SIZE(u,1), n = m, me = RANK()
			!TRINE$ BOUNDS u(a:b, a:b)`)
	}
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		ref, u := vector(team, 3, square), numbered(team, layout.Dist(layout.Whole, layout.Block), 3, 3)
		assert.ErrorContains(t, diagonal("+1").Call(team, bound.Array(ref), bound.Array(u)), "form no grid")
		assert.ErrorContains(t, diagonal("+2**21").Call(team, bound.Array(ref), bound.Array(u)), "keep within 1048576")
		assert.NoError(t, diagonal("").Call(team, bound.Array(ref), bound.Array(u)))
		assert.Equal(t, []float64{10000, 2, 5, 101, 20000, 105, 201, 202, 30000}, elementsOf(team, u))
	})
}

var advised = regexp.MustCompile(`!TRINE\$ BOUNDS \w+\(.*`)

func TestTheAdvisedBoundsWorkWhenPasted(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		odd := func(i float64) float64 { return 2*i + 1 }
		assert.ErrorContains(t, run(t, team, kernel("F77", "by_index", blocks+indices+"; !TRINE$ BOUNDS p(i-1:j+1)"), 10, 9, odd),
			"its window starts at index 0 on axis 1, but the routine declares (lo:last+1) and would take it to start at 1; in place of")
		for _, c := range [][4]string{
			{"F77", "by_index", indices, "p(i:j+1)"},
			{"F77", "by_count", counts, "p(LOCAL_LBOUND(q,1):LOCAL_UBOUND(q,1)+1)"},
			{"FORTRAN", "by_shape", indices, "p(LOCAL_LBOUND(q,1):LOCAL_UBOUND(q,1)+1)"},
		} {
			for _, wrong := range []string{blocks + "!HPF$ SHADOW p(0:1); ", aligned, aligned + "!HPF$ SHADOW p(1); "} {
				if c[1] == "by_shape" && strings.HasPrefix(wrong, aligned) {
					continue // it declares no upper bound
				}
				err := run(t, team, kernel(c[0], c[1], wrong+c[2]), 10, 9, odd)
				require.Error(t, err, "%s: %s", c[1], wrong)
				line := advised.FindString(err.Error())
				require.Equal(t, "!TRINE$ BOUNDS "+c[3], line, err.Error())
				mapping, _, _ := strings.Cut(wrong, "!HPF$ SHADOW")
				for n := range 11 {
					assert.NoError(t, run(t, team, kernel(c[0], c[1], mapping+c[2]+"; "+line), n+1, n, odd), "%s, %d", line, n)
				}
			}
		}
	})
}
