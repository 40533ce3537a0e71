package particles_test

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/particles"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

type particle struct {
	ID int32
	At [layout.MaxAxes]float64
}

func position(p *particle, at []float64) { copy(at, p.At[:]) }

// gathered returns all ranks' particles, by ID.
func gathered(t *runtime.Team, ps []particle) []particle {
	all, _, err := mpi.Allgatherv(t.Comm(), ps)
	runtime.Check(err)
	slices.SortFunc(all, func(a, b particle) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

func numbered(t *runtime.Team, n int) *particles.List[particle] {
	return runtime.Must(particles.FromFunc(t, n, func(i int) particle { return particle{ID: int32(i), At: [layout.MaxAxes]float64{float64(i)}} }))
}

func line(t *runtime.Team, n int) *layout.Layout {
	return runtime.Must(layout.New(layout.Dist(layout.Block), t.Size(), n))
}

func everything(t *testing.T, team *runtime.Team) {
	for _, check := range []func(*testing.T, *runtime.Team){anyMapping, longLists, mistakes, procedures, otherTeams} {
		check(t, team)
	}
}

func TestLists(t *testing.T) { runtest.Run(t, oracle.Ranks, everything) }

func TestListsByMessagesInTheCheckingMode(t *testing.T) {
	t.Setenv("TRINE_SHARED", "0")
	t.Setenv("TRINE_CHECK", "1")
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		everything(t, team)
		in := extrinsic.Particles[particle]("in", extrinsic.In)
		spoil := extrinsic.Local("spoil", func(f *local.Frame) error { in.Local(f)[0].ID++; return nil }, in)
		assert.ErrorContains(t, spoil.Call(team, in.Is(numbered(team, 3))), "the procedure has changed a particle")
	})
}

func arrivedBytes(t *runtime.Team) int {
	traffic := (*team.Team)(t).Exchange().Traffic()
	return traffic.Local + traffic.Shared + traffic.Messages
}

func anyMapping(t *testing.T, team *runtime.Team) {
	r := rand.New(rand.NewPCG(1, uint64(team.Size())))
	for range 150 {
		shape := oracle.Shape(r, 200)
		if len(shape) == 0 {
			continue
		}
		c := oracle.Random(r, team.Size(), shape)
		grid := runtime.Must(layout.New(c.Mapping, team.Size(), shape...))
		if r.IntN(2) == 0 {
			grid = runtime.Must(layout.New(c.Mapping.Periodic(r.IntN(len(shape))), team.Size(), shape...))
		}
		mine := map[[layout.MaxAxes]int]bool{}
		for _, global := range c.Elements(team.Rank()) {
			var cell [layout.MaxAxes]int
			copy(cell[:], global)
			mine[cell] = true
		}

		// A position is made from its cell, which is therefore known without the arithmetic under test.
		all, cells := make([]particle, r.IntN(60)), map[int32][layout.MaxAxes]int{}
		inside, outside := []particle{}, []particle{}
		for i := range all {
			p, cell, in := particle{ID: int32(i)}, [layout.MaxAxes]int{}, true
			for k, n := range shape {
				cell[k] = r.IntN(max(n, 1))
				turns := []int{0, 0, 0, 0, 0, 0, 0, 0, -1, 1, 1000}[r.IntN(11)]
				corner := float64(cell[k] + turns*n)
				p.At[k] = []float64{corner, corner + 0.5, math.Nextafter(corner+1, math.Inf(-1))}[r.IntN(3)]
				in = in && n > 0 && (turns == 0 || grid.Periodic(k))
			}
			if all[i], cells[p.ID] = p, cell; in {
				inside = append(inside, p)
			} else {
				outside = append(outside, p)
			}
		}
		l := runtime.Must(particles.FromFunc(team, len(all), func(i int) particle { return all[i] }))
		before := slices.Clone(l.Local())
		if len(outside) > 0 {
			require.ErrorIs(t, l.Migrate(grid, position), particles.ErrOutside)
			require.Equal(t, before, l.Local())
		}

		traffic := arrivedBytes(team)
		removed := runtime.Must(l.MigrateOrRemove(grid, position))
		require.Equal(t, outside, gathered(team, removed), "%v", grid)
		require.Equal(t, inside, gathered(team, l.Local()), "%v", grid)
		require.Equal(t, len(inside), runtime.Must(l.Count()))
		arrived := 0
		for _, p := range l.Local() {
			require.True(t, mine[cells[p.ID]], "%v in %v", p, grid)
			if !slices.Contains(before, p) {
				arrived++
			}
		}
		for _, p := range before {
			require.Equal(t, mine[cells[p.ID]] && slices.Contains(inside, p), slices.Contains(l.Local(), p), "%v in %v", p, grid)
		}
		require.Equal(t, arrived*64, arrivedBytes(team)-traffic, "only those that leave are sent")

		settled := slices.Clone(l.Local())
		require.NoError(t, l.Migrate(grid, position))
		require.True(t, slices.Equal(settled, l.Local()))
	}
}

