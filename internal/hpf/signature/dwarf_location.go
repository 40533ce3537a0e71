package signature

import (
	"debug/dwarf"
	"encoding/binary"
	"strings"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// DWARF gives a Fortran dummy the same type with and without VALUE. But on entry
// a value is in a register or a stack slot, and otherwise in memory that one of
// these points to.

// DW_OP codes.
const (
	opDeref = 0x06
	opReg0  = 0x50
	opBreg0 = 0x70
	opRegx  = 0x90
	opFbreg = 0x91
	opPiece = 0x93
)

// passings returns how the arguments reach code, by the offset of their source
// entry, where that can be told.
func (d *debugInfo) passings(unit, code *dwarf.Entry) map[dwarf.Offset]passing {
	if code == nil || !strings.HasPrefix(text(unit, dwarf.AttrProducer), "GNU Fortran") {
		return nil
	}
	found := map[dwarf.Offset]passing{}
	for _, e := range d.children(code) {
		if e.Tag != dwarf.TagFormalParameter {
			continue
		}
		var expression []byte
		switch location := e.Val(dwarf.AttrLocation).(type) {
		case []byte:
			expression = location
		case int64:
			base, _ := unit.Val(dwarf.AttrLowpc).(uint64)
			expression = d.locationOnEntry(location, base)
		}
		found[d.origin(e).Offset] = classify(expression)
	}
	return found
}

func classify(expression []byte) passing {
	c := cursor{data: expression}
	switch op := c.byte(); {
	case op >= opReg0 && op < opBreg0 && (len(c.data) == 0 || c.data[0] == opPiece), op == opRegx:
		return byValue
	case op >= opBreg0 && op < opRegx && string(c.data) == "\x00" && !isFrameRegister(op-opBreg0):
		return byReference
	case op == opFbreg:
		c.leb()
		if len(c.data) == 0 {
			return byValue
		} else if len(c.data) == 1 && c.data[0] == opDeref {
			return byReference
		}
	}
	return passingUnknown
}

// isFrameRegister reports whether a register may address the stack, on amd64 or arm64.
func isFrameRegister(n byte) bool { return n == 6 || n == 7 || n == 29 || n == 31 }

// locationOnEntry returns the first expression of a DWARF 5 location list, if it
// holds at the routine's first instruction.
func (d *debugInfo) locationOnEntry(offset int64, base uint64) []byte {
	const offsetPair, baseAddress, startEnd, startLength = 4, 6, 7, 8 // DW_LLE codes
	if d.lists == nil && d.file.Section(".debug_loc") == nil {        // else the offset may be into that
		d.lists = solib.SectionOf(d.file, ".debug_loclists")
	}
	if offset < 0 || offset >= int64(len(d.lists)) {
		return nil
	}
	c := cursor{data: d.lists[offset:]}
	kind := c.byte()
	if kind == baseAddress {
		base, kind = c.address(), c.byte()
	}
	var start uint64
	switch kind {
	case offsetPair:
		start = base + c.leb()
		c.leb()
	case startEnd:
		start = c.address()
		c.address()
	case startLength:
		start = c.address()
		c.leb()
	}
	if start != d.address {
		return nil
	}
	return c.take(c.leb())
}

// A cursor yields zeros once its data runs out.
type cursor struct{ data []byte }

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.data)) {
		c.data = nil
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) byte() byte {
	if b := c.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (c *cursor) address() uint64 {
	if b := c.take(8); b != nil {
		return binary.NativeEndian.Uint64(b)
	}
	return 0
}

func (c *cursor) leb() uint64 {
	n, size := binary.Uvarint(c.data)
	if size <= 0 {
		c.data = nil
		return 0
	}
	c.data = c.data[size:]
	return n
}
