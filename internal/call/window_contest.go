package call

import (
	"bytes"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/redistribute"
)

// A contest gives each element that is in several cores the value from the lowest rank that sets it.
// Otherwise a routine that sets only u(lo:hi) of u(lo:hi+1) would undo the next rank's first element.
// It touches only the strips where cores overlap.
type contest struct {
	mover  *redistribute.Mover // nil unless one is in progress
	window kernel.WindowMove
	before []byte // the strips, one after another
	mark   marker // that they hold until they are set, or nil if only a change shows that
}

func (c *contest) edit(f func(own []byte)) { hidden.Of(c.mover).EditContested(c.window, f) }

// begin follows the filling of the window.
func (c *contest) begin(m *redistribute.Mover, window kernel.WindowMove, mark marker) {
	*c = contest{mover: m, window: window, mark: mark}
	c.edit(func(own []byte) { c.before = append(c.before, own...) })
	if mark != nil {
		c.edit(mark.fill)
	}
}

// check finds a mark that the body has computed with.
func (c *contest) check() (err error) {
	if c.mark != nil {
		c.edit(func(own []byte) {
			if state, _ := c.mark.scan(own); state == someRead {
				err = errReadUnset
			}
		})
	}
	return err
}

// settle takes the other ranks' changes to the cells that this one has left alone. Collective.
func (c *contest) settle() error {
	defer c.end()
	rest, size := c.before, c.window.Size
	unset := make([]byte, size)
	if c.mark != nil {
		c.mark.fill(unset)
	}
	return hidden.Of(c.mover).MergeWindows(c.window, func(own, others []byte) {
		before := rest[:len(own)]
		if rest = rest[len(own):]; bytes.Equal(own, others) {
			return
		}
		for i := 0; i < len(own); i += size {
			cell, other, old := own[i:i+size], others[i:i+size], before[i:i+size]
			if c.mark == nil {
				unset = old
			}
			if bytes.Equal(cell, unset) && !bytes.Equal(other, old) {
				copy(cell, other)
			}
		}
	})
}

// end gives the cells that no rank has set their values back.
func (c *contest) end() {
	if rest := c.before; c.mark != nil {
		c.edit(func(own []byte) {
			c.mark.storeSet(rest, own)
			rest = rest[copy(own, rest):]
		})
	}
	*c = contest{}
}
