package locallib

// The Go side of convert.c.

/*
#cgo CFLAGS: -O2
#cgo LDFLAGS: -rdynamic
#include <stdlib.h>
#include "convert.h"
*/
import "C"

import (
	"math"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/layout"
)

// maxListed bounds the time and memory that a single conversion can cost.
const maxListed = 1 << 22

// A listing is an argument's indices in C's memory, made when first needed.
type listing struct {
	once    sync.Once
	indices *C.trine_indices
}

func (l *listing) free() {
	l.once.Do(func() {})
	if l.indices != nil {
		C.trine_free_indices(l.indices)
	}
}

// listAxis gives an extent of 0, which sends every index to Go, to an axis that it
// cannot list.
func listAxis(x layout.Indices) C.trine_axis_indices {
	lo, hi, contiguous := x.Bounds()
	if hi > math.MaxInt32 || !contiguous && x.Len() > maxListed {
		return C.trine_axis_indices{}
	}
	axis := C.trine_axis_indices{extent: C.int(x.Len()), first: C.int(lo + 1)}
	if !contiguous {
		axis.table = (*C.int)(C.malloc(C.size_t(x.Len()) * C.sizeof_int))
		table := unsafe.Slice(axis.table, x.Len())
		for local, global := range x.All() {
			table[local] = C.int(global + 1)
		}
	}
	return axis
}

//export trine_list_indices
func trine_list_indices(array int32) *C.trine_indices {
	q := ask("local_to_global", array)
	q.listing.once.Do(func() {
		listed := (*C.trine_indices)(C.malloc(C.sizeof_trine_indices))
		clear(unsafe.Slice((*byte)(unsafe.Pointer(listed)), C.sizeof_trine_indices)) // the write barrier reads old pointers
		listed.axes = C.int(len(q.indices))
		for k, x := range q.indices {
			listed.axis[k] = listAxis(x)
		}
		q.listing.indices = listed
	})
	return q.listing.indices
}

//export trine_convert
func trine_convert(array int32, local, global *int32) {
	ask("local_to_global", array).localToGlobal(assumed(local), assumed(global))
}

//export trine_convert_shaped
func trine_convert_shaped(array int32, local, global *C.trine_descriptor) {
	ask("local_to_global", array).localToGlobal(shaped(local), shaped(global))
}
