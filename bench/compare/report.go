package main

import (
	"fmt"
	"strings"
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
