package api

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rows returns the row of the table, from 1, in which each package stands.
func rows(t *testing.T) map[string]int {
	page, err := os.ReadFile("../../../docs/architecture.md")
	require.NoError(t, err)
	_, table, _ := strings.Cut(string(page), "| Package | Its job |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := map[string]int{}
	for i, cell := range regexp.MustCompile("(?m)^\\| (`[^|]*)\\|").FindAllStringSubmatch(table, -1) {
		for name := range strings.SplitSeq(cell[1], ",") {
			rows[strings.Trim(name, " `")] = i + 1
		}
	}
	return rows
}

func TestImportsPointDownTheTable(t *testing.T) {
	rows := rows(t)
	row := func(path string) (n int, public bool) {
		name, ours := strings.CutPrefix(path, module)
		if top, _, _ := strings.Cut(name, "/"); rows[top] == 1 { // the fronts have programs below them
			name = top
		}
		return rows[name], ours && !strings.Contains(path, "/internal/")
	}
	checked := 0
	for _, line := range list(t, "-f", `{{if or .GoFiles .CgoFiles}}{{.ImportPath}} {{join .Deps " "}}{{end}}`, module+"...") {
		paths := strings.Fields(line)
		own, public := row(paths[0])
		if !public || !assert.Positive(t, own, "%s is not in the table", paths[0]) {
			continue
		}
		for _, dependency := range paths[1:] { // through internal packages too
			if other, public := row(dependency); public {
				checked++
				assert.LessOrEqual(t, own, other, "%s depends on %s", paths[0], dependency)
			}
		}
	}
	assert.Positive(t, checked)
}
