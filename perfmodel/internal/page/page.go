// Package page presents a machine's profile as one HTML page.
package page

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"math"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
)

//go:embed page.html
var source string

type section struct {
	Title  string
	Curves []machine.NamedCurve
	Plots  []template.URL
}

// Render returns the page, which loads nothing else and has no script.
func Render(p *machine.Profile) ([]byte, error) {
	var sections []section
	for _, c := range p.Curves() {
		if len(sections) == 0 || sections[len(sections)-1].Title != c.Group {
			sections = append(sections, section{Title: c.Group})
		}
		last := &sections[len(sections)-1]
		last.Curves = append(last.Curves, c)
	}
	for i := range sections {
		for _, y := range []quantity{duration, rate} {
			svg, err := draw(sections[i].Curves, y)
			if err != nil {
				return nil, fmt.Errorf("plotting %q: %w", sections[i].Title, err)
			}
			sections[i].Plots = append(sections[i].Plots, template.URL("data:image/svg+xml;base64,"+base64.StdEncoding.EncodeToString(svg)))
		}
	}
	page, err := template.New("").Funcs(template.FuncMap{
		"bytes": size, "alpha": formatRange(human.Seconds),
		"beta":    formatRange(func(x float64) string { return fmt.Sprintf("%.3g", x*1e9) }),
		"percent": func(factor float64) string { return fmt.Sprintf("%+.0f%%", 100*(factor-1)) },
	}).Parse(source)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.Execute(&html, struct {
		*machine.Profile
		Sections []section
	}{p, sections})
	return html.Bytes(), err
}

func size(bytes float64) string { return human.Bytes(int(math.Round(bytes))) }

func formatRange(format func(float64) string) func(fit.Range) string {
	return func(r fit.Range) string {
		return fmt.Sprintf("%s (%s to %s)", format(r.Mid), format(r.Low), format(r.High))
	}
}
