package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/layout"
)

// appendHolders adds the ranks of one replica whose division along every axis is among those listed.
func appendHolders(ranks []int, l *layout.Layout, replica int, divisions [][]int) []int {
	n := 1
	for _, list := range divisions {
		n *= len(list)
	}
	ranks = slices.Grow(ranks, n)
	var place, at [layout.MaxAxes]int
	for range n {
		for k, list := range divisions {
			at[k] = list[place[k]]
		}
		ranks = append(ranks, hidden.Of(l).Holder(replica, at[:len(divisions)]...))
		for k := len(divisions) - 1; k >= 0; k-- {
			if place[k]++; place[k] < len(divisions[k]) {
				break
			}
			place[k] = 0
		}
	}
	return ranks
}

// ahead sorts peers by how far they are ahead of rank in the ring, and leaves rank out.
func ahead(peers []int, rank int) []int {
	slices.Sort(peers)
	i, found := slices.BinarySearch(peers, rank)
	// Three reversals turn the ring in place.
	slices.Reverse(peers[:i])
	slices.Reverse(peers[i:])
	slices.Reverse(peers)
	if found {
		return peers[1:]
	}
	return peers
}

// behind is ahead, the other way round the ring.
func behind(peers []int, rank int) []int {
	peers = ahead(peers, rank)
	slices.Reverse(peers)
	return peers
}

// replicaFor returns the copy of a source that a rank reads: its own, if it has one.
func replicaFor(from *layout.Layout, rank int) int {
	if replica := from.Part(rank).Replica(); replica >= 0 {
		return replica
	}
	return rank % from.Replicas()
}

// divisionOf returns which of an axis's divisions a part lies in.
func divisionOf(p layout.Part, axis int) int { return hidden.Of(p.Layout()).Division(p, axis) }
