package moduledata

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var check = runtime.Check

func must[T any](value T, err error) T { return runtime.Must(value, err) }

func failure[T any](_ T, err error) error { return err }

func vector(team *runtime.Team, values ...float64) *runtime.Array[float64] {
	return must(global.FromFunc(team, layout.Dist(layout.Cyclic(1)), []int{len(values)}, func(i []int) float64 { return values[i[0]] }))
}

// all returns the elements in row-major order.
func all[T runtime.Element](a *runtime.Array[T]) []T {
	whole := must(runtime.NewArray[T](a.Team(), layout.Replicated.Ordered(layout.RowMajor), a.Shape()...))
	return must(whole.Local().Data(), global.Copy(whole, a))
}

// thrown returns the error that a view throws.
func thrown(use func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	use()
	return nil
}

func TestData(t *testing.T) {
	runtest.Run(t, []int{1, 3, 4, 6}, func(t *testing.T, team *runtime.Team) {
		for _, part := range []func(*testing.T, *runtime.Team){values, parts, copies, grids, lostMemory, serialData, components, pointers, serialObjects, leaks} {
			check(Setup(team))
			part(t, team)
		}
	})
}

func values(t *testing.T, team *runtime.Team) {
	check(SetKappa(team, 0.25))
	check(SetOn(team, true))
	check(SetLabel(team, "run 1"))
	check(SetNames(team, []string{"x", "yy"}))
	check(SetGas(team, GasT{Gamma: 1.5, Name: "neon"}))
	check(SetGases(team, []GasT{DefaultGasT(), {Gamma: 2}}))
	assert.Equal(t, 0.25, must(Kappa(team)))
	assert.True(t, must(On(team)))
	assert.True(t, must(Switch(team)))
	assert.Equal(t, "run 1", must(Label(team)))
	assert.Equal(t, []string{"x", "yy"}, must(Names(team)))
	assert.Equal(t, 1.5, must(GasGamma(team)))
	assert.Equal(t, GasT{Gamma: 1.5, Name: "neon"}, must(Gas(team)))
	assert.Equal(t, []GasT{{1.4, true, "air"}, {Gamma: 2}}, must(Gases(team)))
	assert.Equal(t, 3, must(Version(team)))
	assert.Equal(t, team.Rank(), must(Own(team)))
	assert.Equal(t, []float64{float64(team.Rank()), float64(team.Rank())}, must(Mine(team)))
	check(SetMine(team, make([]float64, team.Rank())))
	assert.Len(t, must(Mine(team)), team.Rank())

	assert.ErrorContains(t, SetLabel(team, "far too long"), "too long for CHARACTER(8)")
	assert.ErrorContains(t, SetNames(team, []string{"x"}), "it has the shape 2, but the slice has 1")
	assert.ErrorContains(t, SetSteps(team, 1<<40), "does not fit")
	assert.ErrorContains(t, global.Fill(must(Limits(team)), 0), "PROTECTED")
	assert.ErrorContains(t, thrown(func() { must(Limits(team)).Local().Set(0, 0) }), "PROTECTED")
	assert.ErrorIs(t, failure(Table(team)), runtime.ErrNotAllocated)
	if team.Size() > 1 {
		assert.ErrorContains(t, failure(Me(team)), "rank 1 is at the value 1; to combine them, add a line such as !TRINE$ REDUCE(SUM) me")
		assert.ErrorContains(t, SetKappa(team, float64(team.Rank())), "the ranks disagree")
	}

	check(SetCount(team, 0))
	check(SetH(team, 0.5))
	check(SetT(team, vector(team, 1, 2)))
	times := must(T(team))
	assert.Equal(t, 4.0, must(Advance(team)))
	assert.Equal(t, []float64{1.5, 2.5}, all(times))
	assert.Equal(t, 1, must(Count(team)))
}

