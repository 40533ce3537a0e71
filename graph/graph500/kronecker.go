package graph500

import (
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/team"
)

// edgeFactor is the number of tuples for each vertex.
const edgeFactor = 16

// A tuple is an undirected edge of the input, which may be a loop or a duplicate.
type tuple [2]uint32

// The chances of the first one, two and three quadrants, out of 2³².
const (
	chanceA   = 57 << 32 / 100
	chanceAB  = (57 + 19) << 32 / 100
	chanceABC = (57 + 19 + 19) << 32 / 100
)

const golden = 0x9e3779b97f4a7c15

// mix is the output function of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// A permutation scrambles the numbers below 2^bits.
type permutation struct {
	bits int
	keys [3]uint64
}

func newPermutation(bits int, seed uint64) permutation {
	return permutation{bits, [3]uint64{mix(seed + golden), mix(seed + 1<<32), mix(^seed)}}
}

func (p *permutation) of(n uint32) uint32 {
	x, mask := uint64(n), uint64(1)<<p.bits-1
	for _, key := range p.keys { // each step can be undone
		x = (x + key>>32) * (key | 1) & mask
		x ^= x >> ((p.bits + 1) / 2 & 63)
	}
	return uint32(x)
}

// kronecker returns tuple k of a graph, which depends on nothing else. The tuples are
// independent, so their order is as good as shuffled.
func kronecker(k int, labels *permutation) tuple {
	var row, column, random uint64
	state := uint64(k) * 16 * golden // no scale takes more draws
	for bit := range labels.bits {
		if random >>= 32; bit%2 == 0 {
			state += golden
			random = mix(state)
		}
		// Each is 1 if the draw has reached its threshold, and is found without a branch.
		draw := random & (1<<32 - 1)
		a, ab, abc := (chanceA-1-draw)>>63, (chanceAB-1-draw)>>63, (chanceABC-1-draw)>>63
		row, column = row<<1|ab, column<<1|(a^ab^abc)
	}
	return tuple{labels.of(uint32(row)), labels.of(uint32(column))}
}

// generate returns a rank's share of the tuples. Not collective.
func generate(scale, rank, ranks int) []tuple {
	const round, grain = 1 << 20, 1 << 12
	total, labels := edgeFactor<<scale, newPermutation(scale, 1)
	first := total/ranks*rank + min(total%ranks, rank)
	tuples := make([]tuple, (total+ranks-1-rank)/ranks)
	bar := progress.Start("generating", int64(len(tuples)))
	defer bar.Close()
	for done := 0; done < len(tuples); done += round {
		fault.DivideWork(team.Threads(), min(round, len(tuples)-done), grain, func(lo, hi int) {
			for k := done + lo; k < done+hi; k++ {
				tuples[k] = kronecker(first+k, &labels)
			}
		})
		bar.Add(round)
	}
	return tuples
}
