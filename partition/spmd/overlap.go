package spmd

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/runtime"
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
			r.fallBack(other.name + " and " + name + " share elements")
		}
	}
	r.bound = append(r.bound, binding{name, region, intent})
}

// A memoryRange is some of an array's memory.
type memoryRange struct {
	start, end uintptr
	name       string
	changes    bool
}

func memoryRangesOf[T Element](lines [][]T, name string, intent Intent) (ranges []memoryRange) {
	for _, line := range lines {
		if len(line) > 0 {
			start := uintptr(unsafe.Pointer(&line[0]))
			ranges = append(ranges, memoryRange{start, start + uintptr(len(line)*raw.Size[T]()), name, intent == InOut})
		}
	}
	return ranges
}

// sameMemory reports whether two lists have the same lines in the same order.
func sameMemory[T Element](a, b [][]T) bool {
	return slices.Equal(memoryRangesOf(a, "", In), memoryRangesOf(b, "", In))
}

// overlap names two ranges that overlap and of which one changes, or returns "".
func overlap(ranges []memoryRange) string {
	slices.SortStableFunc(ranges, func(a, b memoryRange) int { return cmp.Compare(a.start, b.start) })
	var furthest, furthestChanging memoryRange
	for _, e := range ranges {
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

// Apart returns an error if on any rank two slices of structs overlap, or a pointer occurs twice in two slices of those.
// Their fields are copied to arrays of their own, which could not show that.
//
// Collective.
func Apart[T any](t *runtime.Team, names string, x, y []T) (err error) {
	if reflect.TypeFor[T]().Kind() == reflect.Pointer {
		seen := make(map[any]bool, len(x)+len(y))
		for _, p := range slices.Concat(x, y) {
			seen[p] = true
		}
		if len(seen) < len(x)+len(y) {
			err = fmt.Errorf("a pointer occurs twice in %s, and a field that it leads to changes; give each place a struct of its own", names)
		}
	} else if raw.Overlap(x, y) {
		err = fmt.Errorf("%s share memory, and a field that changes in one is used in the other; pass a copy, or use one slice", names)
	}
	return t.Agree(err)
}
