package callsite

import (
	goruntime "runtime"
	"sync"
)

// A Site is the return address of a call in a user's program, or 0 for none. Finding it costs
// a short walk of the stack, and allocates only for an address that is new.
type Site uintptr

// sources holds what each address seen so far stands for.
var sources = struct {
	sync.Mutex
	of map[uintptr]Place
}{of: map[uintptr]Place{}}

// Caller returns the innermost call in the user's program on this goroutine's stack.
func Caller() Site {
	const most = 128 // frames
	// The walk is most of the cost, and the program is seldom far away.
	var buffer [8]uintptr
	sources.Lock()
	defer sources.Unlock()
	for skip := 2; skip < most; skip += len(buffer) {
		n := goruntime.Callers(skip, buffer[:])
		for _, address := range buffer[:n] {
			p, known := sources.of[address]
			if !known {
				p, _ = of([]uintptr{address})
				sources.of[address] = p
			}
			if p.fromFront {
				return 0
			} else if p.File != "" {
				return Site(address)
			}
		}
		if n < len(buffer) {
			break
		}
	}
	return 0
}

// Source returns the site as "main.go:12", or "".
func (s Site) Source() string {
	sources.Lock()
	defer sources.Unlock()
	return sources.of[uintptr(s)].Source()
}
