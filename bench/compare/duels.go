package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A duel is a benchmark of Trine's against a peer that does the same work. Both use
// the default allocator, since the point is what Trine adds.
type duel struct {
	name     string
	trine    []string   // after "trine bench"
	peer     string     // the program
	settings [][]string // its arguments, of which the fastest count
	target   float64    // for Trine's time over the peer's
}

// allDuels scales the usual sizes, which go with a matrix of 4096.
func allDuels(size, repeats int) []duel {
	scaled, reps := func(n int) string { return strconv.Itoa(max(n*size/4096, ranks)) }, strconv.Itoa(repeats)
	jacobi := func(kernel string, n int, sweeps string, target float64) duel {
		return duel{
			fmt.Sprintf("jacobi-%s-%d", kernel, n),
			[]string{"jacobi", "--kernel", kernel, "--size", scaled(n), "--sweeps", sweeps, "--repeats", reps},
			"jacobi", [][]string{{scaled(n), sweeps, reps}}, target,
		}
	}
	// A launch of these takes seconds, so it has fewer repeats.
	dense := func(name string, blocks ...string) duel {
		n, reps := scaled(4000), strconv.Itoa(min(repeats, 3))
		d := duel{name, []string{name, "--size", n, "--repeats", reps}, "gesv", nil, 1.05}
		for _, block := range blocks {
			d.settings = append(d.settings, []string{"pd" + name, n, block, "1", "2", reps}, []string{"pd" + name, n, block, "2", "1", reps})
		}
		return d
	}
	calls := scaled(20_000)
	return []duel{
		jacobi("go", 4096, "10", 1.25), jacobi("fortran", 4096, "10", 1.05), jacobi("fortran", 512, "500", 1.15),
		{"call", []string{"call", "--calls", calls, "--repeats", reps}, "pingpong", [][]string{{"allreduce", "8", calls, reps}}, 5},
		dense("gesv", "64"), dense("potrf", "128"), dense("gemm", "128"),
	}
}

// duelRow measures a duel, and returns its line of the table.
func duelRow(ctx context.Context, dir string, d duel) (line string, met bool, err error) {
	var trine, peer float64
	entrants := []entrant{{&trine, "trine", slices.Concat([]string{"bench"}, d.trine, []string{"--json"}), nil}}
	for _, args := range d.settings {
		entrants = append(entrants, entrant{&peer, d.peer, args, nil})
	}
	if _, err := race(ctx, dir, entrants); err != nil {
		return "", false, err
	}
	return fmt.Sprintf("| `%s` | %s | %s | %.2f | %.2f |\n", strings.Join(d.trine, " "), ms(trine), ms(peer), trine/peer, d.target), trine/peer <= d.target, nil
}

const duelHeading = "| `trine bench` | Trine | Peer | Trine / peer | Target |\n|---|--:|--:|--:|--:|\n"
