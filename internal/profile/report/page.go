package report

import (
	"bytes"
	_ "embed"
	"html/template"
)

var (
	//go:embed page/page.html
	markup string
	//go:embed page/page.css
	style string
	//go:embed page/page.js
	common string
	//go:embed page/tables.js
	tables string
	//go:embed page/timeline.js
	timeline string
	//go:embed page/traffic.js
	matrix string
)

// pageData is what the page's script reads.
type pageData struct {
	Summary Summary  `json:"summary"`
	Names   []string `json:"names"`
	// A lane is its start, and for each segment the time in each state and the number of
	// its name, doubled, plus 1 if it is merged.
	Lanes [][]int64 `json:"lanes"`
}

func (r *Report) pageData() pageData {
	data := pageData{Summary: r.Summary}
	var keys numbering
	for _, l := range r.lanes {
		numbers := []int64{l.Segments[0].Start}
		for _, s := range l.Segments {
			name := 2 * int64(keys.of(l.Keys[s.Row]))
			if s.Merged {
				name++
			}
			numbers = append(append(numbers, s.Time[:]...), name)
		}
		data.Lanes = append(data.Lanes, numbers)
	}
	for _, key := range keys.list {
		data.Names = append(data.Names, key.Name)
	}
	return data
}

// Page returns a web page that needs no other file.
func (r *Report) Page() ([]byte, error) {
	var b bytes.Buffer
	err := template.Must(template.New("").Parse(markup)).Execute(&b, struct {
		Style  template.CSS
		Script template.JS
		Data   pageData
	}{template.CSS(style), template.JS(common + tables + timeline + matrix), r.pageData()})
	return b.Bytes(), err
}
