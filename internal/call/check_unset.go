package call

import (
	"bytes"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/guard"
)

// A mark is what an output holds until the procedure sets it.
type mark struct {
	pattern []byte // repeats every 8 bytes
	unit    int    // the bytes that are set together: an element, or half a complex one
	run     int    // the units in a row that must still hold it, for chance to be ruled out
}

// unsetNumber is a quiet NaN as one REAL(8) and as two REAL(4)s, with a payload that no
// operation makes. Arithmetic passes it on, so a sum that starts from it is caught too.
var unsetNumber = []byte{0x5b, 0x5a, 0xfd, 0x7f, 0x69, 0x3c, 0xfc, 0x7f}

// markFor returns the mark for n elements.
func markFor[T Value](n int) mark {
	m := mark{unsetNumber, raw.Size[T](), 1}
	switch any(*new(T)).(type) {
	case bool:
		m.pattern = bytes.Repeat([]byte{guard.UnsetLogical}, 8)
	case complex64, complex128:
		m.unit /= 2
	case uint8: // any byte is a fair result
		m.run = 8
	case int32: // and so is any word, among enough random ones
		if n > 1<<16 {
			m.run = 2
		}
	}
	return m
}

func (m mark) fill(memory []byte) {
	for done := copy(memory, m.pattern); done < len(memory); {
		done += copy(memory[done:], memory[:done])
	}
}

func (m mark) isAt(memory []byte, offset int) bool {
	return memory[offset] == m.pattern[offset%8] && bytes.Equal(memory[offset:][:m.unit], m.pattern[offset%8:][:m.unit])
}

// find returns the offset of the first unit that has not been set, or -1.
func (m mark) find(memory []byte) int {
	for offset, run := 0, 0; offset < len(memory); offset += m.unit {
		if run++; !m.isAt(memory, offset) {
			run = 0
		} else if run == m.run {
			return offset - (run-1)*m.unit
		}
	}
	return -1
}

// erase puts the old values back where the mark is left, so that it never reaches the caller.
func (m mark) erase(memory, old []byte) {
	for offset := 0; offset < len(memory); offset += m.unit {
		if m.isAt(memory, offset) {
			copy(memory[offset:][:m.unit], old[offset:])
		}
	}
}

func neverSet(what string) string {
	return "it is an output, but the procedure never set " + what + ", or read it first; set all of it, or declare it INOUT"
}

// marked returns the bytes of a scalar that get the mark. A Go body is promised a zero instead.
func (s *Scalar[T]) marked(c *Call) ([]byte, mark) {
	memory, m := raw.Cast[byte](s.Value[:]), markFor[T](1)
	if s.Intent != Out || !c.Native || m.run > 1 {
		return nil, m
	}
	if _, narrowed := any(s.Value[0]).(int); narrowed {
		m.unit = 4 // the routine gets an INTEGER
		memory = memory[:4]
	}
	return memory, m
}

func (s *Scalar[T]) watch(c *Call) {
	memory, m := s.marked(c)
	m.fill(memory)
}

func (s *Scalar[T]) inspect(c *Call, _ bool) *guard.Breach {
	if memory, m := s.marked(c); m.find(memory) < 0 {
		return nil
	}
	return &guard.Breach{Argument: s.Name, Text: neverSet("it")}
}
