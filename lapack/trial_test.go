package lapack_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/base/procmaps"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var (
	rows = layout.Dist(layout.Block, layout.Whole)
	nan  = number(math.NaN())

	// ScaLAPACK 2.2.0's psgemr2d prints the last kind.
	progress = regexp.MustCompile(`(?m)^\s*(===|---|PASS|coverage:|[AB]proc[01] = ).*\n`)
	// MKL's BLACS never frees two datatypes, which Debian's MPICH reports as it ends.
	leakOfMKL = "[WARNING] yaksa: 2 leaked handle pool objects\n"
)

// quietly is runtest.Run, and also fails if a rank prints anything, as ScaLAPACK does
// when it dislikes an argument.
func quietly(t *testing.T, ranks []int, body func(*testing.T, *runtime.Team)) {
	if relaunch.OnRank() {
		runtest.Run(t, ranks, body)
		return
	}
	for _, n := range ranks {
		t.Run(fmt.Sprint("ranks=", n), func(t *testing.T) {
			o := relaunch.Run(t, n)
			if procmaps.Has(`/libmkl_blacs`) {
				o.Stderr = strings.ReplaceAll(o.Stderr, leakOfMKL, "")
			}
			if output := progress.ReplaceAllString(o.Stdout, "") + o.Stderr; o.Status != 0 || output != "" {
				t.Fatalf("the job ended with status %d, and printed:\n%s", o.Status, output)
			}
			require.Contains(t, o.Stdout, "--- PASS: "+t.Name())
		})
	}
}

// TestRandomProblems runs longer with TRINE_TEST_ROUNDS, and differently with TRINE_TEST_SEED.
func TestRandomProblems(t *testing.T) {
	quietly(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		rounds := map[int]int{1: 10, 2: 10, 3: 2, 4: 2, 6: 1}[team.Size()]
		if mpibuild.MPICH && team.Size() > 2 {
			rounds = 1
		}
		for round := range setting("TRINE_TEST_ROUNDS", rounds) {
			seed := setting("TRINE_TEST_SEED", 0) + round
			tryAll[float32](t, team, seed)
			tryAll[float64](t, team, seed)
			tryAll[complex64](t, team, seed)
			tryAll[complex128](t, team, seed)
		}
	})
}

func TestCheckingRaisesNoFalseAlarm(t *testing.T) {
	t.Setenv("TRINE_CHECK", "1")
	runtest.Run(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		tryAll[float64](t, team, setting("TRINE_TEST_SEED", 0))
		tryAll[complex128](t, team, setting("TRINE_TEST_SEED", 0))
	})
}

func setting(name string, otherwise int) int {
	return runtime.Must(strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(otherwise))))
}

func tryAll[T lapack.Float](t *testing.T, team *runtime.Team, seed int) {
	for k, check := range []func(*trial[T]){
		checkMul[T], checkRankUpdate[T], checkTriangular[T], checkNorms[T],
		checkLU[T], checkDrivers[T], checkCholesky[T], checkQR[T], checkLeastSquares[T],
		checkEigen[T], checkGeneralised[T], checkSVD[T],
	} {
		x := newTrial[T](t, team, seed, k)
		x.note("%s, seed %d, check %d", raw.Name[T](), seed, k)
		x.run(check)
	}
}

// A trial is one random problem. All ranks draw the same numbers.
type trial[T lapack.Float] struct {
	*testing.T
	*rand.Rand
	team    *runtime.Team
	eps     float64
	inPlace bool
	lenient lapack.Option // for a problem that is right only in norm
	story   []string      // for a failure
	intact  []func() bool
}

func newTrial[T lapack.Float](t *testing.T, team *runtime.Team, seed, stream int) *trial[T] {
	x := &trial[T]{T: t, team: team, eps: 0x1p-53}
	if lapack.Narrow[T](1+0x1p-30) == 1 {
		x.eps = 0x1p-24
	}
	x.Rand = rand.New(rand.NewPCG(uint64(seed), uint64(oracle.Label[int64]([]int{stream, team.Size(), int(raw.Name[T]()[0]), raw.Size[T]()}))))
	return x
}

func (x *trial[T]) note(format string, values ...any) {
	x.story = append(x.story, fmt.Sprintf(format, values...))
}

