package kernel

import (
	"sync"

	"github.com/trine-hpc/trine/internal/base/cores"
)

const (
	// A few cores take all the memory bandwidth that there is.
	maxWorkers = 8
	// workerBytes is the least that repays waking a thread.
	workerBytes = 1 << 20
)

// Spread shares a job of so many bytes among this rank's cores: it calls work for each k
// from 0 to n-1, with a Copier that stays on its own goroutine.
func (c *Copier) Spread(bytes int, work func(c *Copier, k, n int)) {
	n := c.workersFor(bytes)
	if n == 1 {
		work(c, 0, 1)
		return
	}
	for len(c.workers) < n {
		c.workers = append(c.workers, &Copier{Portable: c.Portable, Recalls: c.Recalls, alone: true})
	}
	var group sync.WaitGroup
	for k := 1; k < n; k++ {
		group.Go(func() { work(c.workers[k], k, n) })
	}
	work(c.workers[0], 0, n)
	group.Wait()
}

func (c *Copier) workersFor(bytes int) int {
	if c.alone {
		return 1
	}
	return max(min(cores.Share(), maxWorkers, bytes/workerBytes), 1)
}

// Copy carries out the transfers, on elements of the given size, and may
// reorder the slice. With stream it writes past the cache where it can.
func (c *Copier) Copy(size int, stream bool, transfers []Transfer) {
	bytes := 0
	for i := range transfers {
		bytes += transfers[i].Size() * size
	}
	if c.Recalls && bytes <= recallBytes && !stream && !c.Cold {
		c.copySmall(size, transfers)
		return
	}
	if c.workersFor(bytes) == 1 {
		if len(transfers) == 1 && !stream && transfers[0].copyWhole(size) {
			return
		}
		c.copy(size, stream, transfers)
		return
	}
	shared := append([]Transfer(nil), transfers...) // so that a caller's slice need not escape
	c.Spread(bytes, func(c *Copier, k, n int) {
		var mine []Transfer
		for _, t := range shared {
			if t.narrow(k, n) {
				mine = append(mine, t)
			}
		}
		c.copy(size, stream, mine)
	})
}

// narrow leaves the k-th of n shares of t, and reports whether that has anything. It cuts the
// target's slowest axis that is long enough, so that workers keep to their own lines.
func (t *Transfer) narrow(k, n int) bool {
	order := t.order(&t.Dst)
	w := &t.Windows[order[0]]
	for _, axis := range order[1:t.Axes] {
		if t.Windows[axis].count() >= 4*n {
			w = &t.Windows[axis]
		}
	}
	w.Lo, w.Hi = w.Lo+w.count()*k/n, w.Lo+w.count()*(k+1)/n
	return w.Lo < w.Hi
}
