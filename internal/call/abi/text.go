package abi

import (
	"strings"
	"unsafe"
)

// blanks follow a Fortran string whose dummy may have a fixed length that is not known.
var blanks = strings.Repeat(" ", 1024)

// room returns the length of a string's copy with its padding.
func (p *param) room(v *Value) int {
	switch {
	case p.passing != withLength || p.dummy.C:
		return len(v.Text)
	case p.dummy.Length > 0:
		return p.length(v)
	}
	return max(len(v.Text), len(blanks))
}

// length returns a string's hidden length, which -fcheck compares with a fixed one.
func (p *param) length(v *Value) int { return max(len(v.Text), p.dummy.Length) }

// copyText puts a string at the end of its scratch, because Go's strings may be
// read-only and old code writes to inputs.
func (p *param) copyText(v *Value, own []uint64) *byte {
	n := p.room(v)
	text := unsafe.Slice((*byte)(unsafe.Pointer(&own[len(own)-n/8-1])), n+1)
	for done := copy(text, v.Text); done < n; {
		done += copy(text[done:n], blanks)
	}
	text[n] = 0
	return &text[0]
}