// longLists go through the transport's rings many times, and make lists grow and shrink.
func longLists(t *testing.T, team *runtime.Team) {
	const n = 60000
	l, grid := numbered(team, n), line(team, n)
	for _, at := range []func(id float64) float64{
		func(id float64) float64 { return n - 1 - id }, func(float64) float64 { return 0 }, func(id float64) float64 { return id },
	} {
		require.NoError(t, l.Migrate(grid, func(p *particle, x []float64) { x[0] = at(p.At[0]) }))
	}
	ids, want := []int{}, []int{}
	for _, p := range l.Local() {
		ids = append(ids, int(p.ID))
	}
	for _, i := range grid.Part(team.Rank()).Indices(0).All() {
		want = append(want, i)
	}
	slices.Sort(ids)
	require.True(t, slices.Equal(want, ids))

	// What follows a user's slice is not the list's to fill.
	both := make([]particle, 2+2*team.Size())
	l.SetLocal(both[:2])
	require.NoError(t, l.Migrate(grid, func(p *particle, x []float64) { p.ID, x[0] = 7, 0 }))
	require.Equal(t, particle{}, both[2])
	require.Equal(t, 2*team.Size(), runtime.Must(l.Count()))

	// Nor are the particles that it has handed to another list.
	for kept := range 2 {
		first, second := numbered(team, 3*team.Size()), numbered(team, 0)
		ps := first.Local()
		handed := slices.Clone(ps[kept:])
		second.SetLocal(ps[kept:])
		if team.Rank() == 0 {
			first.SetLocal(ps[:kept])
		} else {
			first.SetLocal(slices.Clone(ps))
		}
		require.NoError(t, first.Migrate(grid, func(_ *particle, x []float64) { x[0] = 0 }))
		require.Equal(t, handed, second.Local())
	}
}

func mistakes(t *testing.T, team *runtime.Team) {
	_, err := particles.New[struct{ Name string }](team)
	assert.ErrorContains(t, err, ".Name is of type string and holds a pointer")
	_, err = particles.New[float64](team)
	assert.ErrorContains(t, err, "must be a struct")
	_, err = particles.New[particle](nil)
	assert.ErrorContains(t, err, "there is no team")
	_, err = particles.FromFunc(team, -1, func(int) particle { return particle{} })
	assert.ErrorContains(t, err, "cannot be -1 particles")
	failure := errors.New("no such particle")
	_, err = particles.FromFunc(team, 1, func(int) particle { return runtime.Must(particle{}, failure) })
	assert.ErrorIs(t, err, failure)

	l, ring := numbered(team, 5), runtime.Must(layout.New(layout.Dist(layout.Block).Periodic(0), team.Size(), 5))
	for _, x := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		_, err = l.MigrateOrRemove(ring, func(p *particle, at []float64) {
			if at[0] = 0; p.ID == 4 {
				at[0] = x
			}
		})
		assert.ErrorIs(t, err, particles.ErrOutside)
		assert.ErrorContains(t, err, "the particle {ID:4 At:[4 0")
	}
	assert.ErrorContains(t, l.Migrate(ring, func(*particle, []float64) {}), "set for every axis")
	assert.NoError(t, l.Migrate(ring, func(_ *particle, at []float64) { at[0] = -math.MaxFloat64 }))
	assert.ErrorContains(t, l.Migrate(nil, position), "is nil")
	assert.ErrorContains(t, l.Migrate(runtime.Must(layout.New(layout.Dist(layout.Block), 9, 5)), position), "laid out on 9 ranks")
	if other := numbered(team, 5); team.Size() > 1 {
		assert.ErrorIs(t, l.Migrate(line(team, 5+team.Rank()), position), runtime.ErrMismatch)
		assert.ErrorIs(t, []*particles.List[particle]{l, other}[team.Rank()%2].Migrate(ring, position), runtime.ErrMismatch)
	}
	assert.Equal(t, 5, runtime.Must(l.Count()))
	l.Free()
	assert.ErrorContains(t, l.Migrate(ring, position), "has been freed")
	assert.PanicsWithError(t, "List.Local: the list has been freed", func() { l.Local() })
	assert.ErrorContains(t, (*particles.List[particle])(nil).Migrate(ring, position), "the list is nil")
}

