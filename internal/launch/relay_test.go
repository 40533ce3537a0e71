package launch

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A slowWriter takes longer over its first write than drainTime.
type slowWriter struct {
	text    strings.Builder
	started chan struct{}
}

func (w *slowWriter) Write(p []byte) (int, error) {
	if w.text.Len() == 0 {
		close(w.started)
		time.Sleep(drainTime + 100*time.Millisecond)
	}
	return w.text.Write(p)
}

func TestARelayWaitsForASlowReader(t *testing.T) {
	out := &slowWriter{started: make(chan struct{})}
	r, err := startRelay(out, func(err error) { t.Error(err) })
	require.NoError(t, err)
	for _, text := range []string{"first ", "second"} {
		_, err = r.pipe.WriteString(text)
		require.NoError(t, err)
		<-out.started
	}
	require.NoError(t, r.finish(t.Context()))
	require.Equal(t, "first second", out.text.String())
}
