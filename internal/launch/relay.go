package launch

import (
	"context"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// A relay passes on what a launcher writes to a pipe. Launchers ignore a failure to write, and
// package exec's own copying drops what a slow reader has not taken soon after the process ends.
type relay struct {
	pipe, reader *os.File
	ended        atomic.Bool // the launcher has exited
	done         chan error
}

// drainTime is how long a relay waits for more after the launcher's end, if a child of that still has the pipe.
const drainTime = time.Second

// startRelay calls failed at the first error of out, and discards all after it, so that the launcher never blocks.
func startRelay(out io.Writer, failed func(error)) (*relay, error) {
	reader, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r := &relay{pipe: pipe, reader: reader, done: make(chan error, 1)}
	go func() {
		_, err := io.Copy(out, r)
		if err != nil {
			failed(err)
			_, _ = io.Copy(io.Discard, r) // it cannot fail
		}
		r.done <- err
	}()
	return r, nil
}

func (r *relay) Read(p []byte) (int, error) {
	if r.ended.Load() {
		_ = r.reader.SetReadDeadline(time.Now().Add(drainTime)) // a pipe takes deadlines
	}
	n, err := r.reader.Read(p)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

// finish waits until all is passed on, once the launcher has ended, and returns the error of writing.
// If ctx has ended, it gives a reader that is stuck only a moment.
func (r *relay) finish(ctx context.Context) error {
	defer func() { _ = r.reader.Close() }() // it was only read
	_ = r.pipe.Close()                      // this process has written nothing
	r.ended.Store(true)
	_ = r.reader.SetReadDeadline(time.Now().Add(drainTime)) // a pipe takes deadlines
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-r.done:
		return err
	case <-time.After(drainTime):
		return context.Cause(ctx)
	}
}
