package index

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// cyclicSet returns a set below n and, by the owner formula, its members.
func cyclicSet(r *rand.Rand, n int) (Set, []int) {
	block, procs := 1+r.IntN(1+r.IntN(40)), 1+r.IntN(5)
	me := r.IntN(procs)
	var members []int
	for i := range n {
		if i/block%procs == me {
			members = append(members, i)
		}
	}
	return Periodic(me*block, block, block*procs, n), members
}

// randomSet also makes the sets of aligned and of indirect axes.
func randomSet(r *rand.Rand, n int) (Set, []int) {
	var members []int
	switch r.IntN(4) {
	case 0:
		var runs [][2]int
		for i := r.IntN(4); i < n; i += 1 + r.IntN(3) {
			runs = append(runs, [2]int{i, min(i+1+r.IntN(3), n)})
			for ; i < runs[len(runs)-1][1]; i++ {
				members = append(members, i)
			}
		}
		return FromRuns(runs, n+1, n), members
	case 1:
		stride, offset := 1+r.IntN(7), r.IntN(9)
		cells, held := randomSet(r, offset+stride*n+r.IntN(5))
		if r.IntN(2) == 0 {
			stride, offset = -stride, offset+stride*(n-1)
		}
		for i := range n {
			if _, ok := slices.BinarySearch(held, offset+stride*i); ok {
				members = append(members, i)
			}
		}
		return cells.Preimage(offset, stride, n), members
	}
	return cyclicSet(r, n)
}

func TestSetsMatchTheOwnerFormula(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		n := r.IntN(60)
		s, members := randomSet(r, n)
		require.Equal(t, len(members), s.Len())
		for i := -1; i <= n; i++ {
			local, ok := slices.BinarySearch(members, i)
			require.True(t, s.Has(i) == ok && s.Below(i) == local && (!ok || s.At(local) == i), "%+v at %d", s, i)
		}
		var listed []int
		for lo, hi := s.Next(0); lo < hi; lo, hi = s.Next(hi) {
			require.False(t, s.Has(hi), "runs must not touch")
			for i := lo; i < hi; i++ {
				listed = append(listed, i)
			}
		}
		require.Equal(t, members, listed)
		other, others := randomSet(r, n)
		require.Equal(t, slices.Equal(members, others), s.Equal(other), "%+v %+v", s, other)
	}
}

func TestOverlapsMatchABruteForceIntersection(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 20000 {
		n := r.IntN(1 + r.IntN(600))
		src, srcMembers := randomSet(r, n)
		dst, dstMembers := randomSet(r, n)
		var want []Place
		for s, i := range srcMembers {
			if d, ok := slices.BinarySearch(dstMembers, i); ok {
				want = append(want, Place{len(want), s, d})
			}
		}
		o := Intersect(src, dst)
		if want == nil {
			require.Nil(t, o)
			continue
		}
		require.Equal(t, len(want), o.Len(), "%+v %+v", src, dst)
		lo := r.IntN(len(want))
		hi := lo + 1 + r.IntN(len(want)-lo)
		require.Equal(t, want[lo], o.At(lo))
		var got []Place
		for _, b := range o.Blocks(nil, lo, hi) {
			for i := range b.Outer.Count * b.Inner.Count * b.Len {
				run := i / b.Len
				got = append(got, b.plus(run/b.Inner.Count, b.Outer.Step).plus(run%b.Inner.Count, b.Inner.Step).plus(i%b.Len, unit))
			}
		}
		slices.SortFunc(got, func(a, b Place) int { return a.Pos - b.Pos })
		require.True(t, slices.Equal(want[lo:hi], got), "%+v %+v from %d to %d", src, dst, lo, hi)
	}
}

func TestHugeOverlapsStaySmall(t *testing.T) {
	const n = 30 << 40
	blockToCyclic := Intersect(Interval(0, n/2), Periodic(1, 1, 2, n))
	require.Equal(t, n/4, blockToCyclic.Len())
	require.Len(t, blockToCyclic.groups, 1)
	src, dst := blockToCyclic.MeanRuns()
	require.Equal(t, []int{1, n / 4}, []int{src, dst})

	strided := Intersect(Interval(0, n/8), Periodic(0, 4, 8, n).Preimage(n-1, -3, n/4))
	require.Equal(t, n/16, strided.Len())
	require.LessOrEqual(t, len(strided.groups), 4)

	threeToFive := Intersect(Periodic(0, 3, 6, n), Periodic(0, 5, 10, n))
	require.Equal(t, n/30*8, threeToFive.Len())
	require.LessOrEqual(t, len(threeToFive.groups), 4)
}
