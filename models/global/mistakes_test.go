package global_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func errorOf[T any](_ T, err error) error { return err }

// refuses returns a check that all ranks have the same error, with the wanted
// text, and that the team still works.
func refuses(t *testing.T, team *runtime.Team) func(err error, want string) {
	return func(err error, want string) {
		t.Helper()
		require.Error(t, err, want)
		assert.ErrorContains(t, err, want)
		mine, first := make([]uint8, 2000), make([]uint8, 2000)
		copy(first, mine[:copy(mine, err.Error())])
		require.NoError(t, mpi.Bcast(team.Comm(), first, 0))
		assert.Equal(t, string(first), string(mine))
		require.Equal(t, 6.0, runtime.Must(global.Sum(vector(team, 1.0, 2, 3))))
	}
}

// lastAlone returns odd on the last rank, and usual on the others.
func lastAlone[T any](team *runtime.Team, usual, odd T) T {
	if team.Rank() == team.Size()-1 {
		return odd
	}
	return usual
}

func TestAMistakeGivesAllRanksOneError(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		p := newProgram(t, team, 0)
		wrongShapes(p)
		wrongArguments(p)
		unusableOperands(p)
		if team.Size() > 1 {
			disagreements(p)
		}
	})
}

func wrongShapes(p *program) {
	refused := refuses(p.t, p.team)
	m, two, three := written[float64](p, "1 2 3; 4 5 6"), written[float64](p, "1 2"), written[float64](p, "1 2 3")
	mask, index := written[bool](p, "T T T"), written[int64](p, "0 1 1")
	where, s := global.Where(mask), runtime.Must(global.NewSchedule(two, []integers{index}))
	refused(global.Copy(m, three), "the target has shape 2x3 but the source has 3")
	refused(global.Copy(two, two, where), "the target has shape 2 but the mask has 3")
	refused(global.Fill(two, 0, where), "the mask has 3")
	refused(global.Map(two, three, math.Abs), "the source has 3")
	refused(global.Zip(two, two, three, math.Max), "the second source has 3")
	refused(errorOf(global.Sum(m, where)), "the array has shape 2x3 but the mask has 3")
	refused(errorOf(global.Locate(m, global.Maximum, where)), "the mask has 3")
	refused(errorOf(global.Norm(m, 1, where)), "the mask has 3")
	refused(errorOf(global.Dot(two, three)), "the first array has shape 2 but the second array has 3")
	refused(global.ReduceAlong(two, m, 0, global.Add), "the target has shape 2, but it needs 3")
	refused(global.ReduceAlong(three, m, 0, global.Add, where), "the mask has 3")
	refused(global.LocateAlong(index, m, 1, global.Maximum), "the target has shape 3, but it needs 2")
	refused(global.Spread(m, two, 0), "the source has shape 2, but it needs 3")
	refused(global.Scan(two, two, global.Add, global.Segments(mask)), "the array in Segments has 3")
	refused(global.CShift(two, three, 0, 1), "the source has 3")
	refused(global.CShift(m, m, 1, 1, global.Shifts(index)), "the array in Shifts has shape 3, but it needs 2")
	refused(global.EOShift(m, m, 0, 1, 0, global.Boundaries(two)), "the array in Boundaries has shape 2, but it needs 3")
	refused(global.Reshape(m, three), "only with Pad may they differ")
	refused(global.Reshape(m, three, global.Pad(vector[float64](p.team))), "the padding is empty, but the source is 3 elements short")
	refused(global.Transpose(m, m), "the transposed source has 3x2")
	refused(errorOf(global.Pack(two, three, mask)), "the mask selects 3 elements, but the target has only 2")
	refused(errorOf(global.Pack(m, three, mask)), "it must have one axis")
	refused(global.Unpack(three, two, mask), "the source has only 2")
	refused(global.Unpack(two, three, mask), "the mask has 3")
	refused(global.Sort(two, three), "the source has 3")
	refused(global.Grade(index, m), "the source has 2x3")
	refused(errorOf(global.NewSchedule(m, nil)), "needs an index array for each axis")
	refused(errorOf(global.NewSchedule(two, []integers{index, index})), "not 2")
	refused(errorOf(global.NewSchedule(m, []integers{index, written[int64](p, "0 1")})), "index array 0 has 3")
	refused(errorOf(global.NewSchedule(m, []integers{written[int64](p, "0 1")}, where)), "the mask has 3")
	refused(global.Gather(two, two, s), "each index array of the schedule has 3")
	refused(global.Scatter(three, three, s, global.Add), "the schedule is for a table of 2")
	refused(global.CopyFromSlice(m, []float64{1}, p.team.Size()-1), "with 6 elements, but the slice has 1")
	refused(global.CopyFromSlice(two, lastAlone(p.team, []float64{1, 2}, nil), global.AllRanks), "the slice has 0")
	refused(global.CopyFromMatrix(m, mat.NewDense(3, 2, nil), 0), "the matrix has 3x2")
	refused(errorOf(global.ToDense(runtime.Must(m.Section(layout.At(0), layout.At(0))), 0)), "a matrix needs one or two axes")
	holds(p, m, "1 2 3; 4 5 6")
	holds(p, two, "1 2")
	holds(p, three, "1 2 3")
}

