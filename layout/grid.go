package layout

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
)

// gridFor returns the number of abstract processors along each array axis.
func gridFor(formats []Format, onto []int, ranks int) ([]int, error) {
	procs := make([]int, len(formats))
	var free []int
	used, given, general := 1, len(onto) > 0, false
	for k, f := range formats {
		procs[k] = 1
		switch {
		case f.kind == whole:
		case given:
			procs[k], onto = onto[0], onto[1:]
		case f.kind == genBlock:
			procs[k], general = len(f.sizes), true
		default:
			free = append(free, k)
		}
		if f.kind == genBlock && len(f.sizes) != procs[k] {
			return nil, fmt.Errorf("GEN_BLOCK on axis %d has %d sizes for %d processors", k, len(f.sizes), procs[k])
		}
		if procs[k] > maxRanks/used {
			return nil, fmt.Errorf("the grid has more than %d processors, which is the limit", maxRanks)
		}
		used *= procs[k]
	}
	ranks = max(ranks, used) // a larger arrangement is folded later
	if general && (ranks%used != 0 || len(free) == 0 && used != ranks) {
		return nil, fmt.Errorf("the GEN_BLOCK sizes are for %s; give one size for each rank, or add ONTO to leave some ranks out",
			human.Count(used, "processor", "processors"))
	}
	for i, n := range factors(ranks/used, len(free), ranks) {
		procs[free[i]] = n
	}
	return procs, nil
}

// factors writes n as a product of k descending factors, none above limit, with
// each in turn as small as it can be. It returns nil if there is no way.
func factors(n, k, limit int) []int {
	if k == 0 {
		return nil
	}
	if k == 1 && n <= limit {
		return []int{n}
	}
	for f := 1; k > 1 && f <= min(n, limit); f++ {
		if n%f != 0 {
			continue
		}
		if rest := factors(n/f, k-1, f); rest != nil {
			return append([]int{f}, rest...)
		}
	}
	return nil
}
