package team

import "errors"

// ErrRetired refuses an operation on a team that a resize has replaced.
var ErrRetired = errors.New("the job has been resized, and this is its old team; " +
	"return once elastic.Resize succeeds, and use only the team and state of the next call")

// MakeOutermost treats t as the outermost team of its ranks, although they are in others too:
// it shares the cores among its ranks alone, has its own watchdog group, and waits
// for them when it closes. Collective.
func (t *Team) MakeOutermost() error {
	t.outermost = true
	return errors.Join(shareCores(t.comm), t.Watch())
}

// Retire ends the use of t and its arrays. It can still [Team.Finish] and [Team.Close].
func (t *Team) Retire() { t.retired.Store(true) }

// Retired reports whether Retire has run.
func (t *Team) Retired() bool { return t != nil && t.retired.Load() }

// Open returns the number of teams that this rank is in.
func Open() int { return int(open.Load()) }
