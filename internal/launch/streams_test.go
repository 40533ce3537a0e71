package launch

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDiverterFindsTheReportHoweverItIsCut(t *testing.T) {
	report := string(obituary) + " OF ONE OF YOUR APPLICATION PROCESSES\nmore\n"
	lookalike := "a\n\n" + strings.Repeat("=", 83) + "\n= title\n\n=="
	for _, c := range [][2]string{{"", "\n" + report}, {"a\n\nb\n", "\n" + report}, {"unfinished\n", report}, {lookalike, ""}} {
		text := []byte(c[0] + c[1])
		for size := 1; size <= len(text); size++ {
			var out, reports strings.Builder
			d := diverter{out: &out, reports: &reports}
			for piece := range slices.Chunk(text, size) {
				_, err := d.Write(piece)
				require.NoError(t, err)
			}
			require.NoError(t, d.flush())
			assert.Equal(t, c, [2]string{out.String(), reports.String()})
		}
	}
}
