package global_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// These are the examples that go with HPF's library and Fortran's intrinsics, with
// indices and axes counted from 0.

type integers = *runtime.Array[int64]

// parseArray reads a vector, or a matrix with semicolons between its rows.
func parseArray[T runtime.Element](text string) (shape []int, values []T) {
	lines := strings.Split(strings.NewReplacer("T", "1", "F", "0").Replace(text), ";")
	if shape = []int{len(lines), len(strings.Fields(lines[0]))}; len(lines) == 1 {
		shape = shape[1:]
	}
	return shape, tabulate(sizeOf(shape), func(i int) T {
		return fromInt[T](runtime.Must(strconv.Atoi(strings.Fields(lines[i%len(lines)])[i/len(lines)])))
	})
}

// written returns the array, with a random mapping.
func written[T runtime.Element](p *program, text string) *runtime.Array[T] {
	shape, values := parseArray[T](text)
	return runtime.Must(global.FromFunc(p.team, oracle.Random(p.mappings, p.team.Size(), shape).Mapping, shape,
		func(index []int) T { return values[positionIn(shape, index)] }))
}

func holds[T runtime.Element](p *program, a *runtime.Array[T], want string) {
	p.t.Helper()
	_, values := parseArray[T](want)
	assert.Equal(p.t, values, runtime.Must(global.ToSlice(a, global.AllRanks)), "%v, want %s", a, want)
}

// gives checks what f stores in a target of the wanted shape.
func gives[T runtime.Element](p *program, want string, f func(dst *runtime.Array[T]) error) {
	p.t.Helper()
	shape, _ := parseArray[T](want)
	dst := runtime.Must(global.Full(p.team, oracle.Random(p.mappings, p.team.Size(), shape).Mapping, shape, fromInt[T](-77)))
	require.NoError(p.t, f(dst))
	holds(p, dst, want)
}

func counted(p *program, text string) integers {
	ones := written[int64](p, strings.ReplaceAll(text, "F", "T"))
	p.ok(global.Map(ones, written[bool](p, text), func(b bool) int64 { return map[bool]int64{true: 1}[b] }))
	return ones
}

func TestHPFExamples(t *testing.T) {
	runtest.Run(t, []int{1, 2, 4, 6}, func(t *testing.T, team *runtime.Team) {
		for seed := range uint64(2) {
			p := newProgram(t, team, seed)
			scanExamples(p)
			scatterExamples(p)
			sortExamples(p)
			intrinsicExamples(p)
		}
	})
}

func scans[T runtime.Element](p *program, src *runtime.Array[T], op global.Op[T], want string, options ...global.Option) {
	p.t.Helper()
	gives(p, want, func(dst *runtime.Array[T]) error { return global.Scan(dst, src, op, options...) })
}

func scansBothWays[T runtime.Element](p *program, src *runtime.Array[T], op global.Op[T], prefix, suffix string) {
	p.t.Helper()
	segments := global.Segments(written[bool](p, "F F F T T"))
	scans(p, src, op, prefix, segments)
	scans(p, src, op, suffix, segments, global.Backward)
}

