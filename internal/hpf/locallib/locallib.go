// Package locallib is HPF's local library: the routines by which Fortran and C
// ask where their part of an array lies in the whole.
//
// The routines are in the executable's dynamic symbol table, where a library loaded
// later finds them: the cgo exports always, and those in C through -rdynamic.
package locallib

import (
	"embed"
	"io/fs"
	"math"
	"sync"
	"sync/atomic"

	"github.com/trine-hpc/trine/layout"
)

// Handles are large, so that an extent or an axis is not mistaken for one.
const firstHandle = 1 << 30

// An argument is what a handle stands for.
type argument struct {
	handle  int32
	rank    int
	part    layout.Part
	layout  *layout.Layout
	indices []layout.Indices
	listing listing
}

// A table holds each live argument at its handle modulo the length, a power of two.
type table []atomic.Pointer[argument]

func (t table) slot(handle int32) *atomic.Pointer[argument] { return &t[int(handle)&(len(t)-1)] }

// Readers take no lock, since kernels ask from inside threaded loops.
var registry struct {
	sync.Mutex
	table atomic.Pointer[table]
	live  int
	last  int32
}

func init() {
	t := make(table, 16)
	registry.table.Store(&t)
}

// Register returns a handle, never 0, for the part of an argument that a rank
// holds during one call. No value comes round again within 2^30 handles.
func Register(part layout.Part, rank int) int32 {
	a := &argument{rank: rank, part: part, layout: part.Layout()}
	a.indices = make([]layout.Indices, a.layout.Axes())
	for k := range a.indices {
		a.indices[k] = part.Indices(k)
	}

	registry.Lock()
	defer registry.Unlock()
	t := *registry.table.Load()
	if registry.live++; 2*registry.live > len(t) {
		t = grow(t)
	}
	for {
		registry.last = max(registry.last%math.MaxInt32+1, firstHandle)
		a.handle = registry.last
		if t.slot(a.handle).CompareAndSwap(nil, a) {
			return a.handle
		}
	}
}

// grow doubles the table, which cannot bring two handles into one slot.
func grow(old table) table {
	t := make(table, 2*len(old))
	for i := range old {
		if a := old[i].Load(); a != nil {
			t.slot(a.handle).Store(a)
		}
	}
	registry.table.Store(&t)
	return t
}

// Release ends the life of a handle. It ignores one that is not live.
func Release(handle int32) {
	registry.Lock()
	defer registry.Unlock()
	if a := find(handle); a != nil {
		registry.table.Load().slot(handle).Store(nil)
		registry.live--
		a.listing.free()
	}
}

func find(handle int32) *argument {
	if a := registry.table.Load().slot(handle).Load(); a != nil && a.handle == handle {
		return a
	}
	return nil
}

// In a directory of their own, since cgo would compile Fortran that it found here.
//
//go:embed sources
var sources embed.FS

// Sources returns trine_local.f90, which holds the module trine_local, and
// trine_local.h. Both only declare, so neither has an object to link.
func Sources() fs.FS {
	sub, err := fs.Sub(sources, "sources")
	if err != nil {
		panic(err) // only for a malformed name
	}
	return sub
}
