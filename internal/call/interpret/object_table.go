package interpret

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/mpi"
)

// Go's collector does not see native memory, and runs at other times on each rank, while a finaliser may
// communicate. So the ranks look for dropped objects together, when they make a new one.
const (
	// They look when there are this many more objects than after the last look, or twice as many,
	leastNewObjects = 64
	// or when a rank's memory has grown by this many bytes, and by an eighth.
	leastNewBytes = 32 << 20
)

// A table is the objects of a team.
type table struct {
	entries []entry
	pinned  map[*Object]bool // to which static data may point
	made    int
	// What there was after the last look.
	survivors, bytes int
}

type entry struct {
	*life
	object weak.Pointer[Object]
}

var tables sync.Map // by *team.Team

func tableOf(t *team.Team) *table {
	found, known := tables.Load(t)
	if !known {
		objects := &table{pinned: map[*Object]bool{}, bytes: residentBytes()}
		tables.Store(t, objects)
		t.Keep("objects", 0, func() {
			tables.Delete(t)
			objects.close()
		})
		return objects
	}
	return found.(*table)
}

func (b *table) next() int {
	b.made++
	return b.made
}

func (b *table) pin(o *Object) { b.pinned[o] = true }

// register makes an object of each rank's instance. Collective.
func register(t *team.Team, library *abi.Library, typ *hpf.Derived, instance abi.Instance, owned bool) (*Object, error) {
	b := tableOf(t)
	o := &Object{life: &life{instance: instance, team: t, library: library, typ: typ, number: b.next(), owned: owned}, Origin: new(Origin)}
	b.entries = append(b.entries, entry{o.life, weak.Make(o)})
	due := []bool{len(b.entries) >= b.survivors+max(b.survivors, leastNewObjects) || residentBytes() >= b.bytes+max(b.bytes/8, leastNewBytes)}
	if err := mpi.Allreduce(t.Comm(), due, mpi.Or); err != nil || !due[0] {
		return o, err
	}
	return o, t.Share(b.sweep(t))
}

// sweep frees the objects that every rank has dropped, the newest first. Collective.
func (b *table) sweep(t *team.Team) (err error) {
	b.entries = slices.DeleteFunc(b.entries, func(e entry) bool { return e.freed })
	for o := range b.pinned {
		if o.freed {
			delete(b.pinned, o)
		}
	}
	if len(b.entries) > b.survivors+1 { // or else the program frees its own
		runtime.GC()
	}
	dropped := make([]bool, len(b.entries))
	for i, e := range b.entries {
		dropped[i] = e.object.Value() == nil
	}
	if err := mpi.Allreduce(t.Comm(), dropped, mpi.And); err != nil {
		return err
	}
	for i, e := range slices.Backward(b.entries) {
		if dropped[i] {
			err = errors.Join(err, e.destroy())
		}
	}
	b.entries = slices.DeleteFunc(b.entries, func(e entry) bool { return e.freed })
	b.survivors, b.bytes = len(b.entries), residentBytes()
	return err
}

// close frees what is left when the team ends. The other ranks may not be here, so a finaliser that communicates is not run.
func (b *table) close() {
	for _, e := range slices.Backward(b.entries) {
		if !e.freed && !e.library.FinaliserCommunicates(e.typ) {
			_ = e.destroy() // nobody is left to tell
		}
	}
}

// residentBytes returns the memory that this process holds, or 0 if the system does not say.
func residentBytes() int {
	var size, pages int
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &size, &pages)
	return pages * os.Getpagesize()
}
