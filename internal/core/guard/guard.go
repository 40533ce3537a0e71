// Package guard gives a procedure copies of its arguments that it cannot overrun
// unnoticed. A copy lies between two stretches of protected pages:
//
//	protected | canary | the copy | protected
//
// It ends where a page does, so the first access past it faults. It cannot also start
// at one, so canary bytes, of a known value, fill the gap.
package guard

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/memory/shm"
)

// An Argument describes the memory to be copied.
type Argument struct {
	Name string
	Size int // of an element, in bytes
	// Input says that it must not change.
	Input bool
	// Padding is the bytes at its end that may be read, but are no part of it.
	Padding int
	// Slack is the canary bytes that follow the copy, for code that is known to read too far.
	Slack int
	// Element names the element at a position in memory, even one outside the argument.
	// It is nil for a scalar.
	Element func(position int) string
}

// at names the element that holds a byte.
func (a *Argument) at(offset int) string {
	if a.Element == nil {
		return ""
	}
	if offset < 0 {
		offset -= a.Size - 1
	}
	return " at " + a.Element(offset/a.Size)
}

// A Violation is a misuse of an argument.
type Violation struct{ Argument, Text string }

// A Set is the copies of one call. The zero Set is empty.
type Set struct {
	copies    []guardedCopy
	violation *Violation
}

type guardedCopy struct {
	Argument
	original, copied       []byte
	canary, slack, mapping []byte
	unguard                [2]func()
}

const (
	leastCanary = 256
	// The protected stretches are as long as the argument, within these limits, so that
	// an index that is one too large on any axis lands in them.
	leastGuard, mostGuard = 64 << 10, 1 << 30
	// canaryNaN makes a NaN of any real that is read from the canary bytes.
	canaryNaN = 0xff
	// canaryOdd varies them, so that storing -1 is seen too.
	canaryOdd = 0xd3

	boundsRemedy = "compare the procedure's bounds with the extents and shadows that it is declared with"
)

func canaries(n int) []byte {
	return bytes.Repeat([]byte{canaryOdd, canaryOdd, canaryNaN, canaryNaN}, n/4+1)[:n]
}

func wholePages(n int) int { return (n + os.Getpagesize() - 1) &^ (os.Getpagesize() - 1) }

// Copy returns the address of a copy of original.
func (s *Set) Copy(original []byte, a Argument) (unsafe.Pointer, error) {
	guard, room := wholePages(min(max(len(original), leastGuard), mostGuard)), wholePages(leastCanary+len(original)+a.Slack)
	mapping, err := syscall.Mmap(-1, 0, guard+room+guard, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err == nil {
		if err = syscall.Mprotect(mapping[guard:][:room], syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
			_ = syscall.Munmap(mapping) // the first error says more
		}
	}
	if err != nil {
		return nil, fmt.Errorf("checking needs a copy of %q, of %s: %w; check a smaller problem", a.Name, human.Bytes(len(original)), err)
	}
	start, end := guard+room-a.Slack-len(original), guard+room-a.Slack
	e := guardedCopy{Argument: a, original: original, copied: mapping[start:end], canary: mapping[guard:start], slack: mapping[end : guard+room], mapping: mapping}
	copy(e.canary, canaries(len(e.canary)))
	copy(e.slack, canaries(len(e.slack)))
	copy(e.copied, original)
	base := uintptr(unsafe.Pointer(&mapping[0]))
	e.unguard[0] = fault.Guard(base, guard, fmt.Sprintf("it wrote or read before the start of argument %q; %s", a.Name, boundsRemedy))
	e.unguard[1] = fault.Guard(base+uintptr(guard+room), guard,
		fmt.Sprintf("it wrote or read past the end of argument %q%s; %s", a.Name, a.at(len(original)+a.Slack), boundsRemedy))
	s.copies = append(s.copies, e)
	return unsafe.Pointer(&mapping[start]), nil
}

// CopyBack inspects the copies, and stores all but the inputs in their originals. Call it once.
func (s *Set) CopyBack() {
	for i := range s.copies {
		e := &s.copies[i]
		if text := e.inspect(); text != "" && s.violation == nil {
			s.violation = &Violation{e.Name, text}
		}
		if !e.Input {
			copy(e.original, e.copied)
		}
	}
}

// Violation returns the first that CopyBack found, or nil.
func (s *Set) Violation() *Violation { return s.violation }

func (e *guardedCopy) inspect() string {
	if i := Difference(e.canary, canaries(len(e.canary))); i >= 0 {
		return fmt.Sprintf("the procedure wrote before its start%s; %s", e.at(i-len(e.canary)), boundsRemedy)
	}
	if i := Difference(e.slack, canaries(len(e.slack))); i >= 0 {
		return fmt.Sprintf("the procedure wrote past its end%s; %s", e.at(len(e.original)+i), boundsRemedy)
	}
	end := len(e.original) - e.Padding
	if i := Difference(e.original[end:], e.copied[end:]); i >= 0 {
		return fmt.Sprintf("the procedure wrote past its end%s; %s", e.at(end+i), boundsRemedy)
	}
	if !e.Input {
		return ""
	}
	if i := Difference(e.original, e.copied); i >= 0 {
		return e.Changed(i)
	}
	return ""
}

// Changed describes an input that has changed at a byte.
func (a *Argument) Changed(offset int) string {
	return fmt.Sprintf("it is an input, but the procedure changed it%s; declare it INOUT, or let the procedure work on a copy", a.at(offset))
}

// Difference returns the first offset at which two slices of one length differ, or -1.
func Difference(a, b []byte) int {
	if bytes.Equal(a, b) {
		return -1
	}
	i := 0
	for a[i] == b[i] {
		i++
	}
	return i
}

// Free unmaps the copies, and empties the set. No message may still be on its way from them.
func (s *Set) Free() {
	for _, e := range s.copies {
		e.unguard[0]()
		e.unguard[1]()
		shm.Forget(e.mapping)
		_ = syscall.Munmap(e.mapping) // it fails only for what was never mapped
	}
	*s = Set{}
}
