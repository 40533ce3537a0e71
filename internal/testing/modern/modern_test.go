package modern

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	trine "github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func vector[T trine.Element](team *trine.Team, values ...T) *trine.Array[T] {
	return trine.Must(global.FromFunc(team, layout.Dist(layout.Cyclic(1)), []int{len(values)}, func(i []int) T { return values[i[0]] }))
}

// matrix holds 10i+j.
func matrix(team *trine.Team, rows, columns int) *trine.Array[float64] {
	return trine.Must(global.FromFunc(team, layout.Dist(layout.Block, layout.Block), []int{rows, columns}, func(i []int) float64 { return float64(10*i[0] + i[1]) }))
}

// whole returns the elements in Fortran's order.
func whole[T trine.Element](a *trine.Array[T]) []T {
	all := trine.Must(trine.NewArray[T](a.Team(), layout.Replicated, a.Shape()...))
	trine.Check(global.Copy(all, a))
	return all.Local().Data()
}

var cases = []struct {
	name string
	run  func(*testing.T, *trine.Team)
}{
	{"records", records}, {"text", text}, {"status", status}, {"made arrays", madeArrays},
	{"objects", objects}, {"misused objects", misusedObjects}, {"dropped objects", droppedObjects},
	{"sizes in the source", sizesInTheSource}, {"dynamic scalars", dynamicScalars}, {"linked objects", linkedObjects},
	{"stored pointers", storedPointers}, {"lists of particles", lists},
}

func everyKind(t *testing.T, team *trine.Team) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.run(t, team) })
	}
}

func TestEveryKindOfArgument(t *testing.T) { runtest.Run(t, []int{1, 3, 4, 6}, everyKind) }

func TestEveryKindInTheCheckingMode(t *testing.T) {
	t.Setenv("TRINE_CHECK", "1")
	runtest.Run(t, []int{3}, everyKind)
}

func records(t *testing.T, team *trine.Team) {
	g := DefaultGasT()
	assert.Equal(t, GasT{Name: "air", Gamma: 1.4, Limit: LimitT{Floor: 1e-3}, Poly: [3]float64{0, 1, 0}, Table: [2][3]int32{{11, 12, 13}, {21, 22, 23}}}, g)
	g.Gamma, g.Limit = 1.5, LimitT{Clip: true, Floor: 0.75}
	p := vector(team, 0.0, 0, 0, 0, 0)
	total, err := Pressure(team, g, vector(team, 1.0, 2, 3, 4, 5), vector(team, 1, .5, 2, .25, 4), p)
	require.NoError(t, err)
	assert.Equal(t, []float64{.75, .75, 3, .75, 10}, whole(p))
	assert.Equal(t, 15.25, total)

	gases := []GasT{g, g}
	mix, err := Mixture(team, gases, nil)
	require.NoError(t, err)
	assert.Equal(t, []any{"mix", 3.0, 23, 7}, []any{mix.Name, mix.Gamma, mix.Unset, gases[1].Unset})
	assert.Equal(t, 4.5, trine.Must(Mixture(team, gases, &g)).Gamma)

	wide := []WideT{DefaultWideT(), {Tag: 5, X: 6}}
	trine.Check(Widen(team, wide))
	assert.Equal(t, []WideT{{1, 2, true, [2]BaseT{{1, 2}, {1, 3}}}, {5, 6, false, [2]BaseT{{}, {0, 11}}}}, wide, "padded, extended and nested")

	g.Name = "nitrogen"
	_, err = ByRank(team, g)
	require.ErrorContains(t, err, "component name: it has 8 characters")
	if _, err = ByRank(team, DefaultGasT()); team.Size() > 1 {
		require.ErrorContains(t, err, "must be the same on all ranks")
		_, err = Mixture(team, []GasT{{Unset: team.Rank()}}, nil)
		require.ErrorContains(t, err, "gases = ")
	} else {
		require.NoError(t, err)
	}
}