func parts(t *testing.T, team *runtime.Team) {
	u := must(U(team))
	want := map[int][]float64{1: {0}, 3: {0, 1, 1}, 4: {0, 1, 1, 3, 3, 3, 3}, 6: {0, 1, 1, 3, 3, 3, 3, 4, 4, 4, 4, 4, 5, 5, 5, 5, 5, 5}}[team.Size()]
	assert.Equal(t, want, all(u))
	check(global.Fill(u, 4))
	check(SetKappa(team, 0.5))
	check(Step(team))
	assert.Equal(t, 4*float64(len(want)), must(Energy(team)))
	assert.Equal(t, 2*float64(len(want)), must(global.Sum(u)))
	assert.ErrorContains(t, u.Redistribute(layout.Replicated), "lies where the native code has put it")

	// Another shape is allocated, and the same one is not.
	check(SetU(team, vector(team, 4, 8, 12, 16, 20)))
	assert.ErrorContains(t, global.Fill(u, 0), "get the array again")
	u = must(U(team))
	check(SetU(team, must(u.Section(layout.Span(4, -1, -1)))))
	check(Step(team))
	check(Step(team))
	assert.Equal(t, []float64{5, 4, 3, 2, 1}, all(u))
	assert.Equal(t, 55.0, must(Energy(team)))
	check(SetU(team, must(u.Section(layout.Span(1, 3, 1)))))
	assert.Equal(t, []float64{4, 3}, all(must(U(team))))
	check(SetU(team, vector(team)))
	assert.Equal(t, []int{0}, must(U(team)).Shape())
}

func copies(t *testing.T, team *runtime.Team) {
	mask := must(Mask(team))
	assert.ErrorContains(t, global.Fill(mask, true), "is a copy of mask")
	check(SetMask(team, must(global.FromFunc(team, layout.Dist(layout.Block, layout.Whole), []int{2, 2}, func(i []int) bool { return i[1] == 1 }))))
	assert.Equal(t, []bool{false, true, false, true}, all(must(Mask(team))))
	assert.ErrorContains(t, SetMask(team, must(runtime.NewArray[bool](team, layout.Replicated, 2, 3))), "it has the shape 2x2")
	check(SetOdd(team, vector(team, 5, 3, 1)))
	assert.Equal(t, []float64{5, 3, 1}, all(must(Odd(team))))

	check(SetTable(team, vector(team, 1, 2)))
	table := must(Table(team))
	check(global.Copy(table, must(table.Section(layout.Span(1, -1, -1)))))
	if team.Rank() == 0 { // which alone has to look at the values again
		assert.Equal(t, 2.0, table.Local().At(0))
	}
	assert.Equal(t, 3.0, must(global.Sum(table)))
	check(global.Fill(table, 3))
	assert.Equal(t, 6.0, must(global.Sum(table)))
	if check(Spoil(team)); team.Size() > 1 {
		assert.ErrorContains(t, failure(global.Sum(table)), "over a copy of table of module model with the checksum")
		assert.ErrorContains(t, failure(Table(team)), "ranks 0 and 1 have different values for it; if each rank holds a part, add a line such as !HPF$ DISTRIBUTE table(BLOCK)")
	}
}

func grids(t *testing.T, team *runtime.Team) {
	check(Decompose(team))
	field := must(global.FromFunc(team, layout.Dist(layout.Cyclic(1), layout.Whole), []int{7, 5}, func(i []int) float64 { return float64(10*i[0] + i[1] + 11) }))
	density := must(Density(team))
	assert.Equal(t, all(field), all(density))
	assert.Equal(t, -1.0, density.Local().At(-2, -2))
	assert.Equal(t, all(field), all(must(Indexed(team))))
	assert.Equal(t, all(field), all(must(Gridded(team))))
	check(SetColumns(team, field))
	assert.Equal(t, all(field), all(must(Columns(team))))
	check(SetColumns(team, must(runtime.NewArray[float64](team, layout.Replicated, 0, 5))))
	assert.Equal(t, []int{0, 5}, must(Columns(team)).Shape())
	assert.Equal(t, []float64{1, 2, 3, 4, 5, 6, 7, 8}, all(must(Nodes(team))))
	if team.Size() > 1 {
		assert.ErrorContains(t, failure(Unplaced(team)), "nothing says where each rank's part lies")
		assert.ErrorContains(t, SetNodes(team, vector(team, 1, 2, 3, 4, 5, 6, 7, 8)), "overlap")
	}

	check(must(Chunk(team)).AllocateTiles(team, 1))
	assert.ErrorContains(t, failure(global.Sum(density)), "been deallocated")
	check(SetDensity(team, field))
	assert.Equal(t, all(field), all(must(Density(team))))
	check(Teardown(team))
	assert.ErrorContains(t, SetDensity(team, field), "chunk%tiles is not allocated")
}

