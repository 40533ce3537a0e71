package collective_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestFrame(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, world *runtime.Team) {
		a := runtime.Must(global.FromFunc(world, layout.Dist(layout.Cyclic(1)), []int{9}, func(i []int) int64 { return int64(i[0]) }))
		inner, last := (*dist.Array[int64])(a), world.Rank() == 2
		begin := func() *collective.Operation { return collective.Begin("pkg.Op", (*team.Team)(world)) }
		never := func() { t.Error("the work ran") }

		// The vote covers arguments, options, operands and mistakes.
		err := begin().On("thing", 1, nil).Reads("a", inner).With("last %v", last).Run(never)
		assert.ErrorContains(t, err, "rank 2 is at pkg.Op on thing #1 and "+inner.Describe()+" with last true")
		options := []option.Of[int]{option.New[int](option.General, fmt.Sprintf("Rank(%d)", world.Rank()), nil)}
		assert.ErrorContains(t, begin().Options(option.Apply(new(int), option.General, options)).Run(never), "rank 1 is at pkg.Op Rank(1)")
		assert.ErrorContains(t, collective.Begin("pkg.Op", nil).Writes("y", (*dist.Array[int64])(nil)).Run(never), "pkg.Op: y: the array is nil")
		assert.ErrorIs(t, begin().Context(context.Context(nil)).Compose(never), collective.ErrNilContext)

		// One rank's cancellation stops all, and what the work made is released, the latest first.
		ctx, cancel := context.WithCancelCause(context.Background())
		defer cancel(nil)
		if last {
			cancel(errors.New("out of time"))
		}
		for _, run := range []func(*collective.Operation, func()) error{(*collective.Operation).Run, (*collective.Operation).Compose} {
			var released []int
			o := begin().Context(ctx)
			err = run(o, func() {
				o.Defer(func() { released = append(released, 1) })
				o.Defer(func() { released = append(released, 2) })
				o.StopIfCancelled()
				never()
			})
			assert.EqualError(t, err, "pkg.Op: rank 2: context canceled: out of time")
			assert.ErrorIs(t, err, context.Canceled)
			assert.Equal(t, []int{2, 1}, released)
		}

		// A proxy is the operand itself only if that lies as needed.
		blocks := runtime.Must(layout.New(layout.Dist(layout.Block), 3, 9))
		o := begin().Writes("a", inner)
		assert.NoError(t, o.Run(func() {
			assert.Same(t, inner, collective.Fetch(o, inner, a.Layout(), collective.Dense))
			collective.Store(o, inner, blocks, collective.Dense, collective.Update, func(p *dist.Array[int64]) {
				for i := range collective.Elements(p) {
					collective.Elements(p)[i] += int64(100 * world.Rank())
				}
			})
			o.Yield(func() { assert.EqualValues(t, 207, collective.Must(global.Get(a, 7))) })
		}))

		o, ranks := begin(), []int{1}
		assert.NoError(t, o.Compose(func() {
			collective.Check(global.Fill(a, 0))
			o.Communicate(func(c *mpi.Comm) error { return mpi.Allreduce(c, ranks, mpi.Sum) })
		}))
		assert.Equal(t, []int{3}, ranks)
	})
}