func procedures(t *testing.T, team *runtime.Team) {
	in, ps, born := extrinsic.Particles[particle]("in", extrinsic.In), extrinsic.Particles[particle]("ps", extrinsic.InOut), extrinsic.Particles[particle]("born", extrinsic.Out)
	split := extrinsic.Local("split", func(f *local.Frame) error {
		for _, p := range in.Local(f) {
			born.Set(f, append(born.Local(f), p, p))
		}
		ps.Set(f, slices.DeleteFunc(ps.Local(f), func(p particle) bool { return p.ID%3 > 0 }))
		return nil
	}, in, ps, born)
	a, b, c := numbered(team, 2), numbered(team, 7), numbered(team, 9)
	require.NoError(t, split.Call(team, in.Is(a), ps.Is(b), born.Is(c)))
	ids := func(l *particles.List[particle]) (ids []int32) {
		for _, p := range gathered(team, l.Local()) {
			ids = append(ids, p.ID)
		}
		return ids
	}
	assert.Equal(t, []int32{0, 3, 6}, ids(b))
	assert.Equal(t, []int32{0, 0, 1, 1}, ids(c))

	assert.ErrorContains(t, split.Call(team, in.Is(a), ps.Is(a), born.Is(c)), "another argument too")
	assert.ErrorContains(t, split.Call(team, in.Is(nil), ps.Is(b), born.Is(c)), `argument "in": the list is nil`)
	assert.Equal(t, []int32{0, 0, 1, 1}, ids(c), "a refused call leaves its output")
	call := func(body func(*local.Frame) error) error {
		return extrinsic.Local("body", body, in).Call(team, in.Is(a))
	}
	assert.ErrorContains(t, call(func(f *local.Frame) error { in.Set(f, nil); return nil }), "declare it InOut")
	assert.ErrorContains(t, call(func(*local.Frame) error { a.SetLocal(nil); return nil }), "declare it InOut")
	assert.ErrorContains(t, call(func(*local.Frame) error { return a.Migrate(line(team, 2), position) }), "cannot run inside LOCAL")
	assert.ErrorContains(t, extrinsic.Serial("all", func(*serial.Frame) error { return nil }, in).Call(team, in.Is(a)), "only a LOCAL procedure")
	assert.Equal(t, []int32{0, 1}, ids(a))
}

func otherTeams(t *testing.T, team *runtime.Team) {
	outer, ps := numbered(team, 4), extrinsic.Particles[particle]("ps", extrinsic.In)
	look := extrinsic.Local("look", func(*local.Frame) error { return nil }, ps)
	require.NoError(t, team.RunTasks(runtime.Task{Name: "last", Ranks: []int{team.Size() - 1}, Body: func(task *runtime.Team) error {
		assert.ErrorContains(t, look.Call(task, ps.Is(outer)), "belongs to another team")
		assert.ErrorContains(t, outer.Migrate(line(team, 4), position), "running tasks")
		own := numbered(task, 3)
		return cmp.Or(own.Migrate(line(task, 3), position), look.Call(task, ps.Is(own)))
	}}))
}
