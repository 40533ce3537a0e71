// Package guard gives a procedure copies of its arguments that it cannot overrun
// unnoticed. A copy lies between two stretches of protected pages:
//
//	protected | cells | the copy | protected
//
// It ends where a page does, so the first access past it faults. It cannot also start
// at one, so cells with a known value fill the gap.
package guard

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/fault"
)

// An Argument describes the memory to be copied.
type Argument struct {
	Name string
	Size int // of an element, in bytes
	// Input says that it must not change.
	Input bool
	// Padding is the bytes at its end that may be read, but are no part of it.
	Padding int
	// Slack is the bytes of cells that follow the copy, for code that is known to read too far.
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

// A Breach is a misuse of an argument.
type Breach struct{ Argument, Text string }

// A Set is the copies of one call. The zero Set is empty.
type Set struct {
	copies []enclosure
	err    error
	breach *Breach
}

type enclosure struct {
	Argument
	original, copied      []byte
	cells, slack, mapping []byte
	unguard               [2]func()
}

const (
	leastCells = 256
	// The protected stretches are as long as the argument, within these limits, so that
	// an index that is one too large on any axis lands in them.
	leastGuard, mostGuard = 64 << 10, 1 << 30
	// cell makes a NaN of any real that is read from the cells.
	cell = 0xff
	// cellMark varies them, so that storing -1 is seen too.
	cellMark = 0xd3

	boundsRemedy = "compare the procedure's bounds with the extents and shadows that it is declared with"
)

func cellAt(i int) byte {
	if i%4 < 2 {
		return cellMark
	}
	return cell
}

func wholePages(n int) int { return (n + os.Getpagesize() - 1) &^ (os.Getpagesize() - 1) }

// Copy returns the address of a copy of original. After a failure, which [Set.Err] reports, it is nil.
func (s *Set) Copy(original []byte, a Argument) unsafe.Pointer {
	guard, room := wholePages(min(max(len(original), leastGuard), mostGuard)), wholePages(leastCells+len(original)+a.Slack)
	mapping, err := syscall.Mmap(-1, 0, guard+room+guard, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err == nil {
		if err = syscall.Mprotect(mapping[guard:][:room], syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
			_ = syscall.Munmap(mapping) // the first error says more
		}
	}
	if err != nil {
		s.err = fmt.Errorf("checking needs a copy of %q, of %s: %w; check a smaller problem", a.Name, human.Bytes(len(original)), err)
		return nil
	}
	start, end := guard+room-a.Slack-len(original), guard+room-a.Slack
	e := enclosure{Argument: a, original: original, copied: mapping[start:end], cells: mapping[guard:start], slack: mapping[end : guard+room], mapping: mapping}
	for i := range e.cells {
		e.cells[i] = cellAt(i)
	}
	for i := range e.slack {
		e.slack[i] = cellAt(i)
	}
	copy(e.copied, original)
	base := uintptr(unsafe.Pointer(&mapping[0]))
	e.unguard[0] = fault.Guard(base, guard, fmt.Sprintf("it wrote or read before the start of argument %q; %s", a.Name, boundsRemedy))
	e.unguard[1] = fault.Guard(base+uintptr(guard+room), guard,
		fmt.Sprintf("it wrote or read past the end of argument %q%s; %s", a.Name, a.at(len(original)+a.Slack), boundsRemedy))
	s.copies = append(s.copies, e)
	return unsafe.Pointer(&mapping[start])
}

// Err returns why a copy could not be made.
func (s *Set) Err() error { return s.err }

// Return inspects the copies, and stores all but the inputs in their originals. Call it once.
func (s *Set) Return() {
	for i := range s.copies {
		e := &s.copies[i]
		if text := e.inspect(); text != "" && s.breach == nil {
			s.breach = &Breach{e.Name, text}
		}
		if !e.Input {
			copy(e.original, e.copied)
		}
	}
}

// Breach returns the first that Return found, or nil.
func (s *Set) Breach() *Breach { return s.breach }

func (e *enclosure) inspect() string {
	for i, b := range e.cells {
		if b != cellAt(i) {
			return fmt.Sprintf("the procedure wrote before its start%s; %s", e.at(i-len(e.cells)), boundsRemedy)
		}
	}
	for i, b := range e.slack {
		if b != cellAt(i) {
			return fmt.Sprintf("the procedure wrote past its end%s; %s", e.at(len(e.original)+i), boundsRemedy)
		}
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

// Changed words the breach of an input that has changed at a byte.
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
		_ = syscall.Munmap(e.mapping) // it fails only for what was never mapped
	}
	*s = Set{}
}
