package fault

// #include "fault.h"
import "C"

import (
	"slices"
	"sync"
)

type guard struct {
	start, bytes uintptr
	what         string
}

var guards struct {
	sync.Mutex
	list []*guard
}

// Guard has a fault at the given addresses, in native code or in Go, end the job with
// the text what, such as `it wrote or read past the end of argument "u"`. The caller
// protects the pages. Not collective.
func Guard(start uintptr, bytes int, what string) (remove func()) {
	installHandlers()
	g := &guard{start, uintptr(bytes), what}
	guards.Lock()
	defer guards.Unlock()
	guards.list = append(guards.list, g)
	C.trine_guarded = 1
	return func() {
		guards.Lock()
		defer guards.Unlock()
		guards.list = slices.DeleteFunc(guards.list, func(other *guard) bool { return other == g })
		if len(guards.list) == 0 {
			C.trine_guarded = 0
		}
	}
}

// guarded returns the text of the newest guard on an address, or "".
func guarded(address uintptr) string {
	guards.Lock()
	defer guards.Unlock()
	for _, g := range slices.Backward(guards.list) {
		if address-g.start < g.bytes {
			return g.what
		}
	}
	return ""
}
