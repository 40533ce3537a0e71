package picture

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/layout"
)

const (
	svgRuns  = 32 // along each axis
	svgRanks = 24 // in the legend

	// In pixels.
	side      = 640.0 // of the largest plane
	thinnest  = 28.0
	largest   = 40.0 // side of one element
	pad       = 20.0
	line      = 20.0
	character = 7.3 // width, in the 12-pixel monospace font
)

// A canvas is filled from the top down.
type canvas struct {
	body          bytes.Buffer
	width, bottom float64
}

// SVG draws the layout, each axis to scale, with a legend of the ranks.
func SVG(l *layout.Layout) []byte {
	c := &canvas{bottom: pad}
	c.paragraph(title(l))
	c.bottom += line / 2
	if l.Size() == 0 {
		c.paragraph(empty)
	} else {
		down, across := drawnAxes(l)
		rows, columns := runs(l, down, svgRuns), runs(l, across, svgRuns)
		all, more := planes(l)
		for _, p := range all {
			c.plane(p, rows, columns, side/float64(min(len(all), 2)))
		}
		for _, note := range notes(l, rows, columns, more) {
			c.paragraph(note)
		}
	}
	c.legend(l)
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" font-family="monospace" font-size="12">
<title>%s</title>
<rect width="100%%" height="100%%" fill="white"/>
%s</svg>
`, c.width+pad, c.bottom+pad, html.EscapeString(title(l)), &c.body)
}

func (c *canvas) plane(p plane, rows, columns cuts, room float64) {
	if p.title != "" {
		c.paragraph(p.title)
	}
	down, across := drawnAxes(p.layout)
	// A long thin array is stretched, or its cells could not be seen.
	unit := min(largest, room/float64(max(rows.end(), columns.end())))
	length := func(c cuts) float64 {
		return max(unit*float64(c.end()), min(room, thinnest*float64(c.cells())))
	}
	left, top := pad+character*float64(len(strconv.Itoa(rows.end()))+1), c.bottom+line
	x := func(j int) float64 { return left + length(columns)*float64(columns[j])/float64(columns.end()) }
	y := func(i int) float64 { return top + length(rows)*float64(rows[i])/float64(rows.end()) }

	for i := range rows.cells() {
		for j := range columns.cells() {
			rank := p.owner(rows[i], columns[j])
			label, w, h := mark(p.layout, rank), x(j+1)-x(j), y(i+1)-y(i)
			c.box(x(j), y(i), w, h, rank)
			if w >= widthOf(label)+2 && h >= 13 {
				c.text(x(j)+w/2, y(i)+h/2, "middle", label)
			}
		}
	}
	if across >= 0 {
		for _, j := range ticks(columns, x, widthOf(strconv.Itoa(columns.end()))+character) {
			c.text(x(j), top-line/2, "middle", strconv.Itoa(columns[j]))
		}
	}
	if down >= 0 {
		for _, i := range ticks(rows, y, 14) {
			c.text(left-character, y(i), "end", strconv.Itoa(rows[i]))
		}
	}
	c.bottom = y(rows.cells()) + line
}

// ticks chooses the cuts to label: both ends, and those between that have room.
func ticks(c cuts, position func(int) float64, gap float64) []int {
	chosen := []int{0}
	for k := 1; k < c.cells(); k++ {
		if position(k)-position(chosen[len(chosen)-1]) >= gap && position(c.cells())-position(k) >= gap {
			chosen = append(chosen, k)
		}
	}
	return append(chosen, c.cells())
}

func (c *canvas) legend(l *layout.Layout) {
	for rank := range min(l.Ranks(), svgRanks) {
		part := l.Part(rank)
		text := fmt.Sprintf("rank %d: %s", rank, human.Count(part.Size(), "element", "elements"))
		if part.Size() > 0 {
			c.box(pad, c.bottom+3, 14, 14, rank)
			text += " " + indices(part)
		}
		c.text(pad+line, c.bottom+line/2, "start", text)
		c.bottom += line
	}
	if rest := l.Ranks() - svgRanks; rest > 0 {
		c.paragraph("and " + human.Count(rest, "more rank", "more ranks"))
	}
}

func (c *canvas) paragraph(text string) {
	c.text(pad, c.bottom+line/2, "start", text)
	c.bottom += line
}

// text centres on y.
func (c *canvas) text(x, y float64, anchor, text string) {
	fmt.Fprintf(&c.body, `<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`+"\n", x, y+4, anchor, html.EscapeString(text))
	c.width = max(c.width, x+widthOf(text)*map[string]float64{"start": 1, "middle": 0.5}[anchor])
}

func (c *canvas) box(x, y, w, h float64, rank int) {
	fmt.Fprintf(&c.body, `<rect x="%.2f" y="%.2f" width="%.2f" height="%.2f" fill="%s" stroke="#444" stroke-width="0.5" data-rank="%d"/>`+"\n",
		x, y, w, h, colour(rank), rank)
	c.width = max(c.width, x+w)
}

func widthOf(text string) float64 { return character * float64(len(text)) }

// colour steps round a pale colour wheel by the golden angle, so that near ranks differ.
func colour(rank int) string {
	hue := 4 + float64(rank)*math.Pi*(3-math.Sqrt(5))
	channel := func(k float64) int { return int(195 + 55*math.Cos(hue-k*2*math.Pi/3)) }
	return fmt.Sprintf("#%02x%02x%02x", channel(0), channel(1), channel(2))
}
