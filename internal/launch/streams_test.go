package launch

import (
	"io"
	"os"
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

func TestAMessageErasesTheBarBeforeIt(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	t.Setenv(terminalVariable, "1")
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = writer
	var w witness
	for _, piece := range []string{"\rwork  4", "0%", "a warning\n", "another\n"} {
		_, err := w.Write([]byte(piece))
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	shown, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, "\rwork  40%\r\x1b[Ka warning\nanother\n", string(shown))
}
