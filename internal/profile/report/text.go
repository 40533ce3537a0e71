package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trine-hpc/trine/internal/base/human"
)

// The terminal gets so many rows, with so much of their names.
const textRows, textName = 12, 40

func duration(seconds float64) string {
	if seconds == 0 {
		return "-"
	}
	return human.Seconds(seconds)
}

// printable keeps a name from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text)
}

// Text returns the summary for a terminal.
func (r *Report) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Profile of %s: %s on %s, peak memory %s (rank %d)\n", printable(r.Program), duration(r.Seconds),
		human.Count(r.Ranks, "rank", "ranks"), human.Bytes(r.PeakBytes), r.PeakRank)
	table := [][]string{{"mean of the ranks", "calls", "computing", "moving", "waiting", "sent", "imbalance"}}
	line := func(name, calls string, c Cost, imbalance string) {
		sent := "-"
		if bytes := c.Between + c.Other; bytes > 0 {
			sent = human.Bytes(bytes)
		}
		table = append(table, []string{name, calls, duration(c.Computing), duration(c.Moving), duration(c.Waiting), sent, imbalance})
	}
	short := func(name string) string { return fmt.Sprintf("%.*s", textName, printable(name)) }
	var rest Cost
	for i, row := range r.Rows {
		if i >= textRows {
			rest.add(row.Cost)
			continue
		}
		line(short(row.Name)+at(short(row.Source)), strconv.Itoa(row.Calls), row.Cost, fmt.Sprintf("%.2f", row.Imbalance))
		for _, a := range row.Arguments {
			if a.Moves > 0 {
				line("  "+short(a.Name)+", moved", strconv.Itoa(a.Moves), a.Cost, "")
			} else if a.sum() > 0 {
				line("  "+short(a.Name)+", shadows", strconv.Itoa(a.Calls), a.Cost, "")
			}
		}
	}
	if more := len(r.Rows) - textRows; more > 0 {
		line(fmt.Sprintf("(%d more)", more), "", rest, "")
	}
	line("total", "", r.Cost, "")
	align(&b, table)
	for _, a := range r.Advice {
		fmt.Fprintln(&b, "Advice:", printable(a.Text))
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&b, note)
	}
	return b.String()
}

// align sets the first column flush left, and the others flush right.
func align(b *strings.Builder, table [][]string) {
	widths := make([]int, len(table[0]))
	for _, cells := range table {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, cells := range table {
		line := fmt.Sprintf("  %-*s", widths[0], cells[0])
		for i, cell := range cells[1:] {
			line += fmt.Sprintf("  %*s", widths[i+1], cell)
		}
		fmt.Fprintln(b, strings.TrimRight(line, " "))
	}
}