func wrongArguments(p *program) {
	refused := refuses(p.t, p.team)
	m, v, index := written[float64](p, "1 2; 3 4"), written[float64](p, "1 2"), written[int64](p, "0 1")
	for _, axis := range []int{-1, 2, math.MaxInt} {
		for _, err := range []error{
			global.ReduceAlong(v, m, axis, global.Add), global.LocateAlong(index, m, axis, global.Maximum), global.Spread(m, v, axis),
			global.CShift(m, m, axis, 1), global.EOShift(m, m, axis, 1, 0), global.Sort(m, m, global.Along(axis)),
			global.Scan(m, m, global.Add, global.Along(axis)),
		} {
			refused(err, "an array of shape 2x2 has no axis")
		}
		refused(errorOf(global.Get(m, 0, axis)), "has no element")
		refused(global.Set(m, 1, axis, 0), "has no element")
		refused(errorOf(global.NewSchedule(m, []integers{index, vector(p.team, 0, int64(axis))})), "element [1] of index array 1 is")
	}
	for _, order := range [][]int{{0}, {0, 0}, {1, 2}, {-1, 0}, {0, 1, 2}} {
		refused(global.Transpose(m, m, order...), "it must list each axis")
		refused(global.Reshape(m, m, global.Order(order...)), "it must list each axis")
	}
	refused(errorOf(global.NewSchedule(m, []integers{written[int64](p, "3 4")})), "is 4, outside an extent of 4")
	refused(errorOf(global.Get(m, 0)), "needs one number for each axis")
	refused(errorOf(global.ToSlice(m, p.team.Size())), "there is no rank")
	refused(global.CopyFromSlice(v, []float64{1, 2}, -2), "there is no rank -2")
	refused(errorOf(global.Norm(m, math.NaN())), "p is NaN")
	refused(errorOf(global.Sum(m, global.Along(0))), "it does not take the option Along")
	refused(global.CShift(m, m, 0, 1, global.Boundaries(v)), "it does not take the option Boundaries")
	refused(global.Sort(m, m, global.Along(0), global.Along(1)), "the option Along repeats or contradicts an earlier one")
	refused(errorOf(global.Max(m, global.Exact)), "Exact applies to Add, not to Maximum")
	refused(errorOf(global.Reduce(m, global.First)), "only Scan and Scatter take it")
	refused(global.ReduceAlong(v, m, 0, global.Last), "only Scan and Scatter take it")
	refused(global.EOShift(m, m, 0, 1, 0, global.Boundaries(index)), "they need the same type")
	refused(global.Reshape(m, v, global.Pad(index)), "they need the same type")
	holds(p, m, "1 2; 3 4")
}

