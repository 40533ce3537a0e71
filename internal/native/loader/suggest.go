package loader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const maxSuggestions = 5

// suggest returns the remedy for a routine that is not among symbols.
func suggest(symbols []string, wanted string) string {
	type candidate struct {
		distance int
		text     string
	}
	wanted = strings.ToLower(strings.TrimSuffix(wanted, "_"))
	var near []candidate
	for _, symbol := range symbols {
		name, text := describeSymbol(symbol)
		if d := editDistance(wanted, strings.ToLower(name)); d <= max(2, len(wanted)/3) {
			near = append(near, candidate{d, text})
		}
	}
	if len(near) == 0 {
		return "nothing in it has a similar name, so check that this is the right library"
	}
	slices.SortFunc(near, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.text, b.text))
	})
	var texts []string
	for _, c := range near[:min(len(near), maxSuggestions)] {
		texts = append(texts, c.text)
	}
	return "similar names: " + strings.Join(texts, ", ")
}

// describeSymbol undoes gfortran's name mangling.
func describeSymbol(symbol string) (name, text string) {
	if module, name, ok := strings.Cut(strings.TrimPrefix(symbol, "__"), "_MOD_"); ok {
		return name, fmt.Sprintf("%s (in module %s; write !TRINE$ MODULE %[2]s with a FORTRAN kind, or give it BIND(C))", name, module)
	}
	if name, ok := strings.CutSuffix(symbol, "_"); ok && name == strings.ToLower(name) {
		return name, name + " (Fortran)"
	}
	return symbol, symbol + " (C)"
}

// editDistance counts the insertions, deletions and replacements from a to b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
