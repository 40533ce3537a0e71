package shm

import (
	"slices"
	"sync"
	"time"
	"unsafe"
)

const (
	// poolSlack is how much idle memory may stay beside a new block.
	poolSlack  = 256 << 20
	poolBlocks = 32
)

// poolTime is how long the pool, or the spares, may go unused before they are freed.
var poolTime = 5 * time.Second

// pool keeps temporaries, oldest first, because fresh pages cost several times
// as much as copying into them.
var pool struct {
	sync.Mutex
	idle  [][]byte
	bytes int
	timer *time.Timer
}

// Borrow is [Alloc] for memory that will soon go to [Return]. Its values are
// zero only if fresh is true.
func Borrow(bytes int) (memory []byte, fresh bool, err error) { return borrow(bytes, true) }

// BorrowPrivate is [Borrow] for memory that is worked on much and moved little. It is
// not shared, and so has huge pages on older kernels too.
func BorrowPrivate(bytes int) (memory []byte, fresh bool, err error) { return borrow(bytes, false) }

func borrow(bytes int, shared bool) (memory []byte, fresh bool, err error) {
	if memory = reuse(bytes, shared); memory != nil {
		return memory, false, nil
	}
	return alloc(bytes, shared)
}

func reuse(bytes int, shared bool) []byte {
	pool.Lock()
	defer pool.Unlock()
	for i, idle := range slices.Backward(pool.idle) {
		if bytes > len(idle) || len(idle) > bytes+bytes/4 {
			continue
		}
		if b := blockAt(unsafe.Pointer(&idle[0])); b != nil && b.private != shared {
			return take(i)[:bytes]
		}
	}
	return nil
}

// Return gives borrowed memory back.
func Return(memory []byte) {
	if cap(memory) < max(MinBytes, 1) {
		return
	}
	pool.Lock()
	defer pool.Unlock()
	if len(pool.idle) == poolBlocks {
		Free(take(0))
	}
	pool.idle = append(pool.idle, memory[:cap(memory)])
	pool.bytes += cap(memory)
	if pool.timer == nil {
		pool.timer = time.AfterFunc(poolTime, drain)
	}
	pool.timer.Reset(poolTime)
}

func drain() {
	pool.Lock()
	defer pool.Unlock()
	for len(pool.idle) > 0 {
		Free(take(0))
	}
}

// makeRoom frees idle blocks to make up for a new one.
func makeRoom(bytes int) {
	pool.Lock()
	defer pool.Unlock()
	for keep := max(pool.bytes-bytes, poolSlack); pool.bytes > keep; {
		Free(take(0))
	}
}

func take(i int) []byte {
	memory := pool.idle[i]
	pool.idle = slices.Delete(pool.idle, i, i+1)
	pool.bytes -= len(memory)
	return memory
}
