package elastic_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/elastic"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/particles"
	"github.com/trine-hpc/trine/runtime"
	_ "github.com/trine-hpc/trine/runtime/runtest" // keeps MPICH from spinning
)

type matrix = runtime.Array[float64]

var (
	line = layout.Dist(layout.Block)
	rows = layout.Dist(layout.Block, layout.Whole)
)

// launch runs an elastic program, whose last call must return done(team).
func launch[S any](t *testing.T, launched, first int, body func(*runtime.Team, *S) error, env ...string) {
	t.Helper()
	relaunch.Job(t, launched, func() {
		elastic.Main(first, func(team *runtime.Team, s *S) error {
			if err := body(team, s); err != nil || !t.Failed() {
				return err
			}
			return errors.New("an assertion failed")
		})
	}, func(o relaunch.Outcome) {
		require.Zero(t, o.Status, o.Stdout+o.Stderr)
		assert.Equal(t, 1, strings.Count(o.Stdout, "all done"), o.Stdout)
	}, env...)
}

func done(team *runtime.Team) error {
	team.Printf("all done\n")
	return nil
}

func needSpawn(t *testing.T) {
	if !mpibuild.CanSpawn() {
		t.Skip("this MPI cannot spawn")
	}
}

func formula(i []int) float64 {
	value := 1.0
	for _, k := range i {
		value = 1000*value + float64(k)
	}
	return value
}

// checkValues compares a's part with the formula.
func checkValues(t *testing.T, a *matrix) {
	local, index := make([]int, len(a.Shape())), make([]int, len(a.Shape()))
	for n := range a.Part().Size() {
		for k, extent := range a.Part().Shape() {
			local[k], n = n%extent, n/extent
			index[k] = a.Part().Indices(k).Global(local[k])
		}
		if got := a.Local().At(local...); got != formula(index) {
			t.Errorf("%v holds %v at %v", a, got, index)
			return
		}
	}
}

var cases = []struct {
	mapping string
	shape   []int
}{
	{"(BLOCK)", []int{0}},
	{"(BLOCK)", []int{2}},
	{"(CYCLIC(3))", []int{47}},
	{"(BLOCK,*)", []int{211, 157}},
	{"(CYCLIC(2),BLOCK) ROW_MAJOR", []int{13, 7}},
	{"(BLOCK,BLOCK) SHADOW (1,1:2) PERIODIC (0)", []int{11, 5}},
	{"(BLOCK,*,CYCLIC)", []int{5, 3, 4}},
	{"(BLOCK,BLOCK) TEMPLATE (40,20) ALIGN (-2*I0+39,*)", []int{17}},
	{"(BLOCK,CYCLIC) ONTO (2,2)", []int{9, 5}},
	{"(BLOCK) ON (0)", []int{9}},
	{"SERIAL", []int{4, 3}},
	{"REPLICATED", []int{3, 5}},
	{"REPLICATED", nil},
}

type tourState struct {
	call, pid        int
	arrays           []*matrix
	named            map[string]*matrix
	ring             *matrix // with filled shadows
	template         *runtime.Template
	follower         *matrix
	flags            *runtime.Array[bool]
	absent           *runtime.Array[int32]
	zero             float64
	history          []string
	dust, same, none *particles.List[grain]
}

type grain struct{ id int32 }

func (s *tourState) fill(team *runtime.Team) error {
	for _, c := range cases {
		s.arrays = append(s.arrays, runtime.Must(global.FromFunc(team, runtime.Must(layout.Parse(c.mapping)), c.shape, formula)))
	}
	s.named, s.zero = map[string]*matrix{"again": s.arrays[2]}, math.Copysign(0, -1)
	s.ring = runtime.Must(global.FromFunc(team, line.Shadow(1).Periodic(0), []int{24}, formula))
	s.flags = runtime.Must(global.FromFunc(team, line, []int{10}, func(i []int) bool { return i[0]%3 == 0 }))
	s.template = runtime.Must(runtime.NewTemplate(team, line, 30))
	s.follower = runtime.Must(global.FromFunc(team, line, []int{14}, formula))
	s.dust = runtime.Must(particles.FromFunc(team, 24, func(i int) grain { return grain{int32(i)} }))
	s.same = s.dust
	pid := []int{os.Getpid()}
	err := mpi.Bcast(team.Comm(), pid, 0)
	s.pid = pid[0]
	return errors.Join(err, global.FillShadows(s.ring), s.follower.Realign(s.template, layout.Follow(0, 2, 1)))
}