func scanExamples(p *program) {
	scansBothWays(p, written[int64](p, "1 2 3 4 5"), global.Add, "1 3 6 4 9", "6 5 3 9 5")
	scansBothWays(p, written[float64](p, "1 2 3 4 5"), global.Multiply, "1 2 6 4 20", "6 6 3 20 5")
	scansBothWays(p, written[complex64](p, "1 2 3 4 5"), global.First, "1 1 1 4 4", "3 3 3 5 5")
	scansBothWays(p, written[float32](p, "3 4 -5 2 5"), global.Maximum, "3 4 4 2 5", "4 4 -5 5 5")
	scansBothWays(p, written[int32](p, "1 2 -3 4 5"), global.Minimum, "1 1 -3 4 4", "-3 -3 -3 4 5")
	scansBothWays(p, written[uint8](p, "1 3 2 4 5"), global.And, "1 1 0 4 4", "0 2 2 4 5")
	scansBothWays(p, written[int32](p, "1 2 3 2 5"), global.Or, "1 3 3 2 7", "3 3 3 7 5")
	scansBothWays(p, written[int64](p, "1 2 3 4 5"), global.Xor, "1 3 0 4 1", "0 1 3 1 5")
	scansBothWays(p, written[bool](p, "T F T T T"), global.And, "T F F T T", "F F T T T")
	scansBothWays(p, written[bool](p, "F T F F F"), global.Or, "F T T F F", "T T F F F")
	scansBothWays(p, counted(p, "F T T T T"), global.Add, "0 1 2 1 2", "2 2 1 2 1")
	scansBothWays(p, written[bool](p, "T F T T T"), global.Xor, "T T F T F", "F T T F T")

	scans(p, written[int64](p, "1 2 3 4 5 6 1 2 3 4"), global.Add, "1 3 6 4 9 6 7 2 3 7", global.Segments(written[bool](p, "T T T F F T T F T T")))
	v := written[int64](p, "1 2 3 4")
	scans(p, v, global.Multiply, "1 1 3 3", global.Where(written[bool](p, "T F T F")))
	scans(p, v, global.Multiply, "1 1 2 6", global.Exclusive)
	scans(p, v, global.Add, "0 1 3 6", global.Exclusive)

	m, across := written[int64](p, "1 2 3 4 5; 6 7 8 9 10; 11 12 13 14 15"), global.Along(1)
	mask := global.Where(written[bool](p, "T T T T T; F F T T T; T F T F F"))
	segments := global.Segments(written[bool](p, "T T F F F; F T T F F; T T T T T"))
	scans(p, m, global.Add, "1 20 42 67 95; 7 27 50 76 105; 18 39 63 90 120")
	scans(p, m, global.Add, "1 2 3 4 5; 7 9 11 13 15; 18 21 24 27 30", global.Along(0))
	scans(p, m, global.Add, "1 3 6 10 15; 6 13 21 30 40; 11 23 36 50 65", across)
	scans(p, m, global.Add, "0 1 3 6 10; 0 6 13 21 30; 0 11 23 36 50", across, global.Exclusive)
	scans(p, m, global.Add, "1 3 3 7 12; 6 7 15 9 19; 11 23 36 50 65", across, segments)
	scans(p, m, global.Add, "0 1 0 3 7; 0 0 7 0 9; 0 11 23 36 50", across, segments, global.Exclusive)
	scans(p, m, global.Add, "1 3 6 10 15; 0 0 8 17 27; 11 11 24 24 24", across, mask)
	scans(p, m, global.Add, "0 1 3 6 10; 0 0 0 8 17; 0 11 11 24 24", across, mask, global.Exclusive)
	scans(p, m, global.Add, "1 3 3 7 12; 0 0 8 9 19; 11 11 24 24 24", across, mask, segments)
	scans(p, m, global.Add, "0 1 0 3 7; 0 0 0 0 9; 0 11 11 24 24", across, mask, segments, global.Exclusive)
}

func scatters[T runtime.Element](p *program, src *runtime.Array[T], op global.Op[T], base, want string, indices ...string) {
	p.t.Helper()
	table := written[T](p, base)
	s := runtime.Must(global.NewSchedule(table, tabulate(len(indices), func(k int) integers { return written[int64](p, indices[k]) })))
	require.NoError(p.t, global.Scatter(table, src, s, op))
	holds(p, table, want)
}

func scatterExamples(p *program) {
	const pairs = "0 0 1 1"
	scatters(p, written[int64](p, "1 2 3 1"), global.Add, "4 -5 7", "7 -1 7", pairs)
	scatters(p, written[complex128](p, "1 2 3 4"), global.Last, "7 8 9", "2 4 9", pairs)
	scatters(p, written[float64](p, "1 2 3 1"), global.Multiply, "4 -5 7", "8 -15 7", pairs)
	scatters(p, written[float32](p, "1 2 3 1"), global.Maximum, "4 -5 7", "4 3 7", pairs)
	scatters(p, written[int32](p, "1 -2 -3 6"), global.Minimum, "4 3 7", "-2 -3 7", pairs)
	scatters(p, written[uint8](p, "1 2 3 6"), global.And, "1 3 7", "0 2 7", pairs)
	scatters(p, written[int32](p, "1 2 3 6"), global.Or, "1 3 7", "3 7 7", pairs)
	scatters(p, written[int64](p, "1 2 3 6"), global.Xor, "1 3 7", "2 6 7", pairs)
	scatters(p, written[bool](p, "T T T F"), global.And, "T T T", "T F T", pairs)
	scatters(p, written[bool](p, "T F F F"), global.Or, "F F T", "T F T", pairs)
	scatters(p, counted(p, "T T T F"), global.Add, "1 -1 0", "3 0 0", pairs)
	scatters(p, written[bool](p, "T T T T"), global.Xor, "T F F", "T F F", pairs)

	const base, i, j, one = "-1 -2 -3; -4 -5 -6; -7 -8 -9", "0 0 0; 1 0 0; 2 1 0", "0 1 2; 0 0 1; 0 0 0", "1 1 1; 1 1 1; 1 1 1"
	m := written[int64](p, "1 2 3; 4 5 6; 7 8 9")
	scatters(p, m, global.Add, base, "14 6 0; 8 -5 -6; 0 -8 -9", i, j)
	scatters(p, m, global.Add, base, "-1 -2 -3; 30 3 -3; -7 -8 -9", one, j)
	scatters(p, m, global.Add, base, "-1 24 -3; -4 7 -6; -7 -1 -9", i, one)
	scatters(p, m, global.Add, base, "-1 -2 -3; -4 40 -6; -7 -8 -9", one, one)
}