func text(t *testing.T, team *trine.Team) {
	words := []string{"a", "", "long word"}
	assert.Equal(t, "along word", trine.Must(Shout(team, words)))
	assert.Equal(t, []string{"a!", "!", "long word!"}, words)
	assert.Empty(t, trine.Must(Shout(team, nil)))
	assert.Equal(t, []string{"q_a", "q_b"}, trine.Must(Species(team, 2)))

	names := []string{"one", "two"}
	label, code, err := Label(team, "ab", names)
	require.NoError(t, err)
	assert.Equal(t, []string{"ab two", "new", "first", "two"}, append([]string{label, code}, names...))
	_, _, err = Label(team, "abcd", names)
	require.ErrorContains(t, err, "room for 3")

	assert.Equal(t, team.Rank()+1, trine.Must(Tick(team, team.Rank())))
}

func status(t *testing.T, team *trine.Team) {
	q := matrix(team, 4, 1)
	assert.Equal(t, "RAIN", trine.Must(RainRun(team, q)))
	trine.Check(global.Set(q, -2, 3, 0))
	_, err := RainRun(team, q)
	var failure *extrinsic.StatusError
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, "rain: negative water  -2.0", failure.Message)
	require.ErrorContains(t, err, failure.Message)

	assert.Equal(t, 2, trine.Must(Advance(team, 1, 4)))
	for _, c := range [][3]int{{-5, 1, -4}, {1, 0, 0}, {1, 5, 5}} {
		_, err = Advance(team, c[0], c[1])
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, c[2], failure.Value)
	}
}

func madeArrays(t *testing.T, team *trine.Team) {
	x := vector(team, 5.0, 1, 0, 2, 1, 9, 3)
	kept, isAbove, err := Above(team, x, 2.5)
	require.NoError(t, err)
	assert.Equal(t, []float64{5, 9, 3}, whole(kept))
	assert.Equal(t, []bool{true, false, false, false, false, true, true}, whole(isAbove))
	kept, _, err = Above(team, x, 100)
	require.NoError(t, err)
	assert.Nil(t, kept)

	for _, rows := range []int{1, 700} { // the larger is released by a call of its own
		squares := whole(matrix(team, rows, 3))
		for i := range squares {
			squares[i] *= squares[i]
		}
		assert.Equal(t, squares, whole(trine.Must(Squares(team, matrix(team, rows, 3)))))
	}
	for i, m := range []layout.Mapping{layout.Dist(layout.Format{}, layout.Block), layout.Dist(layout.Format{}, layout.Cyclic(1)), layout.Dist(layout.Block, layout.Format{})} {
		x := trine.Must(global.FromFunc(team, m, []int{12, 12}, func(i []int) float64 { return float64(i[0] - 2*i[1]) }))
		want := whole(trine.Must(Squares(team, x)))
		assert.Equal(t, want, whole(trine.Must(ReplicatedSquares(team, x))))
		if y, err := InheritedSquares(team, x); i == 0 || team.Size() == 1 {
			assert.Equal(t, want, whole(trine.Must(y, err)))
		} else {
			require.ErrorContains(t, err, "add a line that ALIGNs it")
		}
	}
	list := trine.Must(Append(team, nil, 1, nil))
	assert.Equal(t, []int32{1, 2, 1}, whole(trine.Must(Append(team, list, 2, list))))
	assert.Equal(t, []int32{1}, whole(list))
	assert.Equal(t, []float64{1, 3, 5}, whole(trine.Must(OddEntries(team))))
	assert.Equal(t, []float64{7, 8, 7, 8}, whole(trine.Must(Doubled(team, vector(team, 7.0, 8)))))

	assert.Equal(t, []int{2, 2 * team.Size()}, trine.Must(Ramp(team, 2)).Shape())
	if _, err := Ramp(team, 1+team.Rank()); team.Size() > 1 {
		require.ErrorContains(t, err, "rank 1 made it with shape")
	}
}

func applied(team *trine.Team, f *FilterT) []float64 {
	x := vector(team, 1.0, 2)
	trine.Check(f.Apply(team, x))
	return whole(x)
}

