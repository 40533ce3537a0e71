package launch

import (
	"io"
	"os"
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
