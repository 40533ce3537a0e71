package signature

import (
	"debug/dwarf"
	"strings"

	"github.com/trine-hpc/trine/internal/native/debuginfo"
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
	if code == nil || !strings.HasPrefix(debuginfo.Text(unit, dwarf.AttrProducer), "GNU Fortran") {
		return nil
	}
	found := map[dwarf.Offset]passing{}
	for _, e := range d.Children(code) {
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
		found[d.Origin(e).Offset] = classify(expression)
	}
	return found
}

func classify(expression []byte) passing {
	c := debuginfo.Cursor(expression)
	switch op := c.Byte(); {
	case op >= opReg0 && op < opBreg0 && (len(c) == 0 || c[0] == opPiece), op == opRegx:
		return byValue
	case op >= opBreg0 && op < opRegx && string(c) == "\x00" && !isFrameRegister(op-opBreg0):
		return byReference
	case op == opFbreg:
		c.LEB()
		if len(c) == 0 {
			return byValue
		} else if len(c) == 1 && c[0] == opDeref {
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
	if offset < 0 || offset >= int64(len(d.LocationLists)) {
		return nil
	}
	c := debuginfo.Cursor(d.LocationLists[offset:])
	kind := c.Byte()
	if kind == baseAddress {
		base, kind = c.Word(8), c.Byte()
	}
	var start uint64
	switch kind {
	case offsetPair:
		start = base + c.LEB()
		c.LEB()
	case startEnd:
		start = c.Word(8)
		c.Word(8)
	case startLength:
		start = c.Word(8)
		c.LEB()
	}
	if start != d.address {
		return nil
	}
	return c.Take(c.LEB())
}
