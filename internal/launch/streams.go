package launch

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
)

// A witness passes standard error on, and notes whether anything was said.
type witness struct {
	spoke atomic.Bool
	bar   atomic.Bool // the last line began with a return, as a progress bar does, and has not ended

	timedOut func() // unless nil, is called for the watchdog's report
	recent   []byte // enough to find that across two writes
}

func (w *witness) Write(p []byte) (int, error) {
	// A bar's own updates begin with a return and never end the line.
	if !bytes.HasPrefix(p, []byte("\r")) && bytes.Contains(p, []byte("\n")) {
		w.eraseBar()
	}
	said := p
	if last := bytes.LastIndexAny(p, "\r\n"); last >= 0 {
		w.bar.Store(p[last] == '\r')
	}
	if w.bar.Load() {
		said = p[:bytes.LastIndexByte(p, '\n')+1]
	}
	// Open MPI's log lines survive --quiet, but explain nothing.
	if len(bytes.TrimSpace(said)) > 0 && !bytes.Contains(said, []byte("_ERROR_LOG: ")) {
		w.spoke.Store(true)
	}
	if w.timedOut != nil {
		if w.recent = append(w.recent, p...); bytes.Contains(w.recent, []byte(heartbeat.Outlasted)) {
			w.timedOut()
		}
		w.recent = append(w.recent[:0], w.recent[max(len(w.recent)-len(heartbeat.Outlasted)+1, 0):]...)
	}
	return os.Stderr.Write(p)
}

// eraseBar clears a progress bar from the line, for a message or at the end of a job.
func (w *witness) eraseBar() {
	if w.bar.Swap(false) && OnTerminal() {
		_, _ = os.Stderr.WriteString("\r\x1b[K") // there is nowhere to report a failure
	}
}

// A mourner passes the launcher's report of a dead rank to a witness.
type mourner struct{ *witness }

func (m mourner) Write(p []byte) (int, error) {
	m.eraseBar()
	return m.witness.Write(p)
}

// MPICH's launcher reports a dead rank on standard output, starting so, after a newline.
var obituary = []byte(strings.Repeat("=", 83) + "\n=   BAD TERMINATION")

// A diverter passes output on, but sends that report and all after it elsewhere.
// The report comes in pieces, so lines that may begin it are held back.
type diverter struct {
	out, reports      io.Writer
	held              []byte
	midLine, diverted bool
}

func (d *diverter) Write(p []byte) (int, error) {
	if d.diverted {
		return d.reports.Write(p)
	}
	text, cut := append(d.held, p...), 0
	for line := range bytes.Lines(text) {
		rest := bytes.TrimPrefix(text[cut:], []byte("\n"))
		if n := min(len(rest), len(obituary)); !d.midLine && bytes.Equal(rest[:n], obituary[:n]) {
			d.diverted = n == len(obituary)
			break
		}
		cut, d.midLine = cut+len(line), !bytes.HasSuffix(line, []byte("\n"))
	}
	_, err := d.out.Write(text[:cut])
	if d.held = append(text[:0], text[cut:]...); d.diverted && err == nil {
		_, err = d.reports.Write(d.held)
		d.held = nil
	}
	return len(p), err
}

func (d *diverter) flush() error {
	if len(d.held) == 0 {
		return nil
	}
	_, err := d.out.Write(d.held)
	return err
}
