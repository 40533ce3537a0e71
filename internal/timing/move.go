package timing

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
)

// A Move is the measured cost of a redistribution.
type Move struct {
	First   float64              // seconds to make the target, plan, and move once
	Repeats []float64            // seconds for each later move
	Traffic redistribute.Traffic // of the last move, summed over the team
}

// Redistribute times moves of a float64 array between two mappings, and checks
// what they deliver. Collective.
func Redistribute(t *runtime.Team, shape []int, from, to layout.Mapping, repeats int) Move {
	return timeMove(t, shape, from, to, repeats, labels(shape), func(dst, src *runtime.Array[float64]) error { return global.Copy(dst, src) })
}

// Transpose is [Redistribute] for the transpose of an n by n row-major matrix in row
// blocks, as FFTW holds one.
func Transpose(t *runtime.Team, n, repeats int) Move {
	rows, shape := layout.Dist(layout.Block, layout.Whole).Ordered(layout.RowMajor), []int{n, n}
	label := labels(shape)
	return timeMove(t, shape, rows, rows, repeats, func(index []int) float64 { return label([]int{index[1], index[0]}) },
		func(dst, src *runtime.Array[float64]) error { return global.Transpose(dst, src) })
}

// labels gives every position its own value, and none zero.
func labels(shape []int) func(index []int) float64 {
	return func(index []int) float64 {
		position := 0
		for axis, i := range index {
			position = position*shape[axis] + i
		}
		return float64(position + 1)
	}
}

func timeMove(t *runtime.Team, shape []int, from, to layout.Mapping, repeats int, result func([]int) float64,
	operation func(dst, src *runtime.Array[float64]) error,
) (m Move) {
	src, err := global.FromFunc(t, from, shape, labels(shape))
	if err != nil {
		runtime.Check(fmt.Errorf("the source: %w", err))
	}
	defer src.Free()
	var dst *runtime.Array[float64]
	move := func() { runtime.Check(operation(dst, src)) }
	// Making an array is timed too, since that is when its pages are first touched.
	m.First = clock(t, func() {
		if dst, err = runtime.NewArray[float64](t, to, shape...); err != nil {
			runtime.Check(fmt.Errorf("the target: %w", err))
		}
		move()
	})
	defer dst.Free()
	dst.Local().Fill(0) // so that the check is of the timed moves
	mover := (*team.Team)(t).Mover()
	var before redistribute.Traffic
	for range repeats {
		before = mover.Traffic()
		m.Repeats = append(m.Repeats, clock(t, move))
	}
	after := mover.Traffic()
	bytes := []int{after.Local - before.Local, after.Shared - before.Shared, after.Messages - before.Messages}
	runtime.Check(mpi.Allreduce(t.Comm(), bytes, mpi.Sum))
	m.Traffic = redistribute.Traffic{Local: bytes[0], Shared: bytes[1], Messages: bytes[2]}

	src.Free() // makes room
	want := runtime.Must(global.FromFunc(t, to, shape, result))
	defer want.Free()
	if !slices.Equal(dst.Local().Data(), want.Local().Data()) {
		err = errors.New("the move delivered wrong values, which is a bug in Trine; TRINE_SHARED=0 may avoid it")
	}
	runtime.Check(t.Agree(err))
	return m
}
