package oracle

import (
	"math/rand/v2"
	"slices"
)

// Folded is [Random] with arrangements that are often larger than the team.
func Folded(r *rand.Rand, ranks int, shape []int) Case { return random(r, ranks, shape, true) }

// foldOnto tries every grid within an arrangement. It prefers more ranks, then fewer
// processors on the busiest, then a smaller sum of extents, then larger ones first.
func foldOnto(abstract []int, ranks int) []int {
	var best []int
	for at := range Indices(abstract) {
		score := []int{1, -1, 0}
		for k, i := range at {
			score = append(score, i+1)
			score[0], score[1], score[2] = score[0]*(i+1), score[1]*((abstract[k]+i)/(i+1)), score[2]-i
		}
		if score[0] <= ranks && slices.Compare(score, best) > 0 {
			best = score
		}
	}
	return best[3:]
}