func lostMemory(t *testing.T, team *runtime.Team) {
	last := map[int]int{1: 0, 3: 1, 4: 3, 6: 5}[team.Size()]
	u := must(U(team))
	view, slice := u.Local(), u.Local().Data()
	check(Renew(team, last))
	assert.ErrorContains(t, failure(global.Sum(u)), "been deallocated since; get the array again")
	if team.Rank() == last {
		assert.ErrorContains(t, thrown(func() { view.At(0) }), "been deallocated")
		clear(slice)
	}
	u = must(U(team))
	assert.Equal(t, -1.0, all(u)[u.Shape()[0]-1])

	view = u.Local()
	check(PutAside(team))
	assert.ErrorContains(t, global.Fill(u, 0), "u is not allocated")
	if team.Rank() == 0 {
		assert.ErrorContains(t, thrown(func() { view.Fill(0) }), "u is not allocated")
	}

	// It is large enough for the allocator to unmap it.
	const n = 5 << 20 / 8
	big := must(global.FromFunc(team, layout.Dist(layout.Block), []int{n}, func([]int) float64 { return 1 }))
	check(SetTable(team, big))
	table := must(Table(team))
	slice = table.Local().Data()
	check(Grow(team))
	assert.ErrorContains(t, global.Fill(table, 0), "been deallocated")
	slice[0], slice[n-1] = 9, 9
	check(Refine(team, must(Table(team))))
	assert.Equal(t, float64(n), must(global.Sum(must(Table(team)))))
	assert.ErrorContains(t, Discard(team, must(Table(team))), "what it wrote is lost")
}

func serialData(t *testing.T, team *runtime.Team) {
	check(SetFactor(team, 2))
	check(SetV(team, vector(team, 1, 2, 3)))
	v := must(V(team))
	check(Scale(team))
	assert.Equal(t, []float64{2, 4, 6}, all(v))
	assert.Equal(t, 12.0, must(Total(team)))
	if team.Size() > 1 {
		assert.ErrorContains(t, failure(Tally(team)), "the SERIAL routine scale has set it on one rank alone")
	}
	check(SetTally(team, 1))
	assert.Equal(t, float64(team.Size()), must(Tally(team)))

	node := must(NewNodeT(team))
	check(Weigh(team, node))
	assert.Equal(t, []float64{10, 20}, all(must(node.Weights(team))))
	check(must(node.Any(team)).SetId(team, 8))
	assert.Equal(t, 8, must(must(node.Any(team)).Id(team)))
}

func components(t *testing.T, team *runtime.Team) {
	node := must(NewNodeT(team))
	assert.ErrorIs(t, failure(node.Title(team)), runtime.ErrNotAllocated)
	for _, title := range []string{"first", "", "the second"} {
		check(node.SetTitle(team, title))
		assert.Equal(t, title, must(node.Title(team)))
	}
	assert.Equal(t, DefaultGasT(), must(node.Gas(team)))
	check(node.SetShare(team, vector(team, 1, 2, 3, 4, 5)))
	share, fixed := must(node.Share(team)), must(node.Fixed(team))
	assert.Equal(t, []float64{1, 2, 3, 4, 5}, all(share))
	if team.Rank() < 5 { // a sixth holds nothing
		assert.Equal(t, float64(team.Rank()+1), share.Local().At(0))
	}
	assert.Equal(t, []float64{1, 2, 3}, all(fixed))

	tile := must(NewTileT(team))
	check(tile.SetId(team, 5))
	check(node.SetAny(team, tile))
	check(tile.Free())
	inner := must(node.Any(team))
	assert.Equal(t, 5, must(inner.Id(team)))
	check(node.Free())
	assert.ErrorContains(t, failure(inner.Id(team)), "lies in another, which has been freed")
	assert.ErrorContains(t, failure(node.Gas(team)), "has been freed")
	assert.ErrorContains(t, failure(global.Sum(fixed)), "been deallocated")
	assert.ErrorContains(t, failure((*NodeT)(nil).Gas(team)), "it is nil")

	chunk := must(Chunk(team))
	check(chunk.AllocateTiles(team, 3))
	tiles := must(chunk.Tiles(team))
	check(tiles[2].SetMass(team, 0.5))
	assert.Equal(t, []float64{7, 7.5}, []float64{must(MassOf(team, tiles[1])), must(MassOf(team, tiles[2]))})
	check(chunk.AllocateTiles(team, 2))
	assert.ErrorContains(t, failure(MassOf(team, tiles[2])), "no element 3")

	probe := must(NewProbe(team))
	check(probe.SetName(team, "a"))
	grid := must(probe.Grid(team))
	check(global.Set(grid, 1000, 0, 2))
	assert.Equal(t, 1097.0, must(ProbeAt(team, probe, 0, 2)))
	assert.ErrorContains(t, probe.SetName(team, "four"), "too long")
	view := grid.Local()
	check(probe.Free())
	assert.ErrorContains(t, thrown(func() { view.At(0, 0) }), "been deallocated")
}