func sortExamples(p *program) {
	v, m := written[int64](p, "30 20 30 40 -10"), written[int64](p, "1 9 2; 4 5 2; 1 2 4")
	gives(p, "4 1 0 2 3", func(dst integers) error { return global.Grade(dst, v) })
	gives(p, "3 0 2 1 4", func(dst integers) error { return global.Grade(dst, v, global.Descending) })
	gives(p, "-10 20 30 30 40", func(dst integers) error { return global.Sort(dst, v) })
	// HPF's pair (i, j) is the position i-1 + 3(j-1).
	gives(p, "0 6 8; 2 7 4; 5 1 3", func(dst integers) error { return global.Grade(dst, m) })
	gives(p, "3 8 7; 4 5 0; 1 6 2", func(dst integers) error { return global.Grade(dst, m, global.Descending) })
	gives(p, "0 2 0; 2 1 1; 1 0 2", func(dst integers) error { return global.Grade(dst, m, global.Along(0)) })
	gives(p, "1 0 2; 0 1 0; 2 2 1", func(dst integers) error { return global.Grade(dst, m, global.Along(0), global.Descending) })
	gives(p, "1 2 4; 1 2 5; 2 4 9", func(dst integers) error { return global.Sort(dst, m) })
	gives(p, "1 2 2; 1 5 2; 4 9 4", func(dst integers) error { return global.Sort(dst, m, global.Along(0)) })
}

func intrinsicExamples(p *program) {
	v, m := written[int64](p, "1 2 3 4 5 6"), written[int64](p, "1 2 3; 4 5 6; 7 8 9")
	gives(p, "3 4 5 6 1 2", func(dst integers) error { return global.CShift(dst, v, 0, 2) })
	gives(p, "5 6 1 2 3 4", func(dst integers) error { return global.CShift(dst, v, 0, -2) })
	gives(p, "3 1 2; 5 6 4; 7 8 9", func(dst integers) error {
		return global.CShift(dst, m, 1, 0, global.Shifts(written[int64](p, "-1 1 0")))
	})
	gives(p, "4 5 6 0 0 0", func(dst integers) error { return global.EOShift(dst, v, 0, 3, 0) })
	gives(p, "99 99 1 2 3 4", func(dst integers) error { return global.EOShift(dst, v, 0, -2, 99) })
	gives(p, "2 3 4; 2 3 4", func(dst integers) error { return global.Spread(dst, written[int64](p, "2 3 4"), 0) })
	gives(p, "1 3 5; 2 4 6", func(dst integers) error { return global.Reshape(dst, v) })
	gives(p, "1 2 3 4; 5 6 0 0", func(dst integers) error {
		return global.Reshape(dst, v, global.Pad(written[int64](p, "0 0")), global.Order(1, 0))
	})
	gives(p, "7 8 6 9", func(dst integers) error {
		_, err := global.Pack(dst, m, written[bool](p, "F F F; F F T; T T T"))
		return err
	})
	field := written[int64](p, "9 9 9")
	p.ok(global.Unpack(field, written[int64](p, "1 2"), written[bool](p, "F T T")))
	holds(p, field, "9 1 2")
	assert.Equal(p.t, []int{1}, runtime.Must(global.Locate(written[int64](p, "2 6 4 6"), global.Maximum)))
	assert.Nil(p.t, runtime.Must(global.Locate(v, global.Maximum, global.Where(written[bool](p, "F F F F F F")))))

	cube := func(shape ...int) integers {
		return runtime.Must(global.FromFunc(p.team, oracle.Random(p.mappings, p.team.Size(), shape).Mapping, shape, oracle.Label[int64]))
	}
	turned := cube(2, 3, 1)
	p.ok(global.Transpose(turned, cube(1, 2, 3), 2, 0, 1))
	for index := range oracle.Indices(turned.Shape()) {
		assert.Equal(p.t, oracle.Label[int64]([]int{0, index[0], index[1]}), runtime.Must(global.Get(turned, index...)))
	}
}
