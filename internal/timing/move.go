package timing

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
)

// A Move is the measured cost of a redistribution.
type Move struct {
	First   float64              // seconds to plan and move once, into fresh memory
	Repeats []float64            // seconds for each later move
	Traffic redistribute.Traffic // of the last move, summed over the team
}

// Redistribute times moves of a float64 array between two mappings, and checks
// what they deliver. Collective.
func Redistribute(t *runtime.Team, shape []int, from, to layout.Mapping, repeats int) (m Move, err error) {
	// Every position has its own value, and none has zero.
	label := func(index []int) float64 {
		position := 0
		for axis, i := range index {
			position = position*shape[axis] + i
		}
		return float64(position + 1)
	}
	src, err := global.FromFunc(t, from, shape, label)
	if err != nil {
		return m, fmt.Errorf("the source: %w", err)
	}
	defer src.Free()
	dst, err := runtime.NewArray[float64](t, to, shape...)
	if err != nil {
		return m, fmt.Errorf("the target: %w", err)
	}
	defer dst.Free()

	move := func() error { return global.Copy(dst, src) }
	if m.First, err = Slowest(t, move); err != nil {
		return m, err
	}
	dst.Local().Fill(0) // so that the check is of the timed moves
	mover := (*team.Team)(t).Mover()
	var before redistribute.Traffic
	m.Repeats = make([]float64, repeats)
	for i := range m.Repeats {
		before = mover.Traffic()
		if m.Repeats[i], err = Slowest(t, move); err != nil {
			return m, err
		}
	}
	after := mover.Traffic()
	bytes := []int{after.Local - before.Local, after.Shared - before.Shared, after.Messages - before.Messages}
	if err := mpi.Allreduce(t.Comm(), bytes, mpi.Sum); err != nil {
		return m, err
	}
	m.Traffic = redistribute.Traffic{Local: bytes[0], Shared: bytes[1], Messages: bytes[2]}

	src.Free() // makes room
	want, err := global.FromFunc(t, to, shape, label)
	if err != nil {
		return m, err
	}
	defer want.Free()
	if !slices.Equal(dst.Local().Data(), want.Local().Data()) {
		err = errors.New("the move delivered wrong values, which is a bug in Trine; TRINE_SHARED=0 may avoid it")
	}
	return m, t.Agree(err)
}
