package main

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
)

// scale returns the flag for what stands for a usual scale.
func scale(usual int) []string {
	return []string{"--scale", strconv.Itoa(max(usual+2*(bits.Len(uint(*size))-bits.Len(usualSize)), 4))}
}

func search(best *result, usual int, flags ...string) variant {
	return variant{best, "trine", slices.Concat([]string{"graph500", "--json"}, scale(usual), flags), nil}
}

func pageRank(best *result, usual int, flags ...string) variant {
	return trine(best, true, slices.Concat([]string{"pagerank"}, scale(usual), flags)...)
}

func graphs(ctx context.Context) (*report, error) {
	var bfs, ranking, copied result
	if err := timeInTurns(ctx, search(&bfs, 20), memcpy(&copied, *size, *size, 15), pageRank(&ranking, 20)); err != nil {
		return nil, err
	}
	r := new(report)
	r.heading("Work", "Trine", "`memcpy`", "Trine / `memcpy`", "Target")
	for _, c := range []struct {
		work   string
		took   result
		target float64
	}{{"a search, mean of 64", bfs, 3.5}, {"a PageRank iteration", ranking, 5}} {
		copies := c.took.Seconds / copied.Seconds
		r.row(c.work, ms(c.took), ms(copied), ratio(copies), ratio(c.target))
		r.atMost(copies, c.target, c.work+", Trine / memcpy")
	}
	perEdge := float64(bfs.Bytes) / float64(bfs.Stored)
	fmt.Fprintf(&r.text, "\nThe graph takes %s, or %.1f bytes for each stored edge; the target is 12.\n", human.Bytes(bfs.Bytes), perEdge)
	r.atMost(perEdge, 12, "bytes for each stored edge")
	return r, nil
}

func techniques(ctx context.Context) (*report, error) {
	const usual = 18
	r := new(report)
	r.heading("Ranks", "Group", "Messages from a rank", "Its batches, at most")
	for _, routes := range []shuffle.Routes{{Ranks: 16}, {Ranks: 16, Group: 4}, {Ranks: 40000}, {Ranks: 40000, Group: 200}} {
		messages, bytes := routes.Cost(0)
		group := "off"
		if routes.Group > 0 {
			group = strconv.Itoa(routes.Group)
		}
		r.row(strconv.Itoa(routes.Ranks), group, strconv.Itoa(messages), human.Bytes(bytes))
	}

	// Hubs leave the other techniques few records to work on, so those are measured without them.
	const bare = "--hubs off --bins off --pipeline off"
	rows := []struct {
		name, flags string
		enter       func(*result, int, ...string) variant
	}{
		{"PageRank with the defaults", "", pageRank},
		{"without hubs, bins or pipeline", bare, pageRank},
		{"and with locks", bare + " --lock-free off", pageRank},
		{"or with the pipeline", bare + " --pipeline on", pageRank},
		{"or with bins", bare + " --bins 32768", pageRank},
		{"or relayed, in groups of one", bare + " --groups 1", pageRank},
		{"BFS with the defaults", "--roots 8", search},
		{"without hubs", "--roots 8 --hubs off", search},
		{"only top-down", "--roots 8 --bottom-up off", search},
	}
	apart, together := make([]result, len(rows)), make([]result, len(rows))
	var pairs, singles []variant
	for k, row := range rows {
		single := row.enter(&together[k], usual, strings.Fields(row.flags)...)
		single.env = append(single.env, "OMPI_MCA_hwloc_base_binding_policy=none", "TRINE_THREADS=2")
		pairs, singles = append(pairs, row.enter(&apart[k], usual, strings.Fields(row.flags)...)), append(singles, single)
	}
	if err := cmp.Or(timeInTurns(ctx, pairs...), timeInTurnsOn(ctx, 1, singles...)); err != nil {
		return nil, err
	}
	r.heading("Setting", "2 ranks of 1 core", "1 rank of 2 cores")
	for k, row := range rows {
		r.row(row.name, ms(apart[k]), ms(together[k]))
	}
	return r, nil
}