// unusableOperands makes each mistake on the last rank alone.
func unusableOperands(p *program) {
	refused, team := refuses(p.t, p.team), p.team
	v, mask, index := written[float64](p, "1 2"), written[bool](p, "T F"), written[int64](p, "0 1")
	s, freed := runtime.Must(global.NewSchedule(v, []integers{index})), written[float64](p, "1 2")
	section := runtime.Must(freed.Section(layout.All))
	freed.Free()
	other := runtime.Must(team.Split(0))
	wants := []string{"the array is nil", "the array has been freed", "the array has been freed", "another team"}
	for i, odd := range []*runtime.Array[float64]{nil, freed, section, vector(other, 1.0, 2)} {
		a := lastAlone(team, v, odd)
		for _, err := range []error{
			global.Copy(v, a), global.Zip(v, v, a, math.Max), errorOf(global.Dot(v, a)), global.Scan(v, a, global.Add), global.Sort(v, a),
			global.CShift(v, a, 0, 1), global.Reshape(v, v, global.Pad(a)), global.EOShift(v, v, 0, 1, 0, global.Boundaries(a)),
			global.Transpose(v, a), global.Spread(v, a, 0), global.Unpack(v, a, mask), global.Gather(v, a, s), global.Scatter(v, a, s, global.Add),
		} {
			refused(err, wants[i])
		}
	}
	refused(global.Copy(lastAlone(team, v, nil), v), "the target: the array is nil")
	refused(errorOf(global.Sum(lastAlone(team, v, freed))), "the array has been freed")
	refused(global.Fill(v, 0, global.Where(lastAlone(team, mask, nil))), "the mask: the array is nil")
	refused(errorOf(global.NewSchedule(v, []integers{lastAlone(team, index, nil)})), "index array 0: the array is nil")
	refused(global.Gather(v, v, lastAlone(team, s, nil)), "make one with NewSchedule")
	refused(global.Gather(v, v, lastAlone(team, s, new(global.Schedule))), "make one with NewSchedule")
	foreign := runtime.Must(global.NewSchedule(vector(other, 1.0, 2), []integers{vector[int64](other, 0, 1)}))
	refused(global.Gather(v, v, lastAlone(team, s, foreign)), "the schedule: it belongs to another team")
	refused(errorOf(global.Sum[float64](nil)), "global.Sum: the array is nil")
	refused(errorOf(global.Full(team, layout.Serial, []int{lastAlone(team, 1, -1)}, 0.0)), "-1")
	refused(global.Map(v, v, lastAlone(team, math.Abs, nil)), "the function is nil")
	refused(errorOf(global.Random(team, layout.Serial, nil, 1, lastAlone(team, (*rand.Rand).Float64, nil))), "the function is nil")
	refused(errorOf(global.Reduce(v, lastAlone[global.Op[float64]](team, global.Add, nil))), "the operator is nil")
	refused(errorOf(global.Reduce(v, global.NewOp(0, lastAlone(team, math.Max, nil)))), "the operator is nil")
	refused(global.CopyFromMatrix(v, nil, team.Size()-1), "the matrix is nil")
	refused(global.CopyFromMatrix(v, (*mat.Dense)(nil), 0), "the matrix is nil")
	refused(global.CopyFromMatrix(v, (*mat.VecDense)(nil), 0), "the matrix is nil")
	holds(p, v, "1 2")
}

func disagreements(p *program) {
	team := p.team
	m, twin, v := written[float64](p, "1 2; 3 4"), written[float64](p, "1 2; 3 4"), written[float64](p, "1 2")
	index, k := written[int64](p, "0 1"), lastAlone(team, 0, 1)
	schedule := func() *global.Schedule { return runtime.Must(global.NewSchedule(v, []integers{index})) }
	op := lastAlone[global.Op[float64]](team, global.Add, global.Maximum)
	for _, err := range []error{
		global.Fill(m, float64(k)), global.Fill(m, math.Copysign(0, float64(-k))), global.Set(m, float64(k), 0, 0), global.Set(m, 1, 0, k),
		errorOf(global.Get(m, k, 0)), errorOf(global.ToSlice(m, k)), errorOf(global.ToDense(m, k)), global.CopyFromSlice(v, []float64{1, 2}, k),
		global.CShift(m, m, k, 1), global.CShift(m, m, 0, k), global.EOShift(m, m, 0, 1, float64(k)), global.Spread(m, v, k),
		global.Transpose(m, m, k, 1-k), global.Reshape(m, m, global.Order(k, 1-k)), global.Sort(m, m, global.Along(k)),
		global.Sort(m, m, lastAlone(team, global.Option{}, global.Descending)), errorOf(global.Norm(m, float64(1+k))),
		global.Scan(m, m, global.Add, lastAlone(team, global.Exclusive, global.Backward)),
		errorOf(global.Reduce(m, op)), errorOf(global.Locate(m, op)), global.ReduceAlong(v, m, 0, op), global.ReduceAlong(v, m, k, global.Add),
		global.Scan(m, m, op), global.Scatter(v, v, schedule(), op), errorOf(global.Reduce(m, global.NewOp(float64(k), math.Max))),
		global.Gather(v, v, lastAlone(team, schedule(), schedule())), global.Copy(m, lastAlone(team, m, twin)),
		global.Fill(runtime.Must(m.Section(layout.At(k), layout.All)), 0),
		errorOf(global.Random(team, layout.Serial, nil, uint64(k), (*rand.Rand).Float64)),
	} {
		refuses(p.t, team)(err, "the ranks disagree")
	}
	// Each rank's error begins with the operation that it called.
	assert.ErrorContains(p.t, errorOf(lastAlone(team, global.Max[float64], global.Min[float64])(m)), "the ranks disagree: rank 0 is at global.Max")
	holds(p, m, "1 2; 3 4")
}
