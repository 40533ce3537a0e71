// Package progress shows how far a long operation has come, on standard error, if
// that is a terminal. Only rank 0 of the job draws, so each rank reports its own
// share of the work and nothing here is collective.
package progress

import (
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"

	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/mpi"
)

// Delay is how long an operation runs before its bar appears. Only tests change it.
var Delay = 500 * time.Millisecond

// drawing gives the line to one bar at a time.
var drawing atomic.Bool

// A Bar follows one operation, on one goroutine. A nil Bar shows nothing.
type Bar struct {
	label       string
	done, total int64
	start       time.Time
	shown       *progressbar.ProgressBar
}

// Start returns a bar for total units of work, or nil if nobody would see it.
func Start(label string, total int64) *Bar {
	if world := mpi.World(); total <= 0 || world != nil && world.Rank() != 0 || !launch.OnTerminal() {
		return nil
	}
	return &Bar{label: label, total: total, start: time.Now()}
}

// Add counts more units as done.
func (b *Bar) Add(units int64) {
	if b != nil {
		b.Set(b.done + units)
	}
}

// Set says how many units are done.
func (b *Bar) Set(done int64) {
	if b == nil {
		return
	}
	b.done = min(done, b.total-1) // the library cannot erase a bar that starts full
	if b.shown == nil {
		if time.Since(b.start) < Delay || !drawing.CompareAndSwap(false, true) {
			return
		}
		// The library's times would count from now, not from the start.
		b.shown = progressbar.NewOptions64(b.total, progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionSetDescription(fit(b.label)), progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionThrottle(100*time.Millisecond))
	}
	_ = b.shown.Set64(b.done) // a lost terminal must not fail the work
}

// Close erases the bar.
func (b *Bar) Close() {
	if b == nil || b.shown == nil {
		return
	}
	_ = b.shown.Clear() // as in Set
	b.shown = nil
	// A launcher forwards the two streams separately, so a result could overtake the erasure.
	time.Sleep(20 * time.Millisecond)
	drawing.Store(false)
}

// fit keeps the bar on one line, since only one can be erased.
func fit(label string) string {
	const most = 40
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, label))
	if len(runes) > most {
		return string(runes[:most-3]) + "..."
	}
	return string(runes)
}