func (x *trial[T]) run(check func(*trial[T])) {
	defer func() {
		if x.Failed() {
			x.Logf("%q", x.story)
		}
	}()
	check(x)
	for _, intact := range x.intact {
		require.True(x, intact(), "an input has changed")
	}
}

func (x *trial[T]) oneIn(n int) bool { return x.IntN(n) == 0 }

func (x *trial[T]) extent() int { return x.IntN([]int{4, 10, 20, 20, 45}[x.IntN(5)]) }

// scale is mostly 1, and otherwise near an end of the type's range.
func (x *trial[T]) scale() complex128 {
	large := 1e300
	if x.eps > 0x1p-53 {
		large = 1e30
	}
	scale := []float64{1, 1, 1, 1, large, 1 / large}[x.IntN(6)]
	x.note("scale %g", scale)
	return number(scale)
}

// rounded returns m as type T holds it.
func (x *trial[T]) rounded(m matrix) matrix {
	return m.with(func(_, _ int, z complex128) complex128 { return lapack.Wide(lapack.Narrow[T](z)) })
}

func (x *trial[T]) random(rows, columns int) matrix {
	return x.rounded(build(rows, columns, func(int, int) complex128 { return complex(x.NormFloat64(), x.NormFloat64()) }))
}

func (x *trial[T]) hermitian(n int) matrix {
	m := x.random(n, n)
	return x.rounded(m.plus(1, m.adjoint()))
}

func (x *trial[T]) definite(n int) matrix {
	m := x.random(n, n)
	return x.rounded(m.times(m.adjoint()).plus(0.5, identity(n)))
}

// flag returns an option, or half of the time the zero one.
func (x *trial[T]) flag(o lapack.Option) (lapack.Option, bool) {
	if x.oneIn(2) {
		return lapack.Option{}, false
	}
	return o, true
}

// form returns a way to use a matrix, which is its own inverse.
func (x *trial[T]) form(transpose, adjoint lapack.Option) (lapack.Option, func(matrix) matrix) {
	k := x.IntN(3)
	x.note("form %c", "NTC"[k])
	return []lapack.Option{{}, transpose, adjoint}[k], []func(matrix) matrix{func(m matrix) matrix { return m }, matrix.transpose, matrix.adjoint}[k]
}

// triangle returns a way to store a symmetric matrix.
func (x *trial[T]) triangle() (lapack.Option, func(matrix) matrix) {
	k := x.IntN(3)
	x.note("triangle %c", "-LU"[k])
	return []lapack.Option{{}, lapack.Lower, lapack.Upper}[k], func(m matrix) matrix {
		if k == 0 {
			return m
		}
		return m.half(k == 1, nan)
	}
}

func (x *trial[T]) grid() (rows, columns int) {
	ranks := x.team.Size()
	if x.oneIn(4) {
		ranks = 1 + x.IntN(ranks)
	}
	for rows = 1 + x.IntN(ranks); ranks%rows != 0; {
		rows = 1 + x.IntN(ranks)
	}
	return rows, ranks / rows
}

func (x *trial[T]) block() int { return []int{1, 1, 2, 2, 3, 4, 5, 8, 17}[x.IntN(9)] }

// options adds random placement to those given.
func (x *trial[T]) options(given ...lapack.Option) []lapack.Option {
	if given = append(given, x.overwriting(), x.lenient); x.oneIn(4) {
		return given
	}
	if !x.oneIn(4) {
		rows, columns := x.grid()
		x.note("grid %dx%d", rows, columns)
		given = append(given, lapack.Onto(rows, columns))
	}
	block := x.block()
	x.note("block %d", block)
	return append(given, lapack.BlockSize(block))
}

// mayOverwrite decides whether the rest of the trial uses InPlace.
func (x *trial[T]) mayOverwrite() {
	x.inPlace = x.oneIn(3)
	x.note("in place %v", x.inPlace)
}

func (x *trial[T]) overwriting() lapack.Option {
	if x.inPlace {
		return lapack.InPlace
	}
	return lapack.Option{}
}