func objects(t *testing.T, team *trine.Team) {
	before := trine.Must(Live(team))
	f, gain := trine.Must(NewFilterT(team)), trine.Must(NewGainT(team))
	assert.Equal(t, []float64{2, 4}, applied(team, f))
	trine.Check(f.Init(team, 3, 10))
	trine.Check(gain.Init(team, 1, 10))
	assert.Equal(t, []float64{2, 3}, applied(team, &gain.FilterT))
	x := vector(team, 1.0, 2)
	trine.Check(RunTwice(team, f, x))
	trine.Check(RunTwice(team, gain, x))
	assert.Equal(t, []float64{11, 20}, whole(x))

	assert.Nil(t, trine.Must(Second(team, f)))
	trine.Check(Attach(team, f, gain))
	next := trine.Must(Second(team, f))
	assert.Equal(t, []float64{2, 3}, applied(team, next))

	assert.Nil(t, trine.Must(Make(team, "none")))
	made := trine.Must(Make(team, "gain"))
	assert.Same(t, made, trine.Must(Replace(team, made, true)))
	assert.Equal(t, []float64{6, 7}, applied(team, made))
	assert.Equal(t, before+3, trine.Must(Live(team)))
	assert.Nil(t, trine.Must(Replace(team, made, false)))
	require.ErrorContains(t, made.Apply(team, x), "has been freed")

	trine.Check(f.Free())
	require.ErrorContains(t, next.Apply(team, x), "lies in another, which has been freed")
	trine.Check(gain.Free())
	trine.Check(gain.Free())
	assert.Equal(t, before, trine.Must(Live(team)))

	counter := trine.Must(OpenCounter(team, 42))
	assert.Equal(t, 42, trine.Must(CloseCounter(team, counter)))
	_, err := CloseCounter(team, counter)
	require.ErrorContains(t, err, "has been freed")
}

func misusedObjects(t *testing.T, team *trine.Team) {
	x := vector(team, 1.0, 2)
	f, g := trine.Must(NewFilterT(team)), trine.Must(NewFilterT(team))
	require.ErrorContains(t, RunTwice(team, (*GainT)(nil), x), "it is nil")
	require.ErrorContains(t, new(FilterT).Apply(team, x), "not made by Trine")
	require.ErrorContains(t, ScaleAll(team, []*FilterT{f, f}), "passed twice")

	trine.Check(ScaleAll(team, []*FilterT{f, g}))
	trine.Check(RunTwice(team, g, x))
	assert.Equal(t, []float64{400, 800}, whole(x))
	if team.Size() == 1 {
		return
	}
	require.ErrorContains(t, g.Apply(team, x), "make scale_all LOCAL")
	require.ErrorContains(t, RunTwice(team, []*FilterT{f, g}[min(team.Rank(), 1)], x), "ranks")

	before := trine.Must(Live(team))
	trine.Check(team.RunTasks(trine.Task{Name: "all", Ranks: []int{0, 1, 2, 3, 4, 5}[:team.Size()], Body: func(task *trine.Team) error {
		assert.ErrorContains(t, RunTwice(task, f, vector(task, 1.0)), "another team")
		return trine.Must(NewFilterT(task)).Init(task, 1, 1)
	}}))
	assert.Equal(t, before, trine.Must(Live(team)), "an object ends with its team")
}

func droppedObjects(t *testing.T, team *trine.Team) {
	holder, gain := trine.Must(NewFilterT(team)), trine.Must(NewGainT(team))
	trine.Check(gain.Init(team, 1, 1))
	trine.Check(Attach(team, holder, gain))
	var lastRanks []*FilterT
	for i := range 300 {
		f := trine.Must(NewFilterT(team))
		trine.Check(f.Init(team, 1, 1))
		if i < 5 && team.Rank() == team.Size()-1 {
			lastRanks = append(lastRanks, f)
		}
	}
	assert.Less(t, trine.Must(Live(team)), 80)
	assert.Equal(t, []float64{3, 5}, applied(team, holder), "what an object points to is not dropped")

	for range 12 {
		trine.Check(trine.Must(NewFilterT(team)).Init(team, 1, 3<<20))
	}
	assert.Less(t, trine.Must(Live(team)), 5+1+6, "large ones go sooner")
	runtime.KeepAlive(lastRanks)
}

