package launch

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync/atomic"
)

// A witness passes standard error on, and notes whether anything was said.
type witness struct{ spoke atomic.Bool }

func (w *witness) Write(p []byte) (int, error) {
	// Open MPI's log lines survive --quiet, but explain nothing.
	if len(bytes.TrimSpace(p)) > 0 && !bytes.Contains(p, []byte("_ERROR_LOG: ")) {
		w.spoke.Store(true)
	}
	return os.Stderr.Write(p)
}

// MPICH's launcher reports a dead rank on standard output, starting so.
var obituary = []byte("\n" + strings.Repeat("=", 83) + "\n=   BAD TERMINATION")

// A diverter passes standard output on, but for that report.
type diverter struct {
	to       io.Writer
	diverted bool
}

func (d *diverter) Write(p []byte) (int, error) {
	cut := 0
	if !d.diverted {
		if cut = bytes.Index(p, obituary); cut < 0 {
			return os.Stdout.Write(p)
		}
		d.diverted = true
		if n, err := os.Stdout.Write(p[:cut]); err != nil {
			return n, err
		}
	}
	n, err := d.to.Write(p[cut:])
	return cut + n, err
}
