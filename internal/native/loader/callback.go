package loader

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/ffi"
)

// callbacks lets an image's callbacks run one at a time.
type callbacks struct {
	// turn has the thread that is in a callback, or 0, in its low half, and above that a flag for a
	// waiting thread and a count of callbacks. In one word, a turn costs no more than a mutex.
	turn     atomic.Uint64
	queue    sync.Mutex    // held by the thread that is next
	free     chan struct{} // wakes it
	panicked atomic.Pointer[panicked]
}

const (
	awaited = 1 << 32
	oneTurn = 2 * awaited
)

// A panicked is a callback's panic, which is held until the routine returns.
type panicked struct{ value any }

// NewCallback returns code for the image to call, which runs handler. An image's callbacks run one at a time.
func (m *Image) NewCallback(params []ffi.Type, result ffi.Type, handler func(ffi.Addresses)) (ffi.Function, error) {
	c := &m.callbacks
	return ffi.NewCallback(m.handle, params, result, func(args ffi.Addresses, thread uint32, alone bool) {
		before := c.turn.Load()
		if uint32(before) == thread { // by way of another library, so this thread has the turn
			handler(args)
			return
		}
		if uint32(before) != 0 || !c.turn.CompareAndSwap(before, before|uint64(thread)) {
			before = c.await(thread)
		}
		defer func() {
			if !alone {
				if p := recover(); p != nil {
					c.panicked.Store(&panicked{p})
				}
			}
			if c.turn.Swap(before+oneTurn)&awaited != 0 {
				c.free <- struct{}{}
			}
		}()
		if c.panicked.Load() == nil {
			handler(args)
		} else if alone {
			c.repanic()
		}
	})
}

// await takes the turn when it is free, and returns its value from before that.
func (c *callbacks) await(thread uint32) uint64 {
	c.queue.Lock()
	defer c.queue.Unlock()
	if c.free == nil {
		c.free = make(chan struct{}, 1)
	}
	for {
		now := c.turn.Load()
		if uint32(now) == 0 && c.turn.CompareAndSwap(now, now|uint64(thread)) {
			return now
		} else if uint32(now) != 0 && c.turn.CompareAndSwap(now, now|awaited) {
			<-c.free
		}
	}
}

func (c *callbacks) repanic() {
	if c.panicked.Load() != nil {
		panic(c.panicked.Swap(nil).value)
	}
}

// Patience is how long a call waits for one callback of its library to return.
var Patience = 10 * time.Second

// ErrReentered is the failure of Lock during a callback.
var ErrReentered = errors.New("it was called while a callback of its own library was running, and calls into one library take turns; " +
	"call it before or after, or move it to another library")

// outlast waits for the end of the callback that is running, if one is. That may be
// waiting for this goroutine, which only a timeout can detect.
func (c *callbacks) outlast() error {
	running, deadline := c.turn.Load()&^awaited, time.Now().Add(Patience)
	for uint32(running) != 0 && c.turn.Load()&^awaited == running {
		if uint32(running) == ffi.Thread() || time.Now().After(deadline) {
			return ErrReentered
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// Address returns that of a loaded routine, for another to call.
func (r *Routine) Address() ffi.Function { return r.function }

// DataBeside returns the address of a variable of the generated code that a loaded routine is part of.
func (r *Routine) DataBeside(symbol string) unsafe.Pointer {
	if r.library.Shims != "" {
		return r.library.shims.Symbol(symbol)
	}
	return r.image.Data(symbol)
}
