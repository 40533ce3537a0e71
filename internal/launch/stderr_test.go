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

func TestAMessageErasesTheBarBeforeIt(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	t.Setenv(terminalVariable, "1")
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = writer
	var w stderrMonitor
	for _, piece := range []string{"\rwork  4", "0%", "a warning\n", "another\n"} {
		_, err := w.Write([]byte(piece))
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	shown, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, "\rwork  40%\r\x1b[Ka warning\nanother\n", string(shown))
}

func TestOnlyBannersAreDroppedHoweverTheyArrive(t *testing.T) {
	r := string(rule)
	before, after := "trine: no\n"+r+"a table's head\n"+r+"--\n", r+"prterun was unable to launch\n"+r+"---"
	text := before + r + "prterun detected that one or more\n\n  Exit code: 1\n" + r + after
	for size := 1; size <= len(text); size++ {
		var out strings.Builder
		f := BannerFilter{Out: &out}
		for piece := range slices.Chunk([]byte(text), size) {
			_, err := f.Write(piece)
			require.NoError(t, err)
		}
		f.Flush()
		require.Equal(t, before+after, out.String())
	}
}
