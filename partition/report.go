package partition

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/emit"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

// A Report says what a translation does, and why.
type Report struct {
	Function string `json:"function"`
	// Distributed says that ranks divide at least half of the work in the loops that were analysed; Share is how much.
	Distributed bool    `json:"distributed"`
	Share       float64 `json:"share"`
	// Communication is the heaviest kind between scatter and gather: none, halo (an exchange
	// of shadows), broadcast, pipeline or redistribute.
	Communication string `json:"communication"`
	// Vectorized says that some loop runs as assembly, and TimeTiled that the steps of one advance together.
	Vectorized bool `json:"vectorized"`
	TimeTiled  bool `json:"time_tiled"`
	// SpeedUp is a rough estimate for Ranks and Size, from the costs by which the layouts were chosen.
	SpeedUp float64     `json:"speed_up"`
	Ranks   int         `json:"ranks"`
	Size    int         `json:"size"`
	Arrays  []Placement `json:"arrays"`
	Notes   []Note      `json:"notes"`
}

// A Placement is one way in which an array is laid out. Arrays with one template are aligned; 0 is none.
type Placement struct {
	Array    string `json:"array"`
	Line     int    `json:"line"`
	Mapping  string `json:"mapping"`
	Template int    `json:"template"`
}

// A Note is a transformation, a message or an obstacle, at a line of the source.
type Note struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

func newReport(p *plan.Plan, out emit.Output) Report {
	r := Report{Function: p.Title(), Distributed: p.Share >= 0.5, Share: p.Share, Communication: p.Communication.String(),
		SpeedUp: max(1, p.SpeedUp), Ranks: p.Options.Ranks, Size: p.Options.Size, Arrays: []Placement{},
		Vectorized: out.Assembly != nil, TimeTiled: p.TimeTiled}
	templates := []*plan.Template{nil}
	places := slices.Clone(p.Layouts)
	slices.SortStableFunc(places, func(a, b plan.ArrayLayout) int { return a.Array.ID - b.Array.ID })
	for _, place := range places {
		if !slices.Contains(templates, place.Layout.Template) {
			templates = append(templates, place.Layout.Template)
		}
		v := place.Array
		r.Arrays = append(r.Arrays, Placement{v.Name, v.Line.Number, place.Layout.Describe(v), slices.Index(templates, place.Layout.Template)})
	}
	assumed := lists.Map(p.Assumptions, func(c affine.Cond) ir.Note {
		return ir.Note{Line: p.Line, Text: "it is assumed, and checked on entry, that " + c.String()}
	})
	r.Notes = append(notesOf(assumed), notesOf(append(p.Notes, out.Notes...))...)
	return r
}

// notesOf returns notes in the order of their lines.
func notesOf(notes []ir.Note) []Note {
	list := []Note{}
	for _, n := range notes {
		list = append(list, Note{filepath.Base(n.Line.File), n.Line.Number, n.Text})
	}
	slices.SortStableFunc(list, func(a, b Note) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return list
}

func notesText(notes []Note) (text string) {
	for i, n := range notes {
		if i == 0 {
			text = "\n"
		}
		text += fmt.Sprintf("%s:%d: %s\n", n.File, n.Line, n.Text)
	}
	return text
}

// String returns the report for people.
func (r Report) String() string {
	var b strings.Builder
	verdict := "is distributed"
	if !r.Distributed {
		verdict = "is not distributed"
	}
	fmt.Fprintf(&b, "%s %s: the ranks divide %.0f%% of the work in its nests. Communication: %s.\n", r.Function, verdict, 100*r.Share, r.Communication)
	if r.Share > 0 {
		fmt.Fprintf(&b, "A rough estimate for %d ranks and a size of %d is %.1f times as fast.\n", r.Ranks, r.Size, r.SpeedUp)
	}
	width := 0
	for _, m := range r.Arrays {
		width = max(width, len(m.Array))
	}
	for i, m := range r.Arrays {
		if i == 0 {
			b.WriteString("\n")
		}
		fmt.Fprintf(&b, "  %-*s  %s", width, m.Array, m.Mapping)
		if m.Template > 0 {
			fmt.Fprintf(&b, ", on template %d", m.Template)
		}
		b.WriteString("\n")
	}
	return b.String() + notesText(r.Notes)
}
