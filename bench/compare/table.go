package main

import (
	"fmt"
	"strings"
)

// A row holds the median seconds of each program in one case.
type row struct {
	move
	path                                       string // that Trine took by default
	trine, messages, alltoallw, gemr2d, memcpy float64
}

func table(rows []row) string {
	var b strings.Builder
	b.WriteString("| Case | From | To | Trine | Path | `TRINE_SHARED=0` | `MPI_Alltoallw` | `pdgemr2d` | `memcpy` " +
		"| `MPI_Alltoallw` / Trine | `pdgemr2d` / Trine | Faster peer / `TRINE_SHARED=0` | Trine / `memcpy` |\n" +
		"|---|---|---|--:|---|--:|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, r := range rows {
		fmt.Fprintf(&b, "| %s | `%s` | `%s` | %s | %s | %s | %s | %s | %s | %.2f | %.2f | %.2f | %.2f |\n",
			r.letter, r.from, r.to, ms(r.trine), r.path, ms(r.messages), ms(r.alltoallw), ms(r.gemr2d), ms(r.memcpy),
			r.alltoallw/r.trine, r.gemr2d/r.trine, min(r.alltoallw, r.gemr2d)/r.messages, r.trine/r.memcpy)
	}
	return b.String()
}

func ms(seconds float64) string {
	if seconds >= 0.1 {
		return fmt.Sprintf("%.0f", seconds*1e3)
	}
	return fmt.Sprintf("%.3g", seconds*1e3)
}

func verdict(rows []row) error {
	var lost []string
	for _, r := range rows {
		if r.trine >= min(r.alltoallw, r.gemr2d) {
			lost = append(lost, r.letter)
		}
	}
	if len(lost) > 0 {
		return fmt.Errorf("a peer is at least as fast as Trine in case %s", strings.Join(lost, ", "))
	}
	return nil
}
