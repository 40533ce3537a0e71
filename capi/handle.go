package main

// #include "private.h"
import "C"

import (
	"math"
	"sync"
)

// A table holds the objects of one kind.
type table[T any] struct {
	kind    string
	objects map[C.int]T
}

var (
	teams   = table[*hostTeam]{"team", map[C.int]*hostTeam{}}
	layouts = table[*teamLayout]{"layout", map[C.int]*teamLayout{}}
	arrays  = table[array]{"array", map[C.int]array{}}
)

// firstHandle keeps handles apart from the small integers that get passed by mistake.
const firstHandle = 1 << 24

// All kinds share one counter, so a stale or misplaced handle finds nothing.
var handles = struct {
	sync.Mutex
	last C.int
}{last: firstHandle}

func (t table[T]) add(object T) C.int {
	handles.Lock()
	defer handles.Unlock()
	for {
		handles.last = max(handles.last%math.MaxInt32+1, firstHandle)
		if _, taken := t.objects[handles.last]; !taken {
			t.objects[handles.last] = object
			return handles.last
		}
	}
}

func (t table[T]) find(handle C.int, role string) T {
	handles.Lock()
	defer handles.Unlock()
	object, found := t.objects[handle]
	if !found {
		refuse(badHandle, "%s is no live %s handle: it has been freed, was never made, or is of another kind", role, t.kind)
	}
	return object
}

// remove frees a handle, which may be 0.
func (t table[T]) remove(handle *C.int) {
	needPointer(handle, "the handle")
	if *handle != 0 {
		t.find(*handle, "the argument")
		handles.Lock()
		defer handles.Unlock()
		delete(t.objects, *handle)
		*handle = 0
	}
}
