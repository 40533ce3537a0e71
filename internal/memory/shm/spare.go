package shm

import (
	goruntime "runtime"
	"runtime/metrics"
	"slices"
	"time"
	"weak"
)

// Fresh pages cost several times as much as filling them, so dead blocks serve again. Only the collector knows that no
// slice of a block is left, and at its own pace the heap doubles first. But a block has no pointers to scan, so one
// more collection, of about a millisecond, costs far less than the pages that it saves.

const (
	// collectBytes is the least that is handed out between two of those collections.
	collectBytes = 16 << 20
	// spareBytes is how much may wait in dead blocks, and as much again in retired ones.
	spareBytes = 24 << 20
	// finalizerTime bounds the wait for finalizers, which one of the program's own could hold up.
	finalizerTime = 200 * time.Millisecond
)

// A spare is a dead block that still has its pages.
type spare struct {
	*block
	first *byte // of its stretch of the heap
}

// The arena's lock guards spares.
var spares struct {
	list    []spare // oldest first
	bytes   int
	retired int    // bytes
	handed  int    // bytes, since the last collection for spares
	wanted  int    // bytes of the block that such a collection is under way for
	forced  uint64 // the collections that had been asked for, by anyone, when a block was last wanted
	alert   bool   // the next collection will call [heedProgram]
	timer   *time.Timer
}

// deaths is signalled by each finalizer.
var deaths = make(chan struct{}, 1)

// watch puts a block to use, until it dies. The arena is locked.
func (b *block) watch(first *byte) {
	spares.handed += b.bytes
	b.heap = weak.Make(first)
	goruntime.SetFinalizer(first, b.die)
}

// unwatch ends a block's use. The arena is locked.
func (b *block) unwatch() {
	if b.retired {
		spares.retired -= b.bytes
	}
	b.heap, b.retired = weak.Pointer[byte]{}, false
}

// dying reports whether the block's finalizer is about to run.
func (b *block) dying() bool { return b.heap != weak.Pointer[byte]{} && b.heap.Value() == nil }

func (b *block) die(first *byte) {
	arena.Lock()
	defer arena.Unlock()
	if _, ok := find(b.start); !ok {
		return // it was freed
	}
	// Several arrays of one size often die together, and are made anew together.
	if most := spareBytes + 4*spares.wanted; b.bytes > most || programHasCollected() {
		b.release(first)
	} else {
		b.unwatch()
		spares.list, spares.bytes = append(spares.list, spare{b, first}), spares.bytes+b.bytes
		trimSpares(most)
		if spares.timer == nil {
			spares.timer = time.AfterFunc(poolTime, dropSpares)
		}
		spares.timer.Reset(poolTime)
		awaitCollection()
	}
	select {
	case deaths <- struct{}{}:
	default:
	}
}

// programHasCollected reports whether the program has asked for a collection since a block was last wanted. It then expects its memory back.
func programHasCollected() bool {
	return spares.wanted == 0 && metric(forcedCollections) != spares.forced
}

const forcedCollections = "/gc/cycles/forced:gc-cycles"

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func awaitCollection() {
	if !spares.alert && len(spares.list) > 0 {
		spares.alert = true
		goruntime.SetFinalizer(new(*byte), heedProgram)
	}
}

func heedProgram(**byte) {
	arena.Lock()
	defer arena.Unlock()
	if spares.alert = false; programHasCollected() {
		trimSpares(0)
	}
	awaitCollection()
}

func dropSpares() {
	arena.Lock()
	defer arena.Unlock()
	trimSpares(0)
}

func trimSpares(most int) {
	for spares.bytes > most {
		s := takeSpare(0)
		s.release(s.first)
	}
}

func takeSpare(i int) spare {
	s := spares.list[i]
	spares.list, spares.bytes = slices.Delete(spares.list, i, i+1), spares.bytes-s.bytes
	return s
}

// recycled returns the pages of a dead block that can stand for a new one, or makes way for that and returns nil.
func recycled(like *block) []byte {
	arena.Lock()
	defer arena.Unlock()
	fits := func(s spare) bool {
		return like.bytes <= s.bytes && s.bytes <= like.bytes+like.bytes/8 && s.private == like.private && (s.offset >= 0) == (Enabled && !like.private)
	}
	if !slices.ContainsFunc(spares.list, fits) && collectionIsDue(spares.handed+like.bytes) {
		collectFor(like.bytes)
	}
	spares.forced = metric(forcedCollections)
	for i, s := range slices.Backward(spares.list) {
		if fits(s) {
			takeSpare(i).watch(s.first)
			return s.pages(s.first)
		}
	}
	trimSpares(spareBytes)
	return nil
}

// collectionIsDue reports whether so many bytes repay a collection, at the rate that GOGC sets for what it must scan.
func collectionIsDue(bytes int) bool {
	if bytes <= collectBytes || len(arena.blocks) == len(spares.list) {
		return false
	}
	percent := int(metric("/gc/gogc:percent"))
	return percent >= 0 && bytes > int(metric("/gc/scan/total:bytes"))/100*percent
}

// collectFor finds the dead blocks, for the sake of a new one. It unlocks the arena meanwhile.
func collectFor(bytes int) {
	spares.handed, spares.wanted = 0, bytes
	arena.Unlock()
	goruntime.GC()
	late := time.NewTimer(finalizerTime)
	defer late.Stop()
	arena.Lock()
	for waiting := true; waiting && slices.ContainsFunc(arena.blocks, (*block).dying); {
		arena.Unlock()
		select {
		case <-deaths:
		case <-late.C:
			waiting = false
		}
		arena.Lock()
	}
	for _, b := range arena.blocks {
		if b.dying() {
			b.unwatch() // so that no later collection waits for it
		}
	}
	spares.wanted = 0
}
