package api

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// table returns the table of the architecture page whose header starts so.
func table(t *testing.T, header string) string {
	page, err := os.ReadFile("../../../docs/architecture.md")
	require.NoError(t, err)
	_, text, found := strings.Cut(string(page), header)
	require.True(t, found, "no table starts with %s", header)
	text, _, _ = strings.Cut(text, "\n\n")
	return text
}

// rows returns the row of the table, from 1, in which each public package stands.
func rows(t *testing.T) map[string]int {
	rows := map[string]int{}
	for i, cell := range regexp.MustCompile("(?m)^\\| (`[^|]*)\\|").FindAllStringSubmatch(table(t, "| Package |"), -1) {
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

// layers returns the internal layers, lowest first, each with the text of its row.
func layers(t *testing.T) (names, texts []string) {
	for _, cell := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\|(.*)").FindAllStringSubmatch(table(t, "| Layer |"), -1) {
		names, texts = append(names, cell[1]), append(texts, cell[2])
	}
	require.NotEmpty(t, names)
	return names, texts
}

// layerOf returns the layer of a package in the module's internal folder.
func layerOf(path string) (layer string, internal bool) {
	rest, internal := strings.CutPrefix(path, module+"internal/")
	layer, _, _ = strings.Cut(rest, "/")
	return layer, internal
}

func TestInternalLayersImportOnlyLowerOnes(t *testing.T) {
	names, _ := layers(t)
	checked := 0
	for _, line := range list(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"internal/...") {
		paths := strings.Fields(line)
		layer, _ := layerOf(paths[0])
		own := slices.Index(names, layer)
		require.GreaterOrEqual(t, own, 0, "%s is in no layer of the table", paths[0])
		for _, imported := range paths[1:] {
			if other, internal := layerOf(imported); internal {
				checked++
				assert.LessOrEqual(t, slices.Index(names, other), own, "%s imports %s", paths[0], imported)
			}
		}
	}
	assert.Positive(t, checked)
}

func TestTheArchitectureNamesEveryInternalPackage(t *testing.T) {
	names, texts := layers(t)
	owned := table(t, "| Owner |")
	for _, path := range list(t, module+"...") {
		owner, name, internal := strings.Cut(strings.TrimPrefix(path, module), "/internal/")
		if layer, shared := layerOf(path); shared && path != module+"internal/"+layer {
			assert.Contains(t, texts[slices.Index(names, layer)], "`"+filepath.Base(path)+"`", path)
		} else if internal {
			assert.Regexp(t, "(?m)^\\| `"+owner+"` \\|.*`"+filepath.Base(name)+"`", owned, path)
		}
	}
}
