// Package cores holds this rank's share of its host's cores.
package cores

import "sync/atomic"

var share atomic.Int64

// Share returns how many goroutines this rank may keep busy.
func Share() int { return max(int(share.Load()), 1) }

// Set changes the share.
func Set(n int) { share.Store(int64(n)) }
