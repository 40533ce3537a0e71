// Package stack gives native code large stacks of a known size, whatever ulimit -s says.
//
// A call from Go switches to a [Stack], and a call back into Go leaves it until that returns.
// Linking the package also enlarges the stacks of all threads that the program starts.
package stack

/*
#cgo CFLAGS: -fno-stack-clash-protection -fno-stack-check
#cgo LDFLAGS: -ldl -Wl,--wrap=crosscall2
#include "stack.h"
*/
import "C"

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/procmaps"
)

// Stacks are placed far apart, where nothing else is mapped. A frame that was compiled without
// probes may jump any guard, and then meets only unmapped addresses, which no limit counts.
const (
	firstAddress = 4 << 40
	spacing      = 1 << 40
)

// A Stack serves one call at a time. Like a thread's, it takes memory only where it has been used.
type Stack struct{ c *C.trine_stack }

// Pointer returns the stack as trine_stack_run takes it.
func (s *Stack) Pointer() unsafe.Pointer { return unsafe.Pointer(s.c) }

var pool struct {
	spare atomic.Pointer[Stack] // serves calls that do not overlap, without the lock

	sync.Mutex
	all, idle  []*Stack
	executable bool
}

// Take returns a stack that is not in use, until [Stack.Return].
func Take() (*Stack, error) {
	if s := pool.spare.Swap(nil); s != nil {
		return s, nil
	}
	pool.Lock()
	defer pool.Unlock()
	if last := len(pool.idle) - 1; last >= 0 {
		s := pool.idle[last]
		pool.idle = pool.idle[:last]
		return s, nil
	}
	size, err := sizes()
	if err != nil {
		return nil, err
	}
	c, err := C.trine_stack_new(C.size_t(firstAddress+len(pool.all)*spacing), C.size_t(size.call), C.size_t(guardOf(size.call)))
	if c == nil {
		return nil, fmt.Errorf("cannot map a stack of %s for native code: %w; lower TRINE_STACK, or raise ulimit -v", human.Bytes(size.call), err)
	}
	s := &Stack{c}
	if pool.executable {
		if err := s.allowCode(); err != nil {
			return nil, err
		}
	}
	pool.all = append(pool.all, s)
	return s, nil
}

// Return ends the use of a stack, even by a call that a panic has abandoned.
func (s *Stack) Return() {
	if !pool.spare.CompareAndSwap(nil, s) {
		pool.Lock()
		defer pool.Unlock()
		pool.idle = append(pool.idle, s)
	}
}

func (s *Stack) allowCode() error {
	if failed, err := C.trine_stack_allow_code(s.c); failed != 0 {
		return fmt.Errorf("it needs an executable stack, which the system refuses: %w; pass no internal procedure as an argument", err)
	}
	return nil
}

// Load runs load, which loads a library, and makes the stacks executable if the library needs that. A library may start threads as it loads.
func Load(load func() error) error {
	size, err := sizes()
	if err != nil {
		return err
	}
	C.trine_stack_size_threads(C.size_t(size.thread), C.size_t(guardOf(size.thread)))
	if err := load(); err != nil {
		return err
	}
	// An internal procedure that is passed as an argument has code on the stack. For a
	// library that does so, the dynamic loader makes the stacks that it knows executable.
	pool.Lock()
	defer pool.Unlock()
	if pool.executable || !procmaps.Has(`^\S+ rwxp .*\[stack\]$`) {
		return nil
	}
	for _, s := range pool.all {
		if err := s.allowCode(); err != nil {
			return err
		}
	}
	pool.executable = true
	return nil
}