func (s *tourState) check(t *testing.T, team *runtime.Team) {
	for i, c := range cases {
		fresh := runtime.Must(runtime.NewArray[float64](team, runtime.Must(layout.Parse(c.mapping)), c.shape...))
		assert.Equal(t, fresh.Layout().ID(), s.arrays[i].Layout().ID(), c.mapping)
		assert.NoError(t, global.Copy(fresh, s.arrays[i]))
		checkValues(t, s.arrays[i])
	}
	assert.Same(t, s.arrays[2], s.named["again"])
	assert.Nil(t, s.absent)
	assert.True(t, math.Signbit(s.zero))
	assert.Len(t, s.history, s.call)
	assert.Equal(t, team.Rank() == 0, s.pid == os.Getpid())
	assert.Equal(t, 4, runtime.Must(global.Count(s.flags)))

	lo, hi, _ := s.ring.Part().Indices(0).Bounds()
	assert.Equal(t, formula([]int{(lo + 23) % 24}), s.ring.Local().At(-1))
	assert.Equal(t, formula([]int{hi % 24}), s.ring.Local().At(hi-lo))

	assert.Same(t, s.dust, s.same)
	assert.Nil(t, s.none)
	assert.NoError(t, s.dust.Migrate(s.ring.Layout(), func(g *grain, at []float64) { at[0] = float64(g.id) }))
	assert.Len(t, s.dust.Local(), hi-lo)
	for i := lo; i < hi; i++ {
		assert.Contains(t, s.dust.Local(), grain{int32(i)})
	}

	assert.NoError(t, s.template.Redistribute(layout.Dist(layout.Cyclic(1+s.call))))
	for i := range 14 {
		assert.Equal(t, (2*i+1)/(1+s.call)%team.Size(), s.follower.Layout().Owner(i))
	}
	checkValues(t, s.follower)
}

func TestTheStateSurvivesEverySize(t *testing.T) {
	sizes := []int{2, 4, 3, 6, 1, 1, 4, 6, 2}
	tour := func(t *testing.T, launched int, env ...string) {
		launch(t, launched, sizes[0], func(team *runtime.Team, s *tourState) error {
			if s.call == 0 {
				assert.NoError(t, s.fill(team))
			}
			assert.Equal(t, sizes[s.call], team.Size())
			assert.Equal(t, max(launched, slices.Max(sizes[:s.call+1])), mpi.World().Size(), "spare ranks come first")
			s.check(t, team)
			if s.call++; s.call == len(sizes) {
				return done(team)
			}
			s.history = append(s.history, fmt.Sprint(team.Size()))
			return elastic.Resize(team, sizes[s.call])
		}, env...)
	}
	t.Run("spare", func(t *testing.T) { tour(t, 6) })
	t.Run("spawned", func(t *testing.T) { needSpawn(t); tour(t, 1) })
	t.Run("both, by messages", func(t *testing.T) { needSpawn(t); tour(t, 3, "TRINE_SHARED=0") })
}

func TestTheLeastMoves(t *testing.T) {
	type state struct {
		call int
		a    *matrix
	}
	// In their plain order, the ranks would move 36 each time.
	sizes, want := []int{4, 6, 4, 2}, []int{0, 16, 16, 24}
	counted := 0
	launch(t, 6, sizes[0], func(team *runtime.Team, s *state) error {
		if s.call == 0 {
			s.a = runtime.Must(global.FromFunc(team, line, []int{48}, formula))
		}
		checkValues(t, s.a)
		moved := []int{elastic.Moved() - counted}
		counted += moved[0]
		assert.NoError(t, mpi.Allreduce(team.Comm(), moved, mpi.Sum))
		assert.Equal(t, 8*want[s.call], moved[0], "on the way to %d ranks", team.Size())
		if s.call++; s.call == len(sizes) {
			return done(team)
		}
		return elastic.Resize(team, sizes[s.call])
	})
}

