// Package api holds what Trine exports to the record of it in the directory api.
package api

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var record = flag.Bool("record", false, "add new exports to the directory api")

// Compare fails unless a file has just those lines. The flag -record adds new ones to it, but never removes any.
func Compare(t *testing.T, path string, lines []string) {
	t.Helper()
	require.NotEmpty(t, lines)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	assert.Empty(t, without(recorded, lines), "these are gone or changed; remove their lines only if no release's manual or examples show them")
	if !*record {
		assert.Empty(t, without(lines, recorded), "these are new; if they are to last, run make api")
		return
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(recorded, lines))))
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644))
}

// Keys returns the JSON keys that a Go file declares.
func Keys(t *testing.T, path string) (keys []string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, key := range regexp.MustCompile(`json:"(\w+)`).FindAllSubmatch(text, -1) {
		keys = append(keys, string(key[1]))
	}
	return keys
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