// output returns m as an array or a section with any mapping. One column is often a
// vector, if that is allowed.
func (x *trial[T]) output(m matrix, vector bool) *runtime.Array[T] {
	shape, ranks := []int{m.rows, m.columns}, x.team.Size()
	if vector && m.columns == 1 && !x.oneIn(3) {
		shape = shape[:1]
	}
	var a *runtime.Array[T]
	switch kind := x.IntN(4); {
	case kind == 0:
		larger, fixed := oracle.Around(x.Rand, shape)
		a = runtime.Must(global.Full(x.team, oracle.Random(x.Rand, ranks, larger).Mapping, larger, lapack.Narrow[T](nan)))
		a = runtime.Must(a.Section(oracle.RandomSection(x.Rand, larger, fixed, shape).Ranges...))
	case kind == 1 || len(shape) == 1:
		a = runtime.Must(runtime.NewArray[T](x.team, oracle.Random(x.Rand, ranks, shape).Mapping, shape...))
	default: // as ScaLAPACK could take it
		rows, columns := x.grid()
		blocks := []int{x.block(), x.block()}
		mapping := layout.Dist(layout.Cyclic(blocks[0]), layout.Cyclic(blocks[kind-2])).Onto(rows, columns)
		if x.oneIn(2) {
			mapping = mapping.On(x.Perm(ranks)[:rows*columns]...)
		}
		a = runtime.Must(runtime.NewArray[T](x.team, mapping, shape...))
	}
	x.note("%v", a)
	return fill(a, m)
}

// input is output for an array that only InPlace may change.
func (x *trial[T]) input(m matrix, vector bool) *runtime.Array[T] {
	a := x.output(m, vector)
	if before := bytes.Clone(raw.Cast[byte](a.Local().Data())); !x.inPlace {
		x.intact = append(x.intact, func() bool { return bytes.Equal(before, raw.Cast[byte](a.Local().Data())) })
	}
	return a
}

// sides returns a number of right-hand sides.
func (x *trial[T]) sides() int {
	if x.oneIn(2) {
		return 1
	}
	return x.extent()
}

func fill[T lapack.Float](a *runtime.Array[T], m matrix) *runtime.Array[T] {
	values := make([]T, len(m.data))
	for k, z := range m.data {
		values[k] = lapack.Narrow[T](z)
	}
	return runtime.Must(a, global.CopyFromSlice(a, values, global.AllRanks))
}

func spread[T lapack.Float](team *runtime.Team, mapping layout.Mapping, m matrix) *runtime.Array[T] {
	return fill(runtime.Must(runtime.NewArray[T](team, mapping, m.rows, m.columns)), m)
}

// fetch gives all ranks the result of an operation, which must have succeeded.
func (x *trial[T]) fetch(a *runtime.Array[T], err error) matrix {
	x.Helper()
	require.NoError(x, err)
	values, shape := runtime.Must(global.ToSlice(a, global.AllRanks)), append(a.Shape(), 1)
	return build(shape[0], shape[1], func(i, j int) complex128 { return lapack.Wide(values[i+j*shape[0]]) })
}

const threshold = 10

// near bounds a scaled residual: the difference, in units of size times order times roundoff.
func (x *trial[T]) near(what string, got, want matrix, size float64, order int) {
	x.Helper()
	require.Equal(x, [2]int{want.rows, want.columns}, [2]int{got.rows, got.columns}, "the shape of %s", what)
	if difference := got.plus(-1, want).norm(); difference != 0 {
		ratio := difference / size / float64(max(order, 1)) / x.eps
		require.True(x, ratio < threshold, "%s has a scaled residual of %.3g", what, ratio)
	}
}

func (x *trial[T]) orthonormal(what string, q matrix) {
	x.Helper()
	x.near("the orthogonality of "+what, q.adjoint().times(q), identity(q.columns), 1, q.rows)
}

func (x *trial[T]) solves(a, solution, b matrix) {
	x.Helper()
	require.Equal(x, [2]int{a.columns, b.columns}, [2]int{solution.rows, solution.columns}, "the shape of the solution")
	x.near("the solution", a.times(solution), b, a.norm()*solution.norm(), max(a.rows, a.columns))
}

// solution runs a solver on b, and checks where its result lies.
func (x *trial[T]) solution(b matrix, solve func(*runtime.Array[T]) (*runtime.Array[T], error)) matrix {
	x.Helper()
	sides := x.input(b, true)
	result, err := solve(sides)
	require.NoError(x, err)
	require.Len(x, result.Shape(), len(sides.Shape()))
	if slices.Equal(result.Shape(), sides.Shape()) {
		require.Equal(x, x.inPlace, result == sides, "whether the solution is the right-hand side")
		require.True(x, result.Layout().SameOwners(sides.Layout()), "the solution is %v", result)
	}
	return x.fetch(result, nil)
}
