package abi

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/trine-hpc/trine/internal/memory/access"
	"github.com/trine-hpc/trine/internal/native/loader"
	"github.com/trine-hpc/trine/internal/native/quarantine"
)

// A nativeMemory is what Go has taken of one image's data.
type nativeMemory struct {
	image          *loader.Image
	calls, touches atomic.Uint64 // counted from the first lease on

	mu      sync.Mutex
	watched bool                             // Go has had slices of its heap
	leases  map[leaseKey]weak.Pointer[Lease] // so that one variable has one
	pruneAt int                              // leases
	exposed []weak.Pointer[Lease]            // those that the program has views of
	targets map[leaseKey]*Link               // that Go has allocated for pointers, by their holders
}

type leaseKey struct {
	data    *Data
	address unsafe.Pointer
}

var memories sync.Map // by image

func memoryOf(image *loader.Image) *nativeMemory {
	m, _ := memories.LoadOrStore(image, &nativeMemory{image: image, leases: map[leaseKey]weak.Pointer[Lease]{}, targets: map[leaseKey]*Link{}})
	return m.(*nativeMemory)
}

// rebind has a library say what it frees, if the heap is watched or is to be from now on.
func (m *nativeMemory) rebind(l *Library, watch bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.watched = m.watched || watch; !m.watched {
		return nil
	}
	return quarantine.Rebind(append(slices.Clip(l.code.Paths()), l.code.Shims)...)
}

// freeStruct frees a C struct that Trine has allocated, and that arrays may lie over.
func (l *Library) freeStruct(address unsafe.Pointer) {
	quarantine.Free(address)
	memoryOf(l.code.Image()).afterCall()
}

// afterCall revokes the program's views of memory that native code has taken away. An
// array itself looks again only when it is next used.
func (m *nativeMemory) afterCall() {
	m.calls.Add(1)
	m.mu.Lock()
	exposed := m.exposed
	m.mu.Unlock()
	anyOver := false
	for _, p := range exposed {
		if lease := p.Value(); lease == nil || lease.Lost() != nil {
			anyOver = true
		}
	}
	if anyOver {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.exposed = slices.DeleteFunc(slices.Clone(m.exposed), func(p weak.Pointer[Lease]) bool {
			lease := p.Value()
			return lease == nil || lease.lost.Load() != nil
		})
	}
}

// A Lease is Go's claim on the memory of an array in native code. It is a dist.Lease.
type Lease struct {
	guard   access.Guard // a view that points to this keeps the lease alive
	thrown  func(error) error
	data    *Data
	base    Base
	place   Place
	moves   bool // native code can take the memory away
	watch   *quarantine.Watch
	exposed atomic.Bool
	written atomic.Bool
	seenAt  atomic.Uint64 // the count of calls when it was last found in its place
	lost    atomic.Pointer[error]

	// Team and Number are those of the last array over it.
	Team   any
	Number int
}

// Lease claims the place in which d has just been found, or the zero Place if it is absent. With
// unused, this rank has no part in the array, whatever native code does here. Thrown makes an error what a view panics with.
func (d *Data) Lease(base Base, p Place, unused bool, thrown func(error) error) (*Lease, error) {
	m, key := d.memory, leaseKey{d, p.Address}
	m.image.AfterCalls(func() { m.afterCall() })
	m.mu.Lock()
	old := m.leases[key].Value()
	m.mu.Unlock()
	if old != nil && old.Lost() == nil && old.place == p {
		return old, nil
	}
	lease := &Lease{data: d, base: base, place: p, thrown: thrown}
	lease.seenAt.Store(m.calls.Load())
	lease.moves = !unused && (base != nil || slices.ContainsFunc(d.steps, func(s step) bool { return s.IsDynamic() }))
	if p.Address == nil {
		return lease, nil
	}
	if lease.moves {
		if err := m.rebind(d.library, true); err != nil {
			return nil, err
		}
		lease.watch = quarantine.Start(p.Address)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.leases) >= m.pruneAt {
		for key, p := range m.leases {
			if p.Value() == nil {
				delete(m.leases, key)
			}
		}
		m.pruneAt = 2*len(m.leases) + 16
	}
	m.leases[key] = weak.Make(lease)
	return lease, nil
}

func (l *Lease) String() string { return l.data.String() }

// Protect makes the program's views read-only.
func (l *Lease) Protect(why error) { l.guard.Write = l.thrown(why) }

// Lost returns why the memory is no longer the variable's, if it is not.
func (l *Lease) Lost() error {
	if why := l.lost.Load(); why != nil {
		return *why
	} else if !l.moves {
		return nil
	}
	if l.watch != nil && l.watch.Freed() {
		return l.lose("been deallocated")
	}
	calls := l.data.memory.calls.Load()
	if l.seenAt.Load() == calls {
		return nil
	}
	now, err := l.data.Locate(l.base)
	switch {
	case errors.Is(err, loader.ErrReentered): // it is looked for when the routine returns
		return nil
	case now == l.place:
		l.seenAt.Store(calls)
		return nil
	case err != nil:
		return l.lose(fmt.Sprintf("gone (%v)", err))
	}
	return l.lose("been allocated again or moved")
}

func (l *Lease) lose(how string) error {
	why := fmt.Errorf("the array is over the memory of %v, which has %s since; get the array again", l.data.Datum, how)
	if l.lost.CompareAndSwap(nil, &why) {
		l.guard.Read, l.guard.Write = l.thrown(why), l.thrown(why)
	}
	return why
}

// Pin is part of dist.Lease.
func (l *Lease) Pin(change int) {
	if l.watch != nil {
		l.watch.Pin(change)
	}
}

// Guard is part of dist.Lease.
func (l *Lease) Guard() *access.Guard {
	if m := l.data.memory; !l.exposed.Swap(true) && l.moves {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.exposed = append(m.exposed, weak.Make(l))
	}
	return &l.guard
}

// Touch is part of dist.Lease.
func (l *Lease) Touch() {
	l.written.Store(true)
	l.data.Touch()
}

// Version is part of dist.Lease.
func (l *Lease) Version() uint64 {
	if l.exposed.Load() || l.written.Load() { // nothing says when an operation has done writing
		return 0
	}
	return 1 + l.data.memory.calls.Load() + l.data.memory.touches.Load()
}