func pointers(t *testing.T, team *runtime.Team) {
	first, second, third := must(NewNodeT(team)), must(NewNodeT(team)), must(NewNodeT(team))
	check(SetHead(team, first))
	check(first.SetNext(team, second))
	check(second.SetValues(team, vector(team, 1, 2)))
	reached := must(must(must(Head(team)).Next(team)).Values(team))
	assert.Equal(t, []float64{1, 2}, all(reached))

	check(second.Free())
	assert.ErrorIs(t, failure(first.Next(team)), runtime.ErrNotAllocated)
	assert.ErrorContains(t, failure(global.Sum(reached)), "been deallocated")

	check(first.SetNext(team, third))
	check(DropNext(team, first))
	assert.ErrorContains(t, failure(third.Gas(team)), "has been freed")
	check(third.Free())

	last := must(NewNodeT(team)) // to which only the module will point
	check(last.SetWeights(team, vector(team, 4, 5)))
	check(Append(team, must(Head(team)), last))
	for range 200 {
		must(NewTileT(team))
	}
	assert.Equal(t, 9.0, must(WeightOfNext(team)))
	check(SetHead(team, nil))
	assert.ErrorIs(t, failure(Head(team)), runtime.ErrNotAllocated)
}

// serialObjects has a SERIAL routine write an object that a LOCAL one finds by itself.
func serialObjects(t *testing.T, team *runtime.Team) {
	for _, reach := range []func(next *NodeT) *NodeT{
		func(next *NodeT) *NodeT { return next },
		func(*NodeT) *NodeT { return must(must(Head(team)).Next(team)) },
		func(*NodeT) *NodeT { return must(NextNode(team)) },
	} {
		first, next := must(NewNodeT(team)), must(NewNodeT(team))
		check(next.SetWeights(team, vector(team, 1, 2)))
		check(first.SetNext(team, next))
		check(SetHead(team, first))
		assert.Equal(t, 3.0, must(WeightOfNext(team)))
		check(Weigh(team, reach(next)))
		if weight, err := WeightOfNext(team); team.Size() == 1 {
			assert.Equal(t, 30.0, weight)
		} else {
			assert.ErrorContains(t, err, "the SERIAL routine weigh may have set only rank 0's instance of an object there")
		}
	}
	check(SetHead(team, nil))
}

// leaks goes through 300 MiB, which Go has had slices of.
func leaks(t *testing.T, team *runtime.Team) {
	if team.Size() > 1 {
		return
	}
	resident := func() (bytes int) {
		var pages int
		must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), new(int), &pages))
		return pages * os.Getpagesize()
	}
	short, long := vector(team, make([]float64, 1<<17)...), vector(team, make([]float64, 1<<17+1)...)
	before := resident()
	for range 100 {
		node := must(NewNodeT(team))
		check(node.SetValues(team, short))
		check(node.SetValues(team, long))
		check(node.SetWeights(team, long))
		check(SetOdd(team, short))
		check(SetOdd(team, vector(team)))
		must(node.Weights(team)).Local()
		check(node.Free())
	}
	assert.Less(t, resident()-before, 40<<20)
}
