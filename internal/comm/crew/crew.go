// Package crew shares work among goroutines of one rank, while other ranks wait for its outcome.
package crew

import (
	"fmt"
	"sync"

	"github.com/trine-hpc/trine/internal/comm/fault"
)

// Run calls work for each k from 0 to n-1 at once. A panic ends the job, and so does
// runtime.Must, since no vote could reach the other ranks.
func Run(n int, work func(k int)) {
	if n == 1 {
		guarded(work, 0)
		return
	}
	var group sync.WaitGroup
	for k := range n {
		group.Go(func() { guarded(work, k) })
	}
	group.Wait()
}

// Divide is [Run] for equal stretches of [0,total), none shorter than grain unless it is the only one.
func Divide(workers, total, grain int, work func(lo, hi int)) {
	n := max(min(workers, total/grain), 1)
	Run(n, func(k int) { work(total*k/n, total*(k+1)/n) })
}

func guarded(work func(int), k int) {
	var thrown error
	func() {
		returned := false
		defer fault.Catch("a worker", &returned, &thrown)
		work(k)
		returned = true
	}()
	if thrown != nil {
		fault.Abort(1, fmt.Sprintf("a worker failed: %v", thrown))
	}
}
