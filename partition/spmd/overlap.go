package spmd

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
)

// A binding is the elements of a distributed argument.
type binding struct {
	name   string
	region dist.Region
	intent Intent
}

func (r *Rank) bind(name string, region dist.Region, intent Intent) {
	for _, other := range r.bound {
		if (intent == InOut || other.intent == InOut) && region.Overlaps(other.region) {
			r.obstruct(other.name + " and " + name + " share elements")
		}
	}
	r.bound = append(r.bound, binding{name, region, intent})
}

// An extent is a stretch of an array's memory.
type extent struct {
	start, end uintptr
	name       string
	changes    bool
}

func extentsOf[T Element](lines [][]T, name string, changes bool) (extents []extent) {
	for _, line := range lines {
		if len(line) > 0 {
			start := uintptr(unsafe.Pointer(&line[0]))
			extents = append(extents, extent{start, start + uintptr(len(line)*raw.Size[T]()), name, changes})
		}
	}
	return extents
}

// overlap names two extents that overlap and of which one changes, or returns "".
func overlap(extents []extent) string {
	slices.SortStableFunc(extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	var furthest, furthestChanging extent
	for _, e := range extents {
		other := furthestChanging
		if e.changes {
			other = furthest
		}
		switch {
		case e.start >= other.end:
		case e.name == other.name:
			return "rows of " + e.name + " share memory"
		default:
			return other.name + " and " + e.name + " share memory"
		}
		if e.end > furthest.end {
			furthest = e
		}
		if e.changes && e.end > furthestChanging.end {
			furthestChanging = e
		}
	}
	return ""
}