func sizesInTheSource(t *testing.T, team *trine.Team) {
	for _, n := range []int{0, 3, 5000} {
		assert.Equal(t, strings.Repeat("*", n), trine.Must(Stars(team, n)))
	}
	_, err := Positives(team, vector(team, 1.0, -1))
	require.ErrorContains(t, err, "put the function in a module")

	words := []string{"one", "three"}
	trine.Check(Reverse(team, 7, words))
	assert.Equal(t, []string{"three", "one"}, words)
	require.ErrorContains(t, Reverse(team, 4, words), "room for 4")

	long := strings.Repeat("long", 2000)
	assert.Equal(t, long, trine.Must(Echo(team, long, nil)))
	_, err = Echo(team, long, new(string))
	require.ErrorContains(t, err, "filled all 1024 characters")
}

func dynamicScalars(t *testing.T, team *trine.Team) {
	var why string
	assert.False(t, trine.Must(Asked(team, nil)))
	assert.True(t, trine.Must(Asked(team, &why)))
	assert.Equal(t, "two blanks  ", why)
	assert.Equal(t, 8, trine.Must(Renew(team, 7)))
}

func linkedObjects(t *testing.T, team *trine.Team) {
	closed := trine.Must(PoolsClosed(team, nil))
	trine.Check(trine.Must(NewBigPoolT(team)).Free())
	assert.Equal(t, closed+1, trine.Must(PoolsClosed(team, nil)), "an extension is freed as its parent is")

	gain := trine.Must(NewGainT(team))
	_, err := Replace(team, &gain.FilterT, true)
	require.ErrorContains(t, err, "in its place")

	head := trine.Must(Ring(team))
	chain := []*NodeT{head}
	for i := range 40 { // there are 2^40 paths back to the head
		chain = append(chain, trine.Must(After(team, chain[i], chain[max(i-1, 0)])))
	}
	trine.Check(chain[20].Free())
	require.ErrorContains(t, Bump(team, chain[40]), "lies in another")
	if trine.Check(Bump(team, chain[10])); team.Size() == 1 {
		return
	}
	for _, node := range []*NodeT{head, chain[5]} {
		_, err = After(team, node, node)
		require.ErrorContains(t, err, "make bump LOCAL")
	}
	holder := trine.Must(NewFilterT(team))
	trine.Check(Attach(team, holder, gain))
	trine.Check(ScaleAll(team, []*FilterT{trine.Must(Second(team, holder))}))
	require.ErrorContains(t, holder.Apply(team, vector(team, 1.0)), "make scale_all LOCAL")

	holder, gain = trine.Must(NewFilterT(team)), trine.Must(NewGainT(team))
	trine.Check(Attach(team, holder, gain))
	trine.Check(Reset(team, gain))
	require.ErrorContains(t, holder.Apply(team, vector(team, 1.0)), "make reset LOCAL")
}

func storedPointers(t *testing.T, team *trine.Team) {
	require.ErrorContains(t, Choose(team, BaseT{}), "declare it CLASS(base_t)")
	node := trine.Must(NewNodeT(team))
	if team.Size() > 1 {
		require.ErrorContains(t, Watch(team, node, vector(team, make([]float64, 9)...)), "create that as")
	}
	if os.Getenv("TRINE_CHECK") != "" { // which passes only copies
		return
	}
	filled := func(x float64) *trine.Array[float64] {
		return trine.Must(global.FromFunc(team, layout.Dist(layout.Block), []int{90}, func([]int) float64 { return x }))
	}
	trine.Check(Watch(team, node, filled(1)))
	runtime.GC()
	for range 100 {
		filled(2)
	}
	assert.Equal(t, 90.0, trine.Must(Watched(team, node)), "the array lasts as long as the object")
}
