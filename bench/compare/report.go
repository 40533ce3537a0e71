package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"

	"github.com/trine-hpc/trine/internal/timing"
)

// A report is a suite's tables, in Markdown, and the targets that it missed.
type report struct {
	text   strings.Builder
	missed []string
	bars   []moveTimes // for the chart
}

// heading starts a table.
func (r *report) heading(columns ...string) {
	if r.text.Len() > 0 {
		r.text.WriteString("\n")
	}
	r.row(columns...)
	r.text.WriteString("|---|" + strings.Repeat("--:|", len(columns)-1) + "\n")
}

func (r *report) row(cells ...string) { r.text.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

func (r *report) atLeast(value, target float64, what string) {
	if !(value >= target) {
		r.missed = append(r.missed, fmt.Sprintf("%s is %.2f, below %v", what, value, target))
	}
}

func (r *report) atMost(value, target float64, what string) {
	if !(value <= target) {
		r.missed = append(r.missed, fmt.Sprintf("%s is %.2f, above %v", what, value, target))
	}
}

func ms(r result) string {
	if r.Seconds >= 0.1 {
		return fmt.Sprintf("%.0f", r.Seconds*1e3)
	}
	return fmt.Sprintf("%.3g", r.Seconds*1e3)
}

func ratio(x float64) string { return fmt.Sprintf("%.2f", x) }

// publish replaces a suite's block of the page, and draws the chart beside it if there are bars.
func publish(page, name, text string, bars []moveTimes) error {
	if err := timing.Publish(page, "bench "+name, text); err != nil || len(bars) == 0 {
		return err
	}
	return chart(filepath.Join(filepath.Dir(page), "redistribution.svg"), bars)
}

func chart(path string, cases []moveTimes) error {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = "case", "time, in memcpys of the array"
	p.Legend.Top, p.Legend.Left = true, true
	grid := plotter.NewGrid()
	grid.Vertical.Color = nil
	p.Add(grid)
	var letters []string
	var series [4]plotter.Values
	for _, h := range cases {
		letters = append(letters, h.letter)
		for k, r := range []result{h.trine, h.messages, h.alltoallw, h.gemr2d} {
			series[k] = append(series[k], r.Seconds/h.memcpy.Seconds)
		}
	}
	const width = 14
	for k, name := range []string{"Trine", "Trine by messages", "MPI_Alltoallw", "pdgemr2d"} {
		bars, err := plotter.NewBarChart(series[k], width)
		if err != nil {
			return err
		}
		bars.Color, bars.LineStyle.Width, bars.Offset = plotutil.Color([]int{2, 1, 3, 0}[k]), 0, (vg.Length(k)-1.5)*width
		p.Add(bars)
		p.Legend.Add(name, bars)
	}
	p.NominalX(letters...)
	return p.Save(18*vg.Centimeter, 8*vg.Centimeter, path)
}
