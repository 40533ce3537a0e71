package fault

import (
	"fmt"
	"sync"
)

// RunWorkers calls work for each k from 0 to n-1, on n goroutines of this rank. A panic ends
// the job, and so does runtime.Must, since no vote could reach the other ranks.
func RunWorkers(n int, work func(k int)) {
	if n == 1 {
		runWorker(work, 0)
		return
	}
	var group sync.WaitGroup
	for k := range n {
		group.Go(func() { runWorker(work, k) })
	}
	group.Wait()
}

// DivideWork is [RunWorkers] for equal parts of [0,total), none shorter than grain unless it is the only one.
func DivideWork(workers, total, grain int, work func(lo, hi int)) {
	n := max(min(workers, total/grain), 1)
	RunWorkers(n, func(k int) { work(total*k/n, total*(k+1)/n) })
}

func runWorker(work func(int), k int) {
	err := Protect("a worker", func() error {
		work(k)
		return nil
	})
	if err != nil {
		Abort(1, fmt.Sprintf("a worker failed: %v", err))
	}
}
