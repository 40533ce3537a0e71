package picture

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/layout"
)

const (
	textWidth = 80
	textRows  = 16
	textRanks = 16
)

// Text draws the layout for a terminal, and lists what each rank holds.
func Text(l *layout.Layout) string {
	var b strings.Builder
	b.WriteString(title(l) + "\n\n")
	if l.Size() == 0 {
		b.WriteString(empty + "\n\n")
	} else {
		writePlanes(&b, l)
	}
	writeRanks(&b, l)
	return b.String()
}

func writePlanes(b *strings.Builder, l *layout.Layout) {
	down, across := drawnAxes(l)
	rows := textCells(l, down, func(c cuts) bool { return c.cells() <= textRows })
	margin := 0
	if down >= 0 {
		margin = labelWidth(rows)
	}
	width := func(c cuts) int { return 1 + max(labelWidth(c), len(mark(l, l.Ranks()-1))) }
	columns := textCells(l, across, func(c cuts) bool { return margin+c.cells()*width(c)+len(" | ...") <= textWidth })
	etc := ""
	if columns.end() < extent(l, across) {
		etc = " ..."
	}

	all, more := planes(l)
	w := width(columns)
	for _, p := range all {
		if p.title != "" {
			b.WriteString(p.title + "\n")
		}
		if across >= 0 {
			fmt.Fprintf(b, "%*s  ", margin, "")
			for j := range columns.cells() {
				fmt.Fprintf(b, "%*s", w, span(columns[j], columns[j+1]))
			}
			fmt.Fprintf(b, "%s\n%*s +%s\n", etc, margin, "", strings.Repeat("-", w*columns.cells()))
		}
		for i := range rows.cells() {
			label := ""
			if down >= 0 {
				label = span(rows[i], rows[i+1])
			}
			fmt.Fprintf(b, "%*s |", margin, label)
			for j := range columns.cells() {
				fmt.Fprintf(b, "%*s", w, mark(l, p.owner(rows[i], columns[j])))
			}
			b.WriteString(etc + "\n")
		}
		if rows.end() < extent(l, down) {
			fmt.Fprintf(b, "%*s\n", margin+2, "...")
		}
		b.WriteString("\n")
	}
	if lines := notes(l, rows, columns, more); len(lines) > 0 {
		b.WriteString(strings.Join(lines, "\n") + "\n\n")
	}
}

// textCells gives each index a cell if they all fit, and otherwise as many runs as do.
func textCells(l *layout.Layout, axis int, fits func(cuts) bool) cuts {
	if n := extent(l, axis); n <= textWidth && fits(each(n)) {
		return each(n)
	}
	c := runs(l, axis, textWidth)
	for c.cells() > 1 && !fits(c) {
		c = c[:len(c)-1]
	}
	return c
}

func labelWidth(c cuts) (width int) {
	for k := range c.cells() {
		width = max(width, len(span(c[k], c[k+1])))
	}
	return width
}

func writeRanks(b *strings.Builder, l *layout.Layout) {
	// Writing to a Builder cannot fail.
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { _, _ = table.Write([]byte(strings.Join(cells, "\t") + "\n")) }
	row("rank", "elements", "shape", "indices")
	least, most := l.Size(), 0
	for rank := range l.Ranks() {
		part := l.Part(rank)
		least, most = min(least, part.Size()), max(most, part.Size())
		switch {
		case rank >= textRanks-1 && rank < l.Ranks()-1:
			if rank == textRanks-1 {
				row("...", "...", "...", "...")
			}
		case part.Size() == 0:
			row(strconv.Itoa(rank), "0", "-", "none")
		default:
			row(strconv.Itoa(rank), strconv.Itoa(part.Size()), human.Shape(part.Shape()), indices(part))
		}
	}
	_ = table.Flush()
	if l.Ranks() > textRanks && least < most {
		fmt.Fprintf(b, "A rank holds from %d to %d elements.\n", least, most)
	}
}

// indices words the first runs along each axis, as in "[0:2 4:6 8:10 ..., 0:5]".
func indices(part layout.Part) string {
	axes := make([]string, part.Layout().Axes())
	for axis := range axes {
		var spans []string
		for lo, hi := range part.Indices(axis).Runs() {
			if len(spans) == 3 {
				spans = append(spans, "...")
				break
			}
			spans = append(spans, span(lo, hi))
		}
		axes[axis] = strings.Join(spans, " ")
	}
	return "[" + strings.Join(axes, ", ") + "]"
}