func TestARefusalChangesNothing(t *testing.T) {
	type state struct {
		resized bool
		a, odd  *matrix
		mine    int
	}
	launch(t, 3, 2, func(team *runtime.Team, s *state) error {
		if s.resized {
			checkValues(t, s.a)
			return done(team)
		}
		s.a = runtime.Must(global.FromFunc(team, rows, []int{7, 5}, formula))
		refused := func(ranks int, want string) {
			assert.ErrorContains(t, elastic.Resize(team, ranks), want)
			checkValues(t, s.a)
			s.odd, s.mine = nil, 0
		}
		refused(0, "must be from 1 to 1024, not 0")
		refused(math.MaxInt, "must be from 1 to 1024")
		refused(1+team.Rank(), "rank 0 is at elastic.Resize to 1 but rank 1 is at elastic.Resize to 2")
		s.mine = team.Rank()
		refused(3, "state.mine: the ranks disagree on its value")
		s.odd = runtime.Must(s.a.Section(layout.At(1), layout.All))
		refused(3, "state.odd: it is a section")
		s.odd = runtime.Must(runtime.NewArray[float64](team, layout.Serial.On(1), 3))
		refused(1, "state.odd: its mapping does not fit 1 rank")
		if s.odd = runtime.Must(runtime.NewArray[float64](team, line, 3)); team.Rank() == 1 {
			s.odd.Free()
		}
		refused(3, "state.odd: rank 1: the array has been freed")
		part := runtime.Must(team.Split(0))
		s.odd = runtime.Must(runtime.NewArray[float64](part, line, 3))
		refused(3, "state.odd: the array belongs to another team")
		assert.ErrorContains(t, elastic.Resize(part, 3), "needs the team that elastic.Main passed")
		assert.NoError(t, part.Close())

		// The launcher's settings, as other launches would leave them.
		t.Setenv("OMPI_UNIVERSE_SIZE", "3")
		type launch struct {
			ranks             int
			name, value, want string
		}
		uncrowded := launch{4, mpibuild.MappingPolicy, "", "slots for only 3, and was not given " + mpibuild.MappingPolicy}
		if mpibuild.HasORTE() {
			uncrowded = launch{4, "OMPI_MCA_rmaps_base_oversubscribe", "0", "slots for only 3, and was not given --oversubscribe"}
		}
		launches := []launch{
			{1000, "OMPI_MCA_btl", "self,tcp", "spawning stops at 32 ranks a slot"},
			{4, "OMPI_MCA_btl", "self,vader", "btl=self,vader leaves out"},
			{4, "OMPI_MCA_btl", "^tcp", "btl=^tcp leaves out"},
			uncrowded,
			{4, "OMPI_UNIVERSE_SIZE", "", "only in a job that mpirun started"},
		}
		if !mpibuild.CanSpawn() {
			launches = []launch{{4, "MPI_LOCALNRANKS", "3", "this program links MPICH"}}
		} else if mpibuild.MPICH {
			launches = []launch{{4, "MPI_LOCALNRANKS", "", "only in a job that mpirun started"}}
		}
		for _, c := range launches {
			t.Setenv(c.name, c.value)
			refused(c.ranks, c.want)
		}
		err := elastic.Resize(team, 4)
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		assert.ErrorContains(t, err, "trine run -n 4")

		s.resized = true
		return elastic.Resize(team, 3)
	})
}

func TestWhatIsLeftBehindCannotBeUsed(t *testing.T) {
	type state struct{ a *matrix }
	var kept, scratch, section *matrix
	launch(t, 2, 1, func(team *runtime.Team, s *state) error {
		first := s.a == nil
		if first {
			s.a = runtime.Must(global.FromFunc(team, line, []int{9}, formula))
			kept, section = s.a, runtime.Must(s.a.Section(layout.Span(0, 4, 1)))
			scratch = runtime.Must(runtime.NewArray[float64](team, line, 9))
			assert.NoError(t, elastic.Resize(team, 1))
			assert.ErrorContains(t, elastic.Resize(team, 2), "the job has been resized")
		}
		for _, old := range []*matrix{kept, scratch, section} {
			_, err := global.Sum(old)
			assert.ErrorContains(t, err, "resized")
			assert.ErrorContains(t, global.Copy(s.a, old), "resized")
			assert.ErrorContains(t, runtime.Transfer(team, s.a, old), "resized")
			assert.ErrorContains(t, old.Team().Agree(nil), "resized")
			assert.Panics(t, func() { old.Local() })
		}
		if first {
			return nil
		}
		checkValues(t, s.a)
		return done(team)
	})
}

func TestAMappingThatCountsProcessorsKeepsItsGrid(t *testing.T) {
	type state struct {
		call   int
		arrays []*matrix
	}
	sizes := []int{4, 2, 6, 3, 1, 4}
	launch(t, 6, sizes[0], func(team *runtime.Team, s *state) error {
		if s.call == 0 {
			for _, text := range []string{"(GEN_BLOCK(1,3,0,4)) SHADOW (1)", "(INDIRECT(0,1,2,3,3,2,1,3))", "(BLOCK(2))", "(CYCLIC) ONTO (4)"} {
				s.arrays = append(s.arrays, runtime.Must(global.FromFunc(team, runtime.Must(layout.Parse(text)), []int{8}, formula)))
			}
		}
		for _, a := range s.arrays {
			assert.Equal(t, min(4, team.Size())-1, a.Layout().Owner(7), "%v on %d ranks", a, team.Size())
			checkValues(t, a)
		}
		if s.call++; s.call == len(sizes) {
			return done(team)
		}
		return elastic.Resize(team, sizes[s.call])
	})
}
